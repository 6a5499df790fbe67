"""A CMake program links to the installed libtorch, has its C++ ABI, and runs."""

import os
from typing import Any

import torch
from editor import prepared
from probe import output_of, report, require_equal


def check(expected: Any) -> str:
    variables = {"workspaceFolder": os.environ["WORKSPACE"], "file": expected["file"]}
    (entry,) = prepared(expected["exported"], expected["name"], variables)
    abi = int(torch.compiled_with_cxx11_abi())
    require_equal("the program's output", output_of(entry["program"]), f"CPULongType sum 6, ABI {abi}")
    return f"a CMake program links to libtorch with {'the C++11' if abi else 'the old'} ABI, and runs"


if __name__ == "__main__":
    report(check)
