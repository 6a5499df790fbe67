"""What the replays of one launch entry share: where they must stop, and the program's terminal."""

from __future__ import annotations

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..probe import Failed, require

_LONGEST_VALUE = 120


@dataclass(eq=False)
class Stop:
    file: str
    line: int
    """0 for the program's first."""
    is_python: bool
    values: dict[str, str] = field(default_factory=dict)
    """Expressions, and a part of what each must show."""
    python_frame: str = ""
    """A Python file that the stack must show at a stop in C++."""
    steps_out: bool = False
    """Whether Step Out must then stop in that file."""
    steps_into: str = ""
    """A package that stepping in must reach."""

    def __str__(self) -> str:
        name = Path(self.file).name
        return f"{name}:{self.line}" if self.line else f"the first line of {name}"


class Terminal:
    def __init__(self) -> None:
        self._ours, self.descriptor = os.openpty()
        self.path = os.ttyname(self.descriptor)
        self._tail = b""
        threading.Thread(target=self._relay, daemon=True).start()

    def _relay(self) -> None:
        with contextlib.suppress(OSError):
            while chunk := os.read(self._ours, 4096):
                self._tail = (self._tail + chunk)[-8192:]
                os.write(sys.stderr.fileno(), chunk.replace(b"\r\n", b"\n"))

    @property
    def last_words(self) -> str:
        """The last line that names an error, or else the last of all."""
        lines = [line.strip() for line in self._tail.decode(errors="replace").splitlines() if line.strip()]
        return ([line for line in lines if "Error" in line] or lines or [""])[-1][:200]


@dataclass
class Run:
    folder: Path
    """For what is observed of the program."""
    observers: dict[str, str]
    """Variables that a native debugger gives the program, beside the entry's own."""
    terminal: Terminal = field(default_factory=Terminal)
    events: queue.Queue[tuple[Stop, str] | Exception | None] = field(default_factory=queue.Queue)
    ending: str = ""
    """How the program failed, if it did."""
    releases: list[Callable[[], None]] = field(default_factory=list)
    """Each has a native debugger let go of its program, since a process can have only one."""

    def reached(self, stop: Stop, detail: str) -> None:
        self.events.put((stop, detail))

    def ended(self, ending: str) -> None:
        self.ending = ending
        self.events.put(None)

    def failure_before(self, stop: Stop) -> str:
        return f"the program ended {self.ending or 'normally'} before {stop}: {self.terminal.last_words}"

    def in_background(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self.events.put(error)

        threading.Thread(target=guarded, daemon=True).start()


def shown_variable(stop: Stop, names: list[str], read: Callable[[str], str]) -> str:
    """Requires the stop's values; where it has none, reads the first variable that can be read."""
    for expression, wanted in stop.values.items():
        value = read(expression)
        require(wanted in value, f"at {stop}, `{expression}` shows {value[:200]}, and not {wanted}")
    for name in [*stop.values, *names]:
        with contextlib.suppress(Failed):
            if "<optimized out>" not in (value := read(name)):
                if len(value) > _LONGEST_VALUE:
                    value = f"{value[:_LONGEST_VALUE]}..."
                return f", and read {name} = {value}"
    require(not names, f"it stopped at {stop}, but every variable is optimised out; build it with -O0")
    return ""
