"""Reads a log of any size, as people save it."""

import io
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO

from charset_normalizer.utils import identify_sig_or_bom

from envforge.errors import InputError, Place
from envforge.explain.failures import MAX_DISTANCE

_PIECE = 2**16
# More copies of one line than this change nothing: no row looks so far, forwards and backwards together.
_MAX_COPIES = 2 * MAX_DISTANCE + 2
_ARCHIVES = {b"\x1f\x8b": "zcat", b"PK\x03\x04": "unzip -p", b"\xfd7zXZ": "xzcat"}


def read_pieces(source: IO[bytes], name: str) -> Iterator[str]:
    """Many whole lines at a time; one that is too long comes in several pieces."""
    stream = io.BufferedReader(source)  # type: ignore[type-var]
    start = stream.peek(8)
    for mark, unpack in _ARCHIVES.items():
        if start.startswith(mark):
            remedy = f"Unpack it first, as in `{unpack} FILE | envforge explain -`."
            raise InputError("this is a compressed file, not a log", remedy, place=Place(name))
    # What is looked for is ASCII, so it survives any other encoding, and UTF-16 with no mark too.
    encoding, _ = identify_sig_or_bom(start)
    text = io.TextIOWrapper(stream, encoding or "utf-8", errors="replace", newline="\n")
    try:
        while piece := text.read(_PIECE):
            yield piece.removeprefix("\ufeff") + text.readline(_PIECE)
    finally:
        text.detach().detach()  # the source is the caller's to close


def numbered(pieces: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Only a line feed counts, as for `grep -n`; what a progress bar overwrote shares its line's number."""
    number = 1
    for piece in pieces:
        for line, copies in groupby(piece.replace("\0", "").split("\n")):
            count = len(list(copies))
            if parts := [part for part, _ in groupby(line.split("\r")) if part.strip()]:
                for copy in range(min(count, _MAX_COPIES)):
                    yield from ((number + copy, part) for part in parts)
            number += count
        number -= 1  # the next piece goes on with what follows the last line feed
