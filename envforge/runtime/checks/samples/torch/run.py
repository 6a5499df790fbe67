from __future__ import annotations

import os
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

is_worker = "RANK" in os.environ
op = load("envforge_op", [str(Path(__file__).with_name("envforge_op.cpp"))], extra_cflags=["-O0", "-g"])


def add(a: list[int], b: list[int]) -> list[int]:
    first = torch.atleast_1d(torch.tensor(a))  # the debugger stops here
    return list(op.add(first, torch.tensor(b)).tolist())


if __name__ == "__main__":
    total = add([1, 2, 3], [4, 5, 6])
    print(total)  # a step out of the op ends here
