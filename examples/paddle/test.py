from pathlib import Path

import paddle
from paddle.utils.cpp_extension import load

ops = load("example_ops", [str(Path(__file__).with_name("relu.cc"))], extra_cxx_cflags=["-O0", "-g"])

result = ops.example_relu(paddle.to_tensor([-1.0, 0.5, 2.0])).tolist()
assert result == [0.0, 0.5, 2.0]
print(result)
