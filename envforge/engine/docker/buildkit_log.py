"""Follows BuildKit's plain progress output, step by step.

Its JSON output would not do: the plain output is also the log that people and `envforge explain` read.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from envforge.common.progress import Progress
from envforge.engine.build_step import BuildStep
from envforge.engine.errors import EngineLost, StepFailed
from envforge.errors import EnvforgeError

_LINE = re.compile(r"#(\d+) (.*)")
_INSTRUCTION = re.compile(r"\[([\w-]+ +)*\d+/\d+\] (\w+) (.*)")
_FIRST_WORD = re.compile(r"\[([\w-]+)[ \]]")
_EXPORTS = {
    "exporting to image": "save the image",
    "importing to docker": "load the image",
    "exporting cache to registry": "send the cache",
}
_TIMESTAMP = re.compile(r"\d+\.\d+( |$)")
_DONE = re.compile(r"DONE (\d+\.\d+)s")
_CONNECTION_LOST = re.compile(r"ERROR: .*(Unavailable(:| desc =) |error during connect)")


class StepFollower:
    def __init__(
        self, progress: Progress, step_title: Callable[[str], str], variants: Mapping[str, str] = {}
    ) -> None:
        """`variants` are by their targets' names, which bake puts before each step."""
        self._variants = variants
        self._progress = progress
        self._step_title = step_title
        self._steps: dict[str, BuildStep] = {}
        self._other = BuildStep("docker buildx build", is_shown=False)

    def failure(self, log: Path) -> EnvforgeError:
        """That of the step that failed, or else that of buildx itself."""
        # A cache that the registry lacks is reported as an error, but ends nothing.
        steps = (step for step in self._steps.values() if "importing cache" not in step.header)
        step = next((step for step in steps if step.outcome == "failed"), self._other)
        if not step.is_shown and any(map(_CONNECTION_LOST.match, step.lines)):
            return EngineLost()
        return StepFailed(step.title, list(step.lines), log)

    @property
    def cached_commands(self) -> tuple[int, int]:
        outcomes = [step.outcome for step in self._steps.values() if "] RUN " in step.header]
        return outcomes.count("cached"), len(outcomes)

    def read(self, line: str) -> None:
        match = _LINE.fullmatch(line)
        if not match:
            if line.strip():
                self._other.lines.append(line)
        elif match[1] not in self._steps:
            title, is_shown = self._describe(match[2])
            if (word := _FIRST_WORD.match(match[2])) and word[1] in self._variants:
                title = f"{self._variants[word[1]]}: {title}"
            step = self._steps[match[1]] = BuildStep(title, is_shown, match[2])
            if step.is_shown:
                self._progress.start(step.title)
        else:
            self._update(self._steps[match[1]], match[2])

    def close(self) -> None:
        for step in self._steps.values():
            step.finish("stopped", self._progress)

    def _describe(self, header: str) -> tuple[str, bool]:
        """A title, and whether the step is worth showing while all goes well."""
        if title := _EXPORTS.get(header.rpartition("] ")[2]):
            return title, True
        match = _INSTRUCTION.fullmatch(header)
        if not match or match[2] != "RUN":
            return header, False
        return self._step_title(re.sub(r"--mount=\S+\s+", "", match[3]).strip()), True

    def _update(self, step: BuildStep, text: str) -> None:
        if timestamp := _TIMESTAMP.match(text):
            step.add_output(text[timestamp.end() :], self._progress)
        elif text.startswith("ERROR") and text.endswith("context canceled"):
            step.finish("stopped", self._progress)
        elif text.startswith("ERROR"):
            step.lines.append(re.sub(r'process ".*" did not complete successfully', "the step failed", text))
            step.finish("failed", self._progress)
        elif done := _DONE.fullmatch(text):
            # BuildKit prints one step at a time, so a step may have run long before its first line.
            if step.is_shown and step.outcome is None:
                self._progress.took(step.title, float(done[1]))
            step.finish("done", self._progress)
        elif outcome := {"CACHED": "cached", "CANCELED": "stopped"}.get(text.split(" ")[0]):
            step.finish(outcome, self._progress)
