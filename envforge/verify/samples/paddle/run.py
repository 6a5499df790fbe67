from __future__ import annotations

from pathlib import Path

import paddle
from paddle.utils.cpp_extension import load

op = load("envforge_op", [str(Path(__file__).with_name("envforge_op.cpp"))], extra_cxx_cflags=["-O0", "-g"])


def add(a: list[int], b: list[int]) -> list[int]:
    return list(op.envforge_add(paddle.to_tensor(a), paddle.to_tensor(b)).tolist())


if __name__ == "__main__":
    print(add([1, 2, 3], [4, 5, 6]))
