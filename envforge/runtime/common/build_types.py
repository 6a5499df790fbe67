"""Compiles with debug symbols or with AddressSanitizer, whatever the project's own flags say."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from typing import Iterator, Mapping

VARIABLE = "ENVFORGE_BUILD_TYPE"
SHIMS = "/opt/envforge/shims"
_NVCC_FLAGS = {"release": "", "relwithdebinfo": "-lineinfo", "debug": "-G", "asan": "-lineinfo"}


def requested_build_type() -> str | None:
    """What a debugger or `--asan` has asked for."""
    value = os.environ.get(VARIABLE)
    return value if value in ("debug", "asan") else None


def compiler_variables(build_type: str, variables: Mapping[str, str]) -> dict[str, str]:
    """The variables under which every compiler on PATH is a shim that adds the build type's flags."""
    # ccache has to come after the shim, or it would not see our flags.
    result = {name: value for name, value in variables.items() if not name.endswith("_COMPILER_LAUNCHER")}
    result[VARIABLE] = build_type
    result["PATH"] = f"{SHIMS}:{variables['PATH']}"
    result["NVCC_APPEND_FLAGS"] = f"{variables.get('NVCC_APPEND_FLAGS', '')} {_NVCC_FLAGS[build_type]}"
    # For a project that puts ccache before the shim by itself.
    result["CCACHE_NAMESPACE"] = f"{variables.get('CCACHE_NAMESPACE', '')}-{build_type}"
    return result


@contextlib.contextmanager
def showing_compiler_notes() -> Iterator[None]:
    """A build hides what its compilers print, so `fast_compile` leaves its notes in a file."""
    with tempfile.NamedTemporaryFile("r", prefix="envforge-notes-", errors="replace") as notes:
        os.environ["ENVFORGE_NOTES"] = notes.name
        try:
            yield
        finally:
            os.environ.pop("ENVFORGE_NOTES", None)
            print(*dict.fromkeys(notes), sep="", end="", file=sys.stderr, flush=True)
