"""Runs a build's command, and prints what BuildKit has room for: it cuts a step's log at 2 MiB."""

from __future__ import annotations

import re
import subprocess
import sys
import time
from collections import deque

from .recipe import TREE

_TARGET = re.compile(r"\s*\[(\d+)/(\d+)\] (.*)")
_ROUTINE = re.compile(
    r"\s*(-- (Installing|Up-to-date|Set .*runtime path)|copying |creating |adding |Copying )"
)
_FAILURE = re.compile(r"\s*(FAILED: |CMake Error|ninja: error)")
_ERROR = re.compile(r": (fatal )?error\b|undefined reference|Error\b")
_ROOM = 2**20
_SECONDS_BETWEEN_COUNTS = 3
_LINES_OF_AN_ERROR = 11


class LogFilter:
    def __init__(self) -> None:
        self._room = _ROOM
        self._total = self._percent = 0
        self._counted_at = 0.0
        self._from_failure: list[str] = []
        self._withheld: deque[str] = deque(maxlen=_LINES_OF_AN_ERROR)

    def read(self, line: str) -> None:
        if target := _TARGET.match(line):
            self._count(int(target[1]), int(target[2]), target[3])
        elif line.strip() and not _ROUTINE.match(line):
            line = line[:300]
            if self._from_failure or _FAILURE.match(line):
                self._from_failure.append(line)
            self._room -= len(line)
            if self._room > 0:
                print(line, flush=True)
            else:
                self._withheld.append(line)

    def _count(self, done: int, total: int, what: str) -> None:
        # A third party's own, smaller build may report in between.
        if total and total * 2 >= self._total:
            self._total, percent, now = total, 100 * done // total, time.monotonic()
            if percent != self._percent or now - self._counted_at > _SECONDS_BETWEEN_COUNTS:
                self._percent, self._counted_at = percent, now
                print(f"{done} of {total} targets: {what[:80]}", flush=True)

    @property
    def summary(self) -> list[str]:
        """The first error comes last, where envforge looks, without the command and warnings before it."""
        if not self._from_failure:
            return list(self._withheld)
        failure, *rest = self._from_failure
        errors = (index for index, line in enumerate(rest) if "FAILED" in failure and _ERROR.search(line))
        return [*self._withheld, "The first error:", failure, *rest[next(errors, 0) :][:_LINES_OF_AN_ERROR]]


def run(
    command: str, label: str, variables: dict[str, str], arguments: list[str], *, filters_log: bool
) -> None:
    words = ["bash", "-e", "-o", "pipefail", "-c", command, label, *arguments]
    log_filter = LogFilter()
    with subprocess.Popen(
        words,
        cwd=TREE,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            if filters_log:
                log_filter.read(line.rstrip())
            else:
                print(re.sub(r"^  ", "", line), end="", flush=True)  # or the editor would not find a file
    if process.returncode:
        sys.exit("\n".join([*log_filter.summary, f"{label} ended with exit status {process.returncode}"]))
