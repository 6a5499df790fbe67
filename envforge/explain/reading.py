"""Reads a log of any size, as people save it."""

import io
from collections.abc import Iterable, Iterator
from typing import IO

from envforge.common.files import marked_encoding
from envforge.errors import InputError, Place

_LONGEST_PIECE = 2**16
_ARCHIVES = {b"\x1f\x8b": "zcat", b"PK\x03\x04": "unzip -p", b"\xfd7zXZ": "xzcat"}


def read_pieces(source: IO[bytes], name: str) -> Iterator[str]:
    """Its lines with their ends; one that is too long comes in several pieces."""
    stream = io.BufferedReader(source)  # type: ignore[type-var]
    start = stream.peek(8)
    for mark, unpack in _ARCHIVES.items():
        if start.startswith(mark):
            remedy = f"Unpack it first, as in `{unpack} FILE | envforge explain -`."
            raise InputError("this is a compressed file, not a log", remedy, place=Place(name))
    # What is looked for is ASCII, so it survives any other encoding, and UTF-16 with no mark too.
    text = io.TextIOWrapper(stream, marked_encoding(start) or "utf-8", errors="replace", newline="\n")
    try:
        yield from iter(lambda: text.readline(_LONGEST_PIECE), "")
    finally:
        text.detach().detach()  # the source is the caller's to close


def numbered(pieces: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Only a line feed counts, as for `grep -n`; what a progress bar overwrote shares its line's number."""
    number = 1
    for piece in pieces:
        for part in piece.replace("\0", "").rstrip("\r\n").split("\r"):
            yield number, part
        number += piece.endswith("\n")
