"""For an image with no framework: an extension of Python itself."""

from __future__ import annotations

import importlib
import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

folder = Path(os.environ["BUILD_DIR"], "envforge_op")
folder.mkdir(parents=True, exist_ok=True)
flags = ["-O0", "-g", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"]
source = Path(__file__).with_name("envforge_op.cpp")
if not (library := folder / "envforge_op.so").exists():
    subprocess.run([*shlex.split(os.environ["CXX"]), *flags, source, "-o", library], check=True)
sys.path.insert(0, str(folder))
op = importlib.import_module("envforge_op")


def add(a: list[int], b: list[int]) -> list[int]:
    return list(op.add(a, b))  # the debugger stops here


if __name__ == "__main__":
    total = add([1, 2, 3], [4, 5, 6])
    print(total)  # a step out of the op ends here
