"""Finds what a debug session has started, by a variable that every such process inherits."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from pathlib import Path

MARK = "ENVFORGE_DEBUG_SESSION"
_SECONDS_TO_DIE = 5


def marked(session: str) -> list[int]:
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{MARK}={session}".encode() in (folder / "environ").read_bytes().split(b"\0"):
                found.append(int(folder.name))
    return [process for process in found if process != os.getpid()]


def kill_marked(session: str) -> None:
    deadline = time.monotonic() + _SECONDS_TO_DIE
    while (processes := marked(session)) and time.monotonic() < deadline:
        for process in processes:
            with contextlib.suppress(OSError):
                os.kill(process, signal.SIGKILL)
        time.sleep(0.02)


def tracer_of(process: int) -> int:
    with contextlib.suppress(OSError):
        return int(Path(f"/proc/{process}/status").read_text().partition("TracerPid:")[2].split()[0])
    return 0
