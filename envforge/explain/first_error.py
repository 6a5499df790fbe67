"""Finds the first real error in a log, by the forms in which tools report errors."""

import re
from collections import deque
from dataclasses import dataclass, field
from enum import IntEnum

from envforge.common.secrets import is_secret_name, redacted
from envforge.errors import FirstError
from envforge.explain.log import LogLine, with_indentation

_MAX_CONTEXT = 8
_MAX_WIDTH = 300


class _Rank(IntEnum):
    ERROR = 0
    SYMPTOM = 1
    """It says only that something else has failed."""


_TOOL = (
    r"(?:\S*[/-])?(?:gcc|g\+\+|cc|c\+\+|cc1(?:plus)?|clang(?:\+\+)?|nvcc|ptxas|nvlink|fatbinary|as)(?:-\d+)?"
)
_LINKER = r"(?:\S*[/-])?(?:ld(?:\.\w+)?|mold)"
_SHELL = r"(?:\S*sh|g?make(?:\[\d+\])?): (?:(?:line )?\d+: )?"
# Most lines have none of these, and are spared the other patterns.
_MAY_MATTER = re.compile(
    r"rror|RROR|atal|xception|undefined|not found|ld: |multiple def|reloc|\*\*\*|×|FAILED|Killed|Segm|No such"
    r"|Traceback|NotFound|NotMet|Unsatisf|[Ff]ailed|denied|included from|from here"
    r"|错误|未定义"
)
_ERRORS = [
    re.compile(pattern)
    for pattern in (
        # gcc and clang; then nvcc
        r"(?P<file>[^\s:][^:]*):(?P<line>\d+):(?:\d+:)? "
        r"(?:(?:fatal |internal compiler )?error: |(?:致命)?错误)",
        r"(?P<file>[^\s(][^(]*)\((?P<line>\d+)\): (?:catastrophic )?error\b",
        r"ptxas (?P<file>\S+), line (?P<line>\d+); (?:error|fatal)",
        rf"(?:{_TOOL}|<command-line>) ?:? (?:fatal error|internal compiler error|error|fatal) *: ",
        rf"(?:{_LINKER}: )?(?P<file>[^\s:]+):(?P<line>\d+): (?:undefined reference|multiple definition)",
        r".*: (?:undefined reference to|multiple definition of|relocation truncated to fit|对.*未定义的引用)",
        rf"{_LINKER}: (?:cannot |找不到|error: |fatal: |"
        r".*(?:can not be used when making|file not recognized))",
        r"CMake Error(?: at (?P<file>.+?):(?P<line>\d+)| in |:)",
        r"ninja: (?:error|fatal): (?:(?P<file>[^\s:]+):(?P<line>\d+): )?",
        r"g?make(?:\[\d+\])?: \*\*\* No ",
        rf"{_SHELL}\S+: (?:(?:[Cc]ommand )?not found|Permission denied|No such file)",
        rf"{_SHELL} *\d+ (?:Killed|Segmentation fault)|{_TOOL}: No such file",
        r"\S+: (?:symbol lookup error|error while loading shared|undefined symbol|cannot open shared)",
        r"(?:Killed|Segmentation fault)(?: \(core dumped\))?$|Fatal Python error: ",
        # pip, uv, setuptools, apt, git and conda
        r"(?:ERROR|(?:fatal )?error|fatal|E): \S|× \S|(?:\w+\.)*(?:ResolvePackageNotFound|EnforceNotMet):",
    )
]
_EXCEPTION = re.compile(r"(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)(?::| *$)")
_SYMPTOM = re.compile(
    r"FAILED: |ninja: build stopped|g?make(\[\d+\])?: \*\*\* \[|collect2: |.*linker command failed"
    r"|.*\b(CalledProcessError|ChildFailedError|CompileError|LinkError|DistutilsExecError|BackendUnavailable)\b"
    r"|RuntimeError: Error (compiling objects|building extension)|\S*: error: \S* frontend command failed"
    r"|error: (command |subprocess-exited|metadata-generation|legacy-install|failed-wheel|Failed to )"
    r"|(ERROR: )+(Failed (building|to build|cleaning)|Could not build wheels|Command errored"
    r"|process |failed to |executor failed)"
    r"|× (Failed to (download and )?build|Encountered error|.*(did not run successfully|\.\.\.$))"
    r"|Command .* failed with error code|ImportError: NOTE: You may need"
    r"|RuntimeError: Failed to import |CMake Error: Generator: |Error: Can not import"
)
# These look like errors, but the program goes on.
_NO_ERROR = re.compile(
    r"ERROR: (pip's dependency resolver|ld\.so: object|Ignored the following)"
    r"|ERROR: \S+ \S+ (has requirement|requires)"
    r"|fatal: (not a git repository|No names found|no tag exactly)|.*\bCMakeFiles/CMake(Tmp|Scratch)/"
)
_ASSIGNED = re.compile(r"\b(\w{1,60})=\S+")
_FRAME = re.compile(r'File "(?P<file>.+)", line (?P<line>\d+)')
_OF_A_LIBRARY = re.compile(r"(site|dist)-packages/|/lib/python3|^<")
_LEADS_TO_IT = re.compile(r"(In file included )?from \S+:\d+[:,]$|.*: +required from here$|.*: in function ")
_EXCERPT = re.compile(r"\s*(\d+ +)?\||\s+\S|.*: note: |detected during")
_ENDS_CONTEXT = re.compile(r"\s*(-- |\[\d+/\d+\]|Traceback|\[end of output\]|note: This error|hint: )")


@dataclass
class _Found:
    line: LogLine
    file: str | None
    file_line: int | None
    context: list[str]
    indentation: int
    is_open: bool

    def extend(self, raw: str, text: str) -> None:
        """With the source's lines, or with the rest of the message."""
        shown = with_indentation(raw)[self.indentation :]
        is_pips = self.line.text.startswith(("ERROR: Cannot install", "× "))
        belongs = is_pips or self.context[-1].endswith("Error:") or bool(_EXCERPT.match(shown))
        self.is_open = belongs and len(self.context) < _MAX_CONTEXT and not _ENDS_CONTEXT.match(text)
        if self.is_open:
            self.context.append(shown)


@dataclass
class _Step:
    """What one BuildKit step has printed, or else the whole log."""

    found: dict[_Rank, _Found] = field(default_factory=dict)
    leads: deque[LogLine] = field(default_factory=lambda: deque(maxlen=2))
    frame: list[str] = field(default_factory=list)
    """In a traceback: the newest frame of the user's, or else the newest, and its line of code."""
    wants_code: bool = False


class FirstErrorFinder:
    def __init__(self) -> None:
        self._steps: dict[str | None, _Step] = {}

    def see(self, line: LogLine, raw: str) -> None:
        step = self._steps.get(line.step) or self._steps.setdefault(line.step, _Step())
        if found := step.found.get(_Rank.ERROR):
            if found.is_open and line.text:
                found.extend(raw, line.text)
            return
        text = line.text[:2000]
        if not text or self._note_frame(step, text):
            return
        if (text.startswith("from ") or _MAY_MATTER.search(text)) and not _NO_ERROR.match(text):
            self._judge(step, line._replace(text=text), raw)

    def first(self, failed_steps: set[str | None]) -> FirstError | None:
        """Where a step of a build failed, what the others printed is not the reason."""
        candidates = [
            (rank, found.line.number, found)
            for name, step in self._steps.items()
            if not failed_steps or name is None or name in failed_steps
            for rank, found in step.found.items()
        ]
        if not candidates:
            return None
        rank, number, found = min(candidates, key=lambda candidate: candidate[:2])
        context = tuple(map(_shown, found.context))
        text = _shown(found.line.text)
        return FirstError(number, text, found.file, found.file_line, context, rank == _Rank.SYMPTOM)

    @staticmethod
    def _note_frame(step: _Step, text: str) -> bool:
        if text.startswith('File "') and (frame := _FRAME.match(text)):
            has_own = step.frame and not _OF_A_LIBRARY.search(step.frame[0].removeprefix('File "'))
            step.wants_code = not (has_own and _OF_A_LIBRARY.search(frame["file"]))
            if step.wants_code:
                step.frame = [text]
            return True
        if text.startswith("Traceback (most"):
            step.frame, step.wants_code = [], False
            return True
        is_code, step.wants_code = step.wants_code and not _EXCEPTION.match(text), False
        if is_code:
            step.frame.append(f"  {text}")
        return is_code

    @staticmethod
    def _judge(step: _Step, line: LogLine, raw: str) -> None:
        text = line.text
        error = next(filter(None, (pattern.match(text) for pattern in _ERRORS)), None)
        is_exception = not error and bool(_EXCEPTION.match(text))
        rank = _Rank.SYMPTOM if _SYMPTOM.match(text) else _Rank.ERROR
        if not (error or is_exception or rank == _Rank.SYMPTOM):
            if _LEADS_TO_IT.match(text):
                step.leads.append(line)
            return
        before = [lead.text for lead in step.leads if line.number - lead.number < 10]
        place = error.groupdict() if error else {}
        if is_exception and step.frame and (frame := _FRAME.match(step.frame[0])):
            before, place = step.frame, frame.groupdict()
        step.frame = []
        indentation = len(with_indentation(raw)) - len(with_indentation(raw).lstrip())
        file_line = int(place["line"][:9]) if place.get("line") else None
        is_open = not is_exception or text.endswith(":")
        found = _Found(line, place.get("file"), file_line, [*before, text], indentation, is_open)
        step.found.setdefault(rank, found)


def _shown(text: str) -> str:
    # Redacted first, since a part of a secret would not be recognised.
    text = _ASSIGNED.sub(
        lambda pair: f"{pair[1]}=***" if is_secret_name(pair[1]) else pair[0], redacted(text)
    )
    return text if len(text) <= _MAX_WIDTH else f"{text[:_MAX_WIDTH]}..."
