"""gdb's commands for the stack: `bt` shows both languages, `py-bt` only Python, and `py-print` a variable."""

from __future__ import annotations

import linecache
from collections.abc import Iterator
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator

from .python_objects import UNREADABLE, forget_types
from .python_stack import PythonFrame, python_frames
from .stack import Folded, Interpreted, Native, merged_stack


class _Line(FrameDecorator):
    """A line of `bt` that is no native frame."""

    def __init__(self, entry: Interpreted | Folded) -> None:
        super().__init__(entry.frame)
        self._python = entry.python if isinstance(entry, Interpreted) else None
        self._label = entry.label if isinstance(entry, Folded) else f"[Python] {entry.python.qualified_name}"

    def function(self) -> str:
        return self._label

    def filename(self) -> Any:
        return self._python and self._python.file

    def line(self) -> Any:
        return self._python and self._python.line

    def address(self) -> Any:
        return None

    def frame_args(self) -> None:
        return None

    def frame_locals(self) -> None:
        return None


class _Filter:
    name, priority, enabled = "envforge", 100, True

    def filter(self, iterator: Iterator[Any]) -> Iterator[FrameDecorator]:
        for entry in merged_stack(frame.inferior_frame() for frame in iterator):
            yield FrameDecorator(entry.frame) if isinstance(entry, Native) else _Line(entry)


def _python_frames() -> list[PythonFrame]:
    try:
        return python_frames()
    except UNREADABLE as error:
        raise gdb.GdbError(f"There is no Python stack to read here: {error}") from None


class _PythonBacktrace(gdb.Command):
    """Show the Python stack of the current thread, most recent call first."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        frames = _python_frames()
        print("Traceback (most recent call first):" if frames else "This thread runs no Python code.")
        for frame in frames:
            print(f'  File "{frame.file}", line {frame.line}, in {frame.function}')
            linecache.checkcache(frame.file)
            if source := linecache.getline(frame.file, frame.line).strip():
                print(f"    {source}")


class _PythonPrint(gdb.Command):
    """Show a Python variable, attribute or item, from the newest Python frame that has it."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        fault = "This thread runs no Python code."
        for frame in _python_frames():
            try:
                print(f"{argument} = {frame.look_up(argument)}")
            except LookupError as error:
                fault = str(error)
            else:
                return
        raise gdb.GdbError(fault)


def register() -> None:
    _PythonBacktrace("py-bt", gdb.COMMAND_STACK)
    _PythonPrint("py-print", gdb.COMMAND_DATA)
    gdb.frame_filters[_Filter.name] = _Filter()
    gdb.events.free_objfile.connect(lambda _: forget_types())
