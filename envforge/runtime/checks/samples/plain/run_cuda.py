"""For an image with no framework: a library that ctypes loads."""

from __future__ import annotations

import ctypes
import os
import subprocess
from pathlib import Path

library = Path(os.environ["BUILD_DIR"], "envforge_cuda_op.so")
library.parent.mkdir(parents=True, exist_ok=True)
source = Path(__file__).with_name("envforge_cuda_op.cu")
nvcc = Path(os.environ["CUDA_HOME"], "bin/nvcc")
subprocess.run([nvcc, "-g", "-G", "-shared", "-Xcompiler=-fPIC", source, "-o", library], check=True)
op = ctypes.CDLL(str(library))
op.add.restype = ctypes.c_char_p


def add(a: list[float], b: list[float]) -> list[float]:
    values = (ctypes.c_float * (2 * len(a)))(*a, *b)
    fault = op.add(values, len(a))
    if fault:
        raise RuntimeError(fault.decode())
    return list(values)[: len(a)]


if __name__ == "__main__":
    print(add([1.0, 2.0, 3.0], [4.0, 5.0, 6.0]))
