from __future__ import annotations

import os
from pathlib import Path

import paddle
from paddle.utils.cpp_extension import load

is_worker = "PADDLE_TRAINER_ID" in os.environ
op = load("envforge_op", [str(Path(__file__).with_name("envforge_op.cpp"))], extra_cxx_cflags=["-O0", "-g"])


def add(a: list[int], b: list[int]) -> list[int]:
    first = paddle.to_tensor(a, place="cpu")  # the debugger stops here
    return list(op.envforge_add(first, paddle.to_tensor(b, place="cpu")).tolist())


if __name__ == "__main__":
    total = add([1, 2, 3], [4, 5, 6])
    print(total)  # a step out of the op ends here
