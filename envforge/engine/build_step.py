"""One step of a build, as a builder's output shows it."""

import re
from collections import deque
from dataclasses import dataclass, field

from envforge.common.progress import Progress

_TARGETS = re.compile(r"(\d+) of ([1-9]\d*) targets: ")
_WAITING = "Waiting while another image on this builder compiles."  # as runtime/common/jobs.py prints it
_KEPT_LINES = 15


@dataclass
class BuildStep:
    title: str
    is_shown: bool
    header: str = ""
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))
    outcome: str | None = None

    def add_output(self, line: str, progress: Progress) -> None:
        self.lines.append(line)
        progress.output(self.title, line)
        if count := _TARGETS.match(line):
            progress.count(self.title, int(count[1]), int(count[2]))
        elif line == _WAITING:
            progress.note(f"{self.title} waits while another image on this builder compiles")

    def finish(self, outcome: str, progress: Progress) -> None:
        if self.outcome is None:
            self.outcome = outcome
            if self.is_shown:
                progress.finish(self.title, outcome)
