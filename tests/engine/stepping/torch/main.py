import sys

import torch
from torch.utils.cpp_extension import load

op = load("stepping", ["op.cpp"], extra_cflags=["-O3"])


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(2))

    def forward(self, x):
        wide = torch.arange(500.0).reshape(250, 2)
        wide[1, 0] = torch.nan
        y = op.scale(x, 2)
        z = torch.ops.stepping.scale(y, 3)
        return z + wide[0, 0]


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x * 2

    @staticmethod
    def backward(context, gradient):
        return op.call(lambda values: op.scale(values, 2), gradient)


if sys.argv[1] == "net":
    print(Net()(torch.tensor([1.0, 2.0, 3.0])).tolist())
elif sys.argv[1] == "backward":
    Scale.apply(torch.ones(2, requires_grad=True)).sum().backward()
elif sys.argv[1] == "crash":
    op.crash()
else:
    op.scale(torch.ones(1), -1)
