from __future__ import annotations

from pathlib import Path

import paddle
from paddle.utils.cpp_extension import load

op = load(
    "envforge_cuda_op", [str(Path(__file__).with_name("envforge_cuda_op.cu"))], extra_cuda_cflags=["-g", "-G"]
)


def add(a: list[float], b: list[float]) -> list[float]:
    paddle.set_device("gpu")
    return list(op.envforge_cuda_add(paddle.to_tensor(a), paddle.to_tensor(b)).numpy().tolist())


if __name__ == "__main__":
    print(add([1.0, 2.0, 3.0], [4.0, 5.0, 6.0]))
