"""One call stack: the Python frames in their places among the C++ frames, with the framework's folded."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import gdb

from .ownership import is_interpreter, is_users_frame, is_users_library, library_of
from .python_objects import UNREADABLE
from .python_stack import PythonFrame, activations

_MAX_NATIVE_FRAMES = 5000
_STARTS_PYTHON = re.compile(r"/debugpy/|/runpy\.py$|<frozen runpy>")


@dataclass(frozen=True)
class Native:
    frame: gdb.Frame


@dataclass(frozen=True)
class Interpreted:
    frame: gdb.Frame
    """The interpreter's frame that runs it."""
    python: PythonFrame


@dataclass(frozen=True)
class Folded:
    frame: gdb.Frame
    """The newest of them."""
    label: str


Entry = Native | Interpreted | Folded


def native_frames() -> Iterator[gdb.Frame]:
    with contextlib.suppress(gdb.error):  # a damaged stack
        frame: gdb.Frame | None = gdb.newest_frame()
        while frame and frame.level() < _MAX_NATIVE_FRAMES:
            yield frame
            frame = frame.older()


def runs_python(frame: gdb.Frame) -> bool:
    return (frame.name() or "").startswith("_PyEval_EvalFrameDefault")


def frames_before_python() -> Iterator[gdb.Frame]:
    return itertools.takewhile(lambda frame: not runs_python(frame), native_frames())


def merged_stack(frames: Iterable[gdb.Frame]) -> Iterator[Entry]:
    """`frames` start at the newest."""
    python, frame = iter(_python_groups()), None
    hidden: list[gdb.Frame] = []
    for frame in frames:
        if runs_python(frame) and (group := next(python, None)) is not None:
            if shown := [Interpreted(frame, one) for one in group if not _STARTS_PYTHON.search(one.file)]:
                yield from _folded(hidden)
                yield from shown
                hidden = []
        elif frame.level() == 0 or _is_shown(frame):
            yield from _folded(hidden)
            yield Native(frame)
            hidden = []
        else:
            hidden.append(frame)
    yield from _folded(hidden)
    # Python keeps its own record, which is still there when the native stack is damaged.
    for one in itertools.chain.from_iterable(python):
        if frame and not _STARTS_PYTHON.search(one.file):
            yield Interpreted(frame, one)


def _python_groups() -> list[list[PythonFrame]]:
    groups = []
    with contextlib.suppress(*UNREADABLE):
        for group in activations():
            groups.append(group)
    return groups


def _is_shown(frame: gdb.Frame) -> bool:
    if frame.find_sal().symtab:
        return is_users_frame(frame)
    return is_users_library(library_of(frame))


def _folded(frames: list[gdb.Frame]) -> Iterator[Folded]:
    """The interpreter's own calls, and the C library's start of a thread, are left out."""
    libraries = dict.fromkeys(library for library in map(library_of, frames) if not is_interpreter(library))
    names = [Path(library).name for library in libraries]
    if any(not name.startswith(("libc.", "libc-", "libpthread")) for name in names):
        count = "1 frame" if len(frames) == 1 else f"{len(frames)} frames"
        yield Folded(frames[0], f"[{count} in {', '.join(names)}]")
