"""A C++ op compiles, loads and gives the right values."""

import runpy
from typing import Any

from .probe import report, require_equal


def check(expected: Any) -> str:
    sums = runpy.run_path(expected["script"])["add"]([1, 2, 3], [4, 5, 6])
    require_equal("add([1, 2, 3], [4, 5, 6])", sums, [5, 7, 9])
    return f"compiled a C++ op with -O0 -g; add([1, 2, 3], [4, 5, 6]) is {sums}"


if __name__ == "__main__":
    report(check)
