"""One of the user's extensions loads after the framework, and has the symbols that were asked for."""

from __future__ import annotations

import ctypes
import importlib
import json
from pathlib import Path
from typing import Any

from .probe import output_of, report, require


def check(expected: Any) -> str:
    installed = json.loads(Path(expected["installed"]).read_bytes())
    if expected["framework"]:
        importlib.import_module(expected["framework"])
    modules = expected["modules"] or installed["modules"]
    for module in modules:
        importlib.import_module(module)
    libraries = installed["libraries"]
    if not modules:  # as a library of torch operators is used
        require(libraries, "it has no compiled code; if that is right, list it under `packages.pip`")
        for library in libraries:
            ctypes.CDLL(library)
    done = f"imported {', '.join(modules)}" if modules else "loaded its libraries"
    require(libraries, f"{done}, but it has no compiled code; if that is right, list it under `packages.pip`")
    count = f"{len(libraries)} compiled files" if len(libraries) > 1 else "1 compiled file"
    if not expected["has_symbols"]:
        return f"{done}; {count}"
    with_symbols = sum(
        ".debug_info" in output_of("readelf", "--sections", "--wide", path) for path in libraries
    )
    require(
        with_symbols,
        f"{done}, but it has no debug symbols: its build chose its own compiler, or a prebuilt file",
    )
    return f"{done}; {count}, {with_symbols} with debug symbols"


if __name__ == "__main__":
    report(check)
