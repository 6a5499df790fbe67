"""What `envforge debug` adds to gdb: a quick start, quiet pending breakpoints, and the frame of a crash."""

from __future__ import annotations

import itertools
from typing import Any

import gdb

from .libraries import SymbolReader, read_symbols_of_stack
from .ownership import is_source_build, is_users_frame
from .stack import native_frames
from .stops import CRASHES, is_users_throw, skip_library_headers, thrown_type

_FRAMES_OF_A_CRASH = 200


def show_crash(what: str = "The program crashed") -> None:
    frames = itertools.islice(native_frames(), _FRAMES_OF_A_CRASH)
    if frame := next(filter(is_users_frame, frames), None):
        frame.select()
        print(f"\n{what}. This is the nearest frame in your code; `bt` shows the whole stack.")
        commands = ["frame", "info args", "info locals"]
    else:
        print(f"\n{what}, and no frame is in your C++ code. `bt` shows the whole stack.")
        commands = ["frame"]
    if gdb.lookup_global_symbol("_PyRuntime"):
        commands.append("py-bt")
    for command in commands:
        try:
            gdb.execute(command)
        except gdb.error as error:
            print(error)


class _Throw(gdb.Breakpoint):
    """Stops only for an exception from the user's code, since frameworks throw and catch their own."""

    def __init__(self) -> None:
        super().__init__("__cxa_throw", internal=True)
        self.silent = True

    def stop(self) -> bool:
        return is_users_throw()


class _QuietBreak(gdb.Command):
    """Like `break`, but with no error for a file whose library is not loaded yet."""

    def __init__(self) -> None:
        super().__init__("envforge-break", gdb.COMMAND_BREAKPOINTS)

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.execute(f"break {argument}", to_string=True)
        print(f"Breakpoint {gdb.breakpoints()[-1].number} is set at {argument.replace(chr(39), '')}.")


def _on_stop(event: Any) -> None:
    if getattr(event, "stop_signal", None) in CRASHES:
        read_symbols_of_stack()
        show_crash()
    elif any(isinstance(hit, _Throw) for hit in getattr(event, "breakpoints", ())):
        show_crash(f"The program throws {thrown_type()}")


def _on_exit(_: Any) -> None:
    for unused in gdb.breakpoints():
        if unused.visible and unused.pending:
            print(
                f"Breakpoint {unused.number} never took effect: this process loaded no code from that place."
            )


def _on_library(event: Any) -> None:
    if "libstdc++" in (event.new_objfile.filename or ""):
        gdb.events.new_objfile.disconnect(_on_library)
        _Throw()


def register() -> None:
    _QuietBreak()
    skip_library_headers(of_frameworks=not is_source_build())
    gdb.events.stop.connect(_on_stop)
    gdb.events.exited.connect(_on_exit)
    gdb.events.new_objfile.connect(_on_library)


def read_symbols_lazily() -> None:
    """Not for a core file, where a crash may need them all."""
    reader = SymbolReader()
    gdb.events.before_prompt.connect(lambda *_: reader.read_wanted())
