from pathlib import Path

import torch
from torch.utils.cpp_extension import load

source = Path(__file__).with_name("test.cpp")
load("example", [str(source)], extra_cflags=["-O0", "-g"], is_python_module=False)
result = torch.ops.example.add(torch.tensor([1, 2, 3]), torch.tensor([4, 5, 6]))
assert result.tolist() == [5, 7, 9]
print(result)
