import sys

import paddle
from paddle.utils.cpp_extension import load

op = load("day", ["op.cpp"], extra_cxx_cflags=["-O3"])
print(op.day_scale(paddle.to_tensor([1.0, 2.0, 3.0]), int(sys.argv[1]) if sys.argv[1:] else 0).tolist())
