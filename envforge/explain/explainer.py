"""Decides which known failures a log shows."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from envforge.common.files import display_path
from envforge.errors import Explanation, InputError
from envforge.explain.failures import MAX_DISTANCE, known
from envforge.explain.lines import Line, cleaned
from envforge.explain.passage import Passage
from envforge.explain.reading import numbered, read_pieces

# What one passage adds to the last. They bound the memory that a log of any size takes.
PASSAGE_LINES = 20_000
_PASSAGE_CHARACTERS = 2**22
_FAILED = ("ERROR: process ", "ERROR: failed to ", "ERROR: executor failed")  # BuildKit's words, not pip's
_OVERLAP_LINES = MAX_DISTANCE + 20  # and a wrapped message's own lines


def explain_text(text: str) -> tuple[Explanation, ...]:
    return _explain([text])


def explain_stream(source: IO[bytes], name: str) -> tuple[Explanation, ...]:
    return _explain(read_pieces(source, name))


def explain_file(path: Path) -> tuple[Explanation, ...]:
    try:
        with path.open("rb") as file:
            return explain_stream(file, display_path(path))
    except OSError as error:
        cause = f"cannot read {display_path(path)}: {error.strerror}"
        raise InputError(cause, "Name a log file, or `-` for standard input.") from None


def _explain(pieces: Iterable[str]) -> tuple[Explanation, ...]:
    """Each failure once, in the log's order."""
    failures = known().failures
    sightings: dict[tuple[str, str | None], Line] = {}
    ruled_out: set[str] = set()
    failed_steps: set[str | None] = set()
    for lines in _overlapping(_telling_lines(pieces)):
        passage = Passage(lines)
        failed_steps |= {line.step for line in lines if line.step and line.text.startswith(_FAILED)}
        for id, failure in failures.items():
            if passage.has(failure.unless):
                ruled_out.add(id)
            for line in passage.sightings(failure):
                sightings.setdefault((id, line.step), line)

    found: dict[str, Line] = {}
    for (id, step), line in sorted(sightings.items(), key=lambda sighting: sighting[1].number):
        # Where a step of a build failed, what the others printed is not the reason.
        if id not in ruled_out and (not failed_steps or step is None or step in failed_steps):
            found.setdefault(id, line)
    return tuple(
        Explanation(id, line.number, line.text, failure.cause, failure.remedy, failure.sources)
        for id, line in found.items()
        if found.keys().isdisjoint((failure := failures[id]).yields_to)
    )


def _telling_lines(pieces: Iterable[str]) -> Iterator[Line]:
    is_harmless = re.compile("|".join(pattern.pattern for pattern in known().harmless)).match
    for number, raw in numbered(pieces):
        line = cleaned(number, raw)
        if line.text and not is_harmless(line.text):
            yield line


def _overlapping(lines: Iterable[Line]) -> Iterator[list[Line]]:
    passage: list[Line] = []
    added = characters = 0
    for line in lines:
        passage.append(line)
        added, characters = added + 1, characters + len(line.text)
        if added >= PASSAGE_LINES or characters >= _PASSAGE_CHARACTERS:
            yield passage
            passage, added, characters = passage[-_OVERLAP_LINES:], 0, 0
    if added:
        yield passage
