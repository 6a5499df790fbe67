"""A run of a log's lines, searched as one text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice

from envforge.explain.failures import Failure, squeezed
from envforge.explain.lines import Line


class Passage:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        parts = [squeezed(line.text) for line in lines]
        self._text = "".join(parts)
        self._starts = [0, *accumulate(map(len, parts))]

    def has(self, phrases: Iterable[re.Pattern[str]]) -> bool:
        return any(phrase.search(self._text) for phrase in phrases)

    def sightings(self, failure: Failure) -> Iterator[Line]:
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
