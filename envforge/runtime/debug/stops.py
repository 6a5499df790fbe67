"""Stops that the terminal and the editor share: crashes, and exceptions from the user's code."""

from __future__ import annotations

import itertools

import gdb

from .memory import type_name
from .ownership import is_users_frame
from .stack import frames_before_python

CRASHES = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGILL")
# An exception from further away is the framework's own affair.
_FRAMES_OF_A_THROW = 40


def is_users_throw() -> bool:
    return any(map(is_users_frame, itertools.islice(frames_before_python(), _FRAMES_OF_A_THROW)))


def thrown_type() -> str:
    """At the start of __cxa_throw."""
    frame = gdb.newest_frame()
    try:
        return type_name(
            int(frame.read_register("x1" if "aarch64" in frame.architecture().name() else "rsi"))
        )
    except gdb.error:
        return "an exception"


def skip_library_headers(*, of_frameworks: bool) -> None:
    """For gdb's own `step`."""
    frameworks = "|c10|at|torch|caffe2|paddle|phi|common" if of_frameworks else ""
    gdb.execute(f"skip -rfunction ^(std|__gnu_cxx|pybind11{frameworks})::", to_string=True)
