"""Follows the output of `podman build`, which runs one step at a time and has no JSON form."""

import re
from collections.abc import Callable
from pathlib import Path

from envforge.common.progress import Progress
from envforge.engine.build_step import BuildStep
from envforge.engine.errors import StepFailed
from envforge.errors import EnvforgeError

_STEP = re.compile(r"(?:\[\d+/\d+\] )?STEP \d+(?:/\d+)?: (\w+) (.*)")
_RESULT = re.compile(r"--> (Using cache |Cache pulled |Pushing cache |[0-9a-f]{12}$)|(\[\d+/\d+\] )?COMMIT\b")
_FAILED_STEP = re.compile(r'Error: building at STEP ".*": (while running runtime: )?')


class StepFollower:
    def __init__(self, progress: Progress, step_title: Callable[[str], str], variant: str | None) -> None:
        self._progress = progress
        self._step_title = step_title
        self._prefix = f"{variant}: " if variant else ""
        self._steps = [BuildStep("podman build", is_shown=False)]

    def failure(self, log: Path) -> EnvforgeError:
        return StepFailed(self._steps[-1].title, list(self._steps[-1].lines), log)

    @property
    def cached_commands(self) -> tuple[int, int]:
        outcomes = [step.outcome for step in self._steps if step.is_shown]
        return outcomes.count("cached"), len(outcomes)

    def read(self, line: str) -> None:
        step = self._steps[-1]
        if header := _STEP.fullmatch(line):
            step.finish("done", self._progress)
            self._start(header[1], header[2])
        elif result := _RESULT.match(line):
            if result[1] == "Using cache ":
                step.finish("cached", self._progress)
        elif failed := _FAILED_STEP.match(line):
            step.lines.append(f"ERROR: the step failed: {line[failed.end() :]}")
            step.finish("failed", self._progress)
        elif line.strip():
            step.add_output(line, self._progress)

    def close(self) -> None:
        self._steps[-1].finish("stopped", self._progress)

    def _start(self, instruction: str, arguments: str) -> None:
        if instruction != "RUN":
            self._steps.append(BuildStep(f"{self._prefix}{instruction} {arguments}", is_shown=False))
            return
        title = self._prefix + self._step_title(re.sub(r"--mount=\S+\s+", "", arguments).strip())
        self._steps.append(BuildStep(title, is_shown=True))
        self._progress.start(title)
