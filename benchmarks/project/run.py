import torch
from torch.utils.cpp_extension import load

print(load("op", ["op.cpp"]).shifted(torch.tensor(0)).item())
