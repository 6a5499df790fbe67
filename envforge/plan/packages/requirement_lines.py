"""The lines of requirements files, with limits that count every file that they include."""

import re
from collections.abc import Iterator
from pathlib import Path

from envforge.common.files import MAX_FILE_BYTES, display_path, read_text, resolved
from envforge.errors import InputError, Place
from envforge.plan.packages.limits import MAX_DEPTH, require_few, require_modest

_MAX_LINES = 200_000  # a compiled file has a line for each hash
_MAX_CHARACTERS = 1_000_000


class RequirementLines:
    """One of these reads a file and all that it includes."""

    def __init__(self) -> None:
        self._open: list[Path] = []
        self._size = self._lines = self._requirements = self._characters = 0

    def of(self, path: Path, named_at: Place | None) -> Iterator[tuple[str, Place]]:
        """Each line that says something, without its hashes. Read an included file before the next line."""
        file, name = resolved(path), display_path(path)
        if file in self._open:
            raise InputError(f"{name} includes itself", "Remove this line.", place=named_at)
        if len(self._open) >= MAX_DEPTH:
            cause = f"files include each other deeper than the limit of {MAX_DEPTH} levels"
            raise InputError(cause, "Include the files from the first one.", place=named_at)
        text = read_text(path, named_at=named_at)
        self._size += len(text)
        self._lines += text.count("\n")
        if self._size > MAX_FILE_BYTES or self._lines > _MAX_LINES:
            raise _too_long(f"{MAX_FILE_BYTES // 2**20} MiB or {_MAX_LINES:,} lines", named_at or Place(name))
        self._open.append(file)
        for number, line in logical_lines(text):
            place = Place(name, number)
            yield self._counted(without_hashes(line), place), place
        self._open.pop()

    def _counted(self, line: str, place: Place) -> str:
        require_modest(line, place)
        self._requirements += 1
        self._characters += len(line)
        require_few(self._requirements, place)
        if self._characters > _MAX_CHARACTERS:
            raise _too_long(f"{_MAX_CHARACTERS:,} characters, without hashes and comments", place)
        return line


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
