"""What `envforge debug` adds to gdb: quiet pending breakpoints, and the user's own frame after a crash."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Any

import gdb

_CRASHES = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGILL")
_FRAMES_OF_A_CRASH = 200
# An exception from further away is the framework's own affair.
_FRAMES_OF_A_THROW = 40


def _is_users(frame: gdb.Frame) -> bool:
    symtab = frame.find_sal().symtab
    homes = (os.environ["WORKSPACE"], os.environ["BUILD_DIR"], "/opt/envforge/extensions")
    return symtab is not None and symtab.fullname().startswith(tuple(f"{home}/" for home in homes))


def _users_frame(limit: int, *, crosses_python: bool) -> gdb.Frame | None:
    with contextlib.suppress(gdb.error):  # a damaged stack
        frame: gdb.Frame | None = gdb.newest_frame()
        for _ in range(limit):
            if frame is None or (not crosses_python and (frame.name() or "").startswith("_PyEval_")):
                return None
            if _is_users(frame):
                return frame
            frame = frame.older()
    return None


def show_crash(what: str = "The program crashed") -> None:
    if frame := _users_frame(_FRAMES_OF_A_CRASH, crosses_python=True):
        frame.select()
        print(f"\n{what}. This is the nearest frame in your code; `bt` shows all frames.")
        commands = ["frame", "info args", "info locals"]
    else:
        print(f"\n{what}, and no frame is in your C++ code. `bt` shows all frames.")
        commands = []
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
        return _users_frame(_FRAMES_OF_A_THROW, crosses_python=False) is not None


def _thrown_type() -> str:
    frame = gdb.newest_frame()
    type_info = frame.read_register("x1" if "aarch64" in frame.architecture().name() else "rsi")
    named = re.match(
        r"typeinfo for (.+) in section", gdb.execute(f"info symbol {int(type_info)}", to_string=True)
    )
    return named[1] if named else "an exception"


class _QuietBreak(gdb.Command):
    """Like `break`, but with no error for a file whose library is not loaded yet."""

    def __init__(self) -> None:
        super().__init__("envforge-break", gdb.COMMAND_BREAKPOINTS)

    def invoke(self, argument: str, from_tty: bool) -> None:
        gdb.execute(f"break {argument}", to_string=True)
        print(f"Breakpoint {gdb.breakpoints()[-1].number} is set at {argument.replace(chr(39), '')}.")


def _on_stop(event: Any) -> None:
    if getattr(event, "stop_signal", None) in _CRASHES:
        show_crash()
    elif any(isinstance(hit, _Throw) for hit in getattr(event, "breakpoints", ())):
        show_crash(f"The program throws {_thrown_type()}")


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
    gdb.events.stop.connect(_on_stop)
    gdb.events.exited.connect(_on_exit)
    gdb.events.new_objfile.connect(_on_library)
