from __future__ import annotations

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

source = str(Path(__file__).with_name("envforge_cuda_op.cu"))
load("envforge_cuda_op", [source], extra_cuda_cflags=["-g", "-G"], is_python_module=False)


def add(a: list[float], b: list[float]) -> list[float]:
    return list(torch.ops.envforge.add(torch.tensor(a).cuda(), torch.tensor(b).cuda()).tolist())


if __name__ == "__main__":
    print(add([1.0, 2.0, 3.0], [4.0, 5.0, 6.0]))
