"""A CMake program links to the framework's C++ libraries, and runs."""

import re
from typing import Any

from .launch_entries import compiled_sample
from .probe import output_of, report, require, require_equal


def check(expected: Any) -> str:
    output = output_of(compiled_sample(expected))
    if expected["framework"] == "paddle":
        require(re.search(r"^version: ", output, re.MULTILINE), f"the program's output is {output[:200]}")
        return "a CMake program links to Paddle's inference library, and runs"
    # With no package to ask, the link itself shows that the ABI is the library's.
    abi = output[-1:] == "1"
    if expected["has_package"]:
        import torch

        abi = torch.compiled_with_cxx11_abi()
    require_equal("the program's output", output, f"CPULongType sum 6, ABI {int(abi)}")
    return f"a CMake program links to libtorch with {'the C++11' if abi else 'the old'} ABI, and runs"


if __name__ == "__main__":
    report(check)
