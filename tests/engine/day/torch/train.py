import sys

import torch
from torch.utils.cpp_extension import load

op = load("day", ["op.cpp"], extra_cflags=["-O3"], extra_ldflags=["-s"])
print(op.scale(torch.tensor([1.0, 2.0, 3.0]), int(sys.argv[1]) if sys.argv[1:] else 0).tolist())
