"""Ending everything that a replay started, so that it cannot disturb the next."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
from collections.abc import Iterator
from pathlib import Path

_SET_CHILD_SUBREAPER = 36


@contextlib.contextmanager
def leaving_nothing() -> Iterator[None]:
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans become our children
    try:
        yield
    finally:
        while children := _children():
            for child in children:
                with contextlib.suppress(ProcessLookupError):  # it may have ended since it was listed
                    os.kill(child, signal.SIGKILL)
            for child in children:
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(child, os.WNOHANG)
        # torch would wait for ever for a build that was killed.
        for lock in Path(os.environ["BUILD_DIR"]).glob("torch_extensions/**/lock"):
            lock.unlink()


def _children() -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == os.getpid():
                children.append(int(stat.parent.name))
    return children
