"""pip's requirements files: their lines, their options and the files that they include."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from envforge.common.files import MAX_FILE_BYTES, display_path, read_text, resolved
from envforge.common.secrets import redacted
from envforge.errors import InputError, Place
from envforge.formats.locations import without_editable
from envforge.formats.requirement_limits import MAX_DEPTH, require_few, require_modest

_MAX_LINES = 200_000  # a compiled file has a line for each hash
_MAX_CHARACTERS = 1_000_000
_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_INDEX_OPTIONS = (
    "-i",
    "--index-url",
    "--extra-index-url",
    "--no-index",
    "-f",
    "--find-links",
    "--trusted-host",
)


@dataclass(frozen=True)
class Line:
    text: str
    """Without comments and hashes."""
    place: Place
    folder: Path
    """The folder that included files are relative to."""


@dataclass(frozen=True)
class RequirementLine(Line):
    """A package, a path or a URL, perhaps after `-e`."""

    def split_options(self) -> tuple[str, list[str]]:
        """The requirement, and the long options that pip allows after it."""
        requirement, *options = re.split(r"(?<!\s)\s+(?=--[a-z])", self.text)
        return requirement, options

    def split_loose_options(self) -> tuple[str, list[str]]:
        """Also finds short options before the marker, as in `mmcv -f URL`, which pip ignores."""
        text = without_editable(self.text)
        options = re.search(r"(?<!\s)\s+(--?[a-z][\w-]*.*)", text.partition(";")[0])
        if not options:
            return text, []
        return text.replace(options[0], ""), re.split(r"(?<!\s)\s+(?=--?[a-z])", options[1])


@dataclass(frozen=True)
class IncludeLine(Line):
    """`-r FILE` or `-c FILE`."""

    path: Path | None
    """None for a file at a URL."""
    is_constraints: bool


@dataclass(frozen=True)
class OptionLine(Line):
    name: str
    value: str

    @property
    def is_index(self) -> bool:
        return self.name in _INDEX_OPTIONS


ParsedLine = RequirementLine | IncludeLine | OptionLine


def parse_line(text: str, place: Place, folder: Path) -> ParsedLine:
    text = without_hashes(text)
    require_modest(text, place)
    option = _OPTION.fullmatch(text)
    if not option or option[1] in ("-e", "--editable"):
        return RequirementLine(text, place, folder)
    name, value = option.groups()
    if name not in ("-r", "--requirement", "-c", "--constraint"):
        return OptionLine(text, place, folder, name, value)
    path = None if "://" in value else folder / value.strip("\"'")
    return IncludeLine(text, place, folder, path, is_constraints=name in ("-c", "--constraint"))


def parse_pep_508(text: str, place: Place) -> Requirement:
    require_modest(text, place)
    try:
        return Requirement(text)
    except InvalidRequirement:
        remedy = "Write NAME, NAME==VERSION, NAME>=VERSION or NAME @ URL."
        if text.startswith("-r"):
            remedy = "Name a requirements file under `packages.files`."
        if text.startswith(tuple("<>=!~")):
            remedy = 'In a [list], quote a requirement that has a comma: "numpy>=1.24,<2".'
        raise InputError(f"`{redacted(text)}` is not a pip requirement", remedy, place=place) from None


class RequirementLines:
    """Reads requirements files, and counts every included file towards the same limits."""

    def __init__(self) -> None:
        self._open: list[Path] = []
        self._size = self._lines = self._requirements = self._characters = 0

    def read(self, path: Path, named_at: Place | None) -> Iterator[ParsedLine]:
        """Read an included file before taking the next line, or a loop of includes goes unnoticed."""
        file, name = resolved(path), display_path(path)
        if file in self._open:
            raise InputError(f"{name} includes itself", "Remove this line.", place=named_at)
        if len(self._open) >= MAX_DEPTH:
            cause = f"files include each other deeper than the limit of {MAX_DEPTH} levels"
            raise InputError(cause, "Include the files directly from the first file.", place=named_at)
        text = read_text(path, named_at=named_at)
        self._size += len(text)
        self._lines += text.count("\n")
        if self._size > MAX_FILE_BYTES or self._lines > _MAX_LINES:
            raise _too_long(f"{MAX_FILE_BYTES // 2**20} MiB or {_MAX_LINES:,} lines", named_at or Place(name))
        self._open.append(file)
        for number, line in logical_lines(text):
            place = Place(name, number)
            parsed = parse_line(line, place, path.parent)
            self._count(parsed.text, place)
            yield parsed
        self._open.pop()

    def _count(self, line: str, place: Place) -> None:
        self._requirements += 1
        self._characters += len(line)
        require_few(self._requirements, place)
        if self._characters > _MAX_CHARACTERS:
            raise _too_long(f"{_MAX_CHARACTERS:,} characters, without hashes and comments", place)


def _too_long(limit: str, place: Place) -> InputError:
    remedy = "A file counts each time that it is included. Include it once, or shorten it."
    return InputError(f"the requirements are longer than the limit of {limit}", remedy, place=place)


def without_hashes(line: str) -> str:
    """The lock has hashes of its own."""
    return re.sub(r"(?<!\s)\s+--hash[=\s]\S+", "", line)


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    for number, raw in enumerate([*text.split("\n"), ""], 1):
        line = re.sub(r"(^|\s)#.*", "", raw).rstrip() if "#" in raw else raw.rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := "".join(parts).strip():
                yield number + 1 - len(parts), joined
            parts = []
