from pathlib import Path

import torch
from torch.utils.cpp_extension import load

ops = load("example_ops", [str(Path(__file__).with_name("test.cpp"))], extra_cflags=["-O0", "-g"])

result = ops.add(torch.tensor([1, 2, 3]), torch.tensor([4, 5, 6]))
assert result.tolist() == [5, 7, 9]
print(result)
