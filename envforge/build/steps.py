"""Follows BuildKit's plain progress output, step by step."""

import re
import textwrap
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from envforge.common.progress import Progress

_LINE = re.compile(r"#(\d+) (.*)")
_INSTRUCTION = re.compile(r"\[([\w-]+ +)*\d+/\d+\] (\w+) (.*)")
_FIRST_WORD = re.compile(r"\[([\w-]+)[ \]]")
_EXPORTS = {
    "exporting to image": "save the image",
    "importing to docker": "load the image",
    "exporting cache to registry": "send the cache",
}
_TIMESTAMP = re.compile(r"\d+\.\d+( |$)")
_TARGETS = re.compile(r"(\d+) of ([1-9]\d*) targets: ")
_DONE = re.compile(r"DONE (\d+\.\d+)s")
_WAITING = "Waiting while another image on this builder compiles."  # as compile/jobs.py prints it
_KEPT_LINES = 15
# What a RUN step is for, by a telling part of its command. The first that fits counts.
_PURPOSES = {
    "fetch-installers": "fetch the installers",
    "/tools.txt": "install the tools",
    "/conda.txt": "install conda packages",
    "/cuda.txt": "install NVIDIA's libraries",
    "/framework.txt": "install the framework",
    "clone commit": "fetch the source",
    "clone submodules": "fetch its submodules",
    "/source.txt": "install the build's requirements",
    "first_build.py": "build the framework",
    "link_cuda.py": "link the CUDA libraries",
    "stub-driver": "make the driver's stub",
    "debug/install": "teach gdb the tensors",
    "fast/install": "put ccache before the compiler",
    "/pip.txt": "install pip packages",
}


@dataclass
class Step:
    title: str
    is_shown: bool
    header: str = ""
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))
    outcome: str | None = None


class StepFollower:
    def __init__(
        self, progress: Progress, post_install: Sequence[str], variants: Mapping[str, str] = {}
    ) -> None:
        """`variants` are by their targets' names, which bake puts before each step."""
        self._variants = variants
        self._progress = progress
        self._post_install = post_install
        self._steps: dict[str, Step] = {}
        self._other = Step("docker buildx build", is_shown=False)

    @property
    def failed(self) -> Step:
        # A cache that the registry lacks is reported as an error, but ends nothing.
        steps = (step for step in self._steps.values() if "importing cache" not in step.header)
        return next((step for step in steps if step.outcome == "failed"), self._other)

    @property
    def cached_commands(self) -> tuple[int, int]:
        """How many of the RUN steps were cached, and how many there were."""
        outcomes = [step.outcome for step in self._steps.values() if "] RUN " in step.header]
        return outcomes.count("cached"), len(outcomes)

    def read(self, line: str) -> None:
        match = _LINE.fullmatch(line)
        if not match:
            self._other.lines.extend([line] if line.strip() else [])
        elif match[1] not in self._steps:
            title, is_shown = _describe(match[2], self._post_install)
            if (word := _FIRST_WORD.match(match[2])) and word[1] in self._variants:
                title = f"{self._variants[word[1]]}: {title}"
            step = self._steps[match[1]] = Step(title, is_shown, match[2])
            if step.is_shown:
                self._progress.start(step.title)
        else:
            self._update(self._steps[match[1]], match[2])

    def close(self) -> None:
        for step in self._steps.values():
            self._finish(step, "stopped")

    def _update(self, step: Step, text: str) -> None:
        if timestamp := _TIMESTAMP.match(text):
            step.lines.append(text[timestamp.end() :])
            self._progress.output(step.title, step.lines[-1])
            if count := _TARGETS.match(step.lines[-1]):
                self._progress.count(step.title, int(count[1]), int(count[2]))
            elif step.lines[-1] == _WAITING:
                self._progress.note(f"{step.title} waits while another image on this builder compiles")
        elif text.startswith("ERROR") and text.endswith("context canceled"):
            self._finish(step, "stopped")
        elif text.startswith("ERROR"):
            step.lines.append(re.sub(r'process ".*" did not complete successfully', "the step failed", text))
            self._finish(step, "failed")
        elif done := _DONE.fullmatch(text):
            # BuildKit prints one step at a time, so a step may have run long before its first line.
            if step.is_shown and step.outcome is None:
                self._progress.took(step.title, float(done[1]))
            self._finish(step, "done")
        elif outcome := {"CACHED": "cached", "CANCELED": "stopped"}.get(text.split(" ")[0]):
            self._finish(step, outcome)

    def _finish(self, step: Step, outcome: str) -> None:
        if step.outcome is None:
            step.outcome = outcome
            if step.is_shown:
                self._progress.finish(step.title, outcome)


def _describe(header: str, post_install: Sequence[str]) -> tuple[str, bool]:
    """A title, and whether the step is worth showing while all goes well."""
    if title := _EXPORTS.get(header.rpartition("] ")[2]):
        return title, True
    match = _INSTRUCTION.fullmatch(header)
    if not match or match[2] != "RUN":
        return header, False
    command = re.sub(r"--mount=\S+\s+", "", match[3]).strip()
    # BuildKit shows the user's command mangled, so it is looked up by the name that bash was given.
    if label := re.search(r"post_install\[(\d+)\](?=\W*$)", command):
        return f"{label[0]}: {textwrap.shorten(post_install[int(label[1])], 60, placeholder=' ...')}", True
    if purpose := next((purpose for part, purpose in _PURPOSES.items() if part in command), None):
        return purpose, True
    if extension := re.search(r"compile/install\.py (\S+)", command):
        return f"compile {extension[1]}", True
    if index := re.search(r"/index-(\S+)\.txt", command):
        return f"install pip packages from {index[1]}", True
    if apt := re.search(r"install-apt\s+(.*)", command):
        return f"apt install {' '.join(apt[1].split())}", True
    return command, False
