"""Reads a log of any size, and removes what terminals, BuildKit and CI systems put around its lines."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO, NamedTuple

from charset_normalizer.utils import identify_sig_or_bom

from envforge.common.text import printable
from envforge.errors import InputError, Place
from envforge.explain.catalog import MAX_DISTANCE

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
            remedy = f"Unpack the file first, as in `{unpack} FILE | envforge explain -`."
            raise InputError("this is a compressed file, not a log", remedy, place=Place(name))
    # What is looked for is ASCII, so it survives any other encoding, and UTF-16 with no mark too.
    encoding, _ = identify_sig_or_bom(start)
    text = io.TextIOWrapper(stream, encoding or "utf-8", errors="replace", newline="\n")
    try:
        while piece := text.read(_PIECE):
            yield piece.removeprefix("\ufeff") + text.readline(_PIECE)
    finally:
        text.detach().detach()  # the source is the caller's to close


def numbered_lines(pieces: Iterable[str]) -> Iterator[tuple[int, str]]:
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


# Window titles, links and character sets; and colours whose escape a paste has made visible.
_ESCAPES = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|(?:\^\[|␛|\\033|\\x1b)\[[\d;]*[mK]")
_PREFIXES = (
    r"(?:\S[^\t]*\t[^\t]+\t)?\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]?(?: \d\d[OE][ +])?",  # CI systems
    r"\[\d\d:\d\d:\d\d[\d.]*\]|\[\d+ ms\]",
    r"##\[\w+\]",
    r"#(?P<step>\d+)(?: \d+\.\d+)?(?= |$)",  # BuildKit's plain progress
    r"\d+\.\d+(?= |$)|=> => #",  # its summary, and its terminal display
    r"\[(?:rank|default)\d+\]:|\[(?:bash|stderr|stdout)\]",  # torchrun, and notebooks
    r"[\w.-]{1,80}[-_]\d+ +\|",  # compose
    r"[|│>]|E {3}",  # envforge, rich, a quotation, pytest
)
_PREFIX = re.compile(rf"(?:\s*(?:{'|'.join(_PREFIXES)})){{0,8}}")
_PREFIX_OF_A_RUNNER = re.compile(rf"(?:\s*(?:{'|'.join(_PREFIXES[:-1])})){{0,8}}")


class LogLine(NamedTuple):
    number: int
    step: str | None
    """The number of the BuildKit step that printed it."""
    text: str


def clean_line(number: int, raw: str) -> LogLine:
    is_plain = raw.isascii() and raw.isprintable() and "^[" not in raw and "\\" not in raw  # most are
    text = raw if is_plain else printable(_ESCAPES.sub("", raw))
    prefix = _PREFIX.match(text)
    assert prefix is not None  # it may be empty
    return LogLine(number, prefix["step"], text[prefix.end() :].strip(" \t│\ufeff"))


def with_indentation(raw: str) -> str:
    """For a line of source and the caret below it, whose spaces and bars have a meaning."""
    return _PREFIX_OF_A_RUNNER.sub("", printable(_ESCAPES.sub("", raw)), count=1).rstrip()
