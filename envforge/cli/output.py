"""Results go to standard output; progress goes to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer
from rich import progress as bars
from rich.console import Console, RenderableType
from rich.table import Column
from rich.text import Text

from envforge.common.progress import Progress
from envforge.common.text import printable
from envforge.errors import InputError

_LOG_WIDTH = 400  # a log has no edge to wrap at


def show(*items: RenderableType) -> None:
    console = Console(
        highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else _LOG_WIDTH
    )
    with console.capture() as captured:
        for item in items:
            console.print(item)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2))


def confirm(actions: Iterable[str], yes: bool) -> None:
    print("envforge will:", *(f"  - {action}" for action in actions), sep="\n", flush=True)
    if not yes and not (sys.stdin and sys.stdin.isatty()):
        raise InputError(
            "nothing was done, because there is no terminal to ask for confirmation", "Add --yes to continue."
        )
    if not yes:
        typer.confirm("Continue?", abort=True)


class PlainProgress(Progress):
    """A line when a step starts and one when it ends, for logs."""

    def __init__(self) -> None:
        self._started: dict[str, float] = {}
        self._twentieths: dict[str, int] = {}

    def note(self, text: str) -> None:
        self._print(f"note: {text}", "yellow")

    def start(self, step: str) -> None:
        self._started[step] = time.monotonic()
        self._print(f"{step} ...", "")

    def count(self, step: str, done: int, total: int) -> None:
        if self._twentieths.get(step) != done * 20 // total:
            self._twentieths[step] = done * 20 // total
            self._print(f"{step}: {done} of {total} targets", "dim")

    def took(self, step: str, seconds: float) -> None:
        self._started[step] = time.monotonic() - seconds

    def finish(self, step: str, outcome: str) -> None:
        seconds = time.monotonic() - self._started.pop(step, time.monotonic())
        took = f" in {seconds:.1f} s" if outcome != "cached" else ""
        self._print(f"{step}: {outcome}{took}", "red" if outcome == "failed" else "dim")

    def _print(self, line: str, style: str) -> None:
        # In one piece, since another thread may print too.
        print(f"{printable(line)}\n", end="", file=sys.stderr, flush=True)


class LiveProgress(PlainProgress):
    """A spinner for each running step, with the last line that it printed."""

    def __init__(self, display: bars.Progress) -> None:
        super().__init__()
        self._display = display
        self._tasks: dict[str, bars.TaskID] = {}

    def start(self, step: str) -> None:
        self._started[step] = time.monotonic()
        if step not in self._tasks:
            self._tasks[step] = self._display.add_task(printable(step), line="")
        self._display.start()

    def output(self, step: str, line: str) -> None:
        if (task := self._tasks.get(step)) is not None and line.strip():
            self._display.update(task, line=printable(line).strip())

    def finish(self, step: str, outcome: str) -> None:
        if (task := self._tasks.pop(step, None)) is not None:
            self._display.remove_task(task)
        super().finish(step, outcome)

    def _print(self, line: str, style: str) -> None:
        self._display.console.print(Text(printable(line), style))


@contextmanager
def progress_display() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        yield PlainProgress()
        return
    display = bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.TimeElapsedColumn(),
        bars.TextColumn(
            "{task.fields[line]}", "dim", markup=False, table_column=Column(no_wrap=True, ratio=1)
        ),
        console=console,
        transient=True,
        expand=True,
        redirect_stdout=False,
    )
    try:
        yield LiveProgress(display)
    finally:
        if display.live.is_started:
            display.stop()
