from __future__ import annotations

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

op = load("envforge_op", [str(Path(__file__).with_name("envforge_op.cpp"))], extra_cflags=["-O0", "-g"])


def add(a: list[int], b: list[int]) -> list[int]:
    return list(op.add(torch.tensor(a), torch.tensor(b)).tolist())


if __name__ == "__main__":
    print(add([1, 2, 3], [4, 5, 6]))
