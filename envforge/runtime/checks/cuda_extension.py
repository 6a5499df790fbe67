"""A .cu op compiles, links and loads, and has code for the planned architectures and no others."""

from __future__ import annotations

import os
import re
import runpy
from typing import Any

from .probe import output_of, report, require
from .shared_libraries import mapped


def check(expected: Any) -> str:
    home = os.environ["CUDA_HOME"]
    release = re.findall(r"release (\d+\.\d+)", output_of(f"{home}/bin/nvcc", "--version"))
    require(release == [expected["cuda"]], f"nvcc is for CUDA {''.join(release)}, not {expected['cuda']}")
    runpy.run_path(expected["script"])
    (library,) = mapped(r"envforge_cuda_op.*\.so")

    def listed(kind: str) -> list[str]:
        listing = output_of(f"{home}/bin/cuobjdump", f"--list-{kind}", library)
        return sorted(set(re.findall(r"\.sm_(\d+)[af]?\.", listing)), key=int)

    def planned(archs: list[str]) -> list[str]:
        return sorted({re.sub(r"\D", "", arch) for arch in archs}, key=int)

    code, wanted = listed("elf"), planned(expected["archs"])
    require(code == wanted, f"the op has code for {_named(code)}, not for {_named(wanted)}")
    ptx = planned([arch for arch in expected["archs"] if arch.endswith("+PTX")])
    require(not ptx or set(ptx) <= set(listed("ptx")), f"the op lacks PTX for {_named(ptx)}")
    with_ptx = f", and PTX for {_named(ptx)}" if ptx else ""
    return f"nvcc {release[0]} compiled a .cu op; it loads, and has code for {_named(code)}{with_ptx}"


def _named(archs: list[str]) -> str:
    return " ".join(f"sm_{arch}" for arch in archs) or "no architecture"


if __name__ == "__main__":
    report(check)
