"""Decides which known failures a log shows, and finds its first error on the way."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import IO, NamedTuple

from envforge.common.files import display_path
from envforge.errors import Explanation, FirstError, InputError
from envforge.explain.catalog import MAX_DISTANCE, Failure, known_failures, without_spaces
from envforge.explain.first_error import FirstErrorFinder
from envforge.explain.log import LogLine, clean_line, numbered_lines, read_pieces

# What one passage adds to the last. They bound the memory that a log of any size takes.
PASSAGE_LINES = 20_000
_PASSAGE_CHARACTERS = 2**22
_FAILED = ("ERROR: process ", "ERROR: failed to ", "ERROR: executor failed")  # BuildKit's words, not pip's
_OVERLAP_LINES = MAX_DISTANCE + 20  # and a wrapped message's own lines


class Diagnosis(NamedTuple):
    first_error: FirstError | None
    explanations: tuple[Explanation, ...]


def explain_text(text: str) -> tuple[Explanation, ...]:
    return diagnose_text(text).explanations


def diagnose_text(text: str) -> Diagnosis:
    return _diagnose([text])


def diagnose_stream(source: IO[bytes], name: str) -> Diagnosis:
    return _diagnose(read_pieces(source, name))


def diagnose_file(path: Path) -> Diagnosis:
    try:
        with path.open("rb") as file:
            return diagnose_stream(file, display_path(path))
    except OSError as error:
        cause = f"cannot read {display_path(path)}: {error.strerror}"
        raise InputError(cause, "Name a log file, or `-` for standard input.") from None


def _diagnose(pieces: Iterable[str]) -> Diagnosis:
    """Each failure once, in the log's order."""
    failures = known_failures().failures
    sightings: dict[tuple[str, str | None], LogLine] = {}
    ruled_out: set[str] = set()
    failed_steps: set[str | None] = set()
    finder = FirstErrorFinder()
    for lines in _overlapping(_telling_lines(pieces, finder)):
        passage = Passage(lines)
        failed_steps |= {line.step for line in lines if line.step and line.text.startswith(_FAILED)}
        for id, failure in failures.items():
            if passage.has(failure.unless):
                ruled_out.add(id)
            for line in passage.sightings(failure):
                sightings.setdefault((id, line.step), line)

    found: dict[str, LogLine] = {}
    for (id, step), line in sorted(sightings.items(), key=lambda sighting: sighting[1].number):
        # Where a step of a build failed, what the others printed is not the reason.
        if id not in ruled_out and (not failed_steps or step is None or step in failed_steps):
            found.setdefault(id, line)
    explanations = tuple(
        Explanation(id, line.number, line.text, failure.cause, failure.remedy, failure.sources)
        for id, line in found.items()
        if found.keys().isdisjoint((failure := failures[id]).yields_to)
    )
    return Diagnosis(finder.first(failed_steps), explanations)


def _telling_lines(pieces: Iterable[str], finder: FirstErrorFinder) -> Iterator[LogLine]:
    is_harmless = re.compile("|".join(pattern.pattern for pattern in known_failures().harmless)).match
    for number, raw in numbered_lines(pieces):
        line = clean_line(number, raw)
        if line.text and not is_harmless(line.text):
            finder.see(line, raw)
            yield line


def _overlapping(lines: Iterable[LogLine]) -> Iterator[list[LogLine]]:
    passage: list[LogLine] = []
    added = characters = 0
    for line in lines:
        passage.append(line)
        added, characters = added + 1, characters + len(line.text)
        if added >= PASSAGE_LINES or characters >= _PASSAGE_CHARACTERS:
            yield passage
            passage, added, characters = passage[-_OVERLAP_LINES:], 0, 0
    if added:
        yield passage


class Passage:
    def __init__(self, lines: Sequence[LogLine]) -> None:
        self._lines = lines
        parts = [without_spaces(line.text) for line in lines]
        self._text = "".join(parts)
        self._starts = [0, *accumulate(map(len, parts))]

    def has(self, phrases: Iterable[re.Pattern[str]]) -> bool:
        return any(phrase.search(self._text) for phrase in phrases)

    def sightings(self, failure: Failure) -> Iterator[LogLine]:
        """The first in each build step: where it starts, with only the words that `says` matched."""
        spans = self._spans(failure.says)
        context = [self._index(start) for start, _ in self._spans(failure.near)] if spans else []
        steps = set()
        for start, end in spans:
            index = self._index(start)
            line = self._lines[index]
            if line.step in steps or (failure.alone and [start, end] != self._starts[index : index + 2]):
                continue
            first, last = index - failure.within, index + failure.within
            if not failure.near or bisect_left(context, first) < bisect_right(context, last):
                steps.add(line.step)
                yield line._replace(text=self._words(start, end))

    def _spans(self, phrases: Iterable[re.Pattern[str]]) -> list[tuple[int, int]]:
        return sorted(match.span() for phrase in phrases for match in phrase.finditer(self._text))

    def _index(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def _words(self, start: int, end: int) -> str:
        """That span, with its spaces back."""
        first, last = self._index(start), self._index(end - 1)
        text = " ".join(line.text for line in self._lines[first : last + 1])
        offset = self._starts[first]
        characters = islice(re.finditer(r"\S\s*", text), start - offset, end - offset)
        return " ".join("".join(character[0] for character in characters).split())
