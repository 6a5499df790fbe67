"""Turns a file's bytes into text, and tells the user when the encoding was a guess."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from charset_normalizer import CharsetMatch, from_bytes

_UNICODE = ("utf_8", "utf_16", "utf_32")
_OTHERS = {"gb18030": "GBK", "cp1252": "Windows-1252"}
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


@dataclass(frozen=True)
class Decoded:
    text: str = ""
    encoding: str = "utf_8"
    has_mark: bool = False
    """Whether the bytes start with a byte order mark."""

    @property
    def is_unicode(self) -> bool:
        return self.encoding in _UNICODE

    def encode(self, text: str) -> bytes:
        """Another text, with these line ends and in this encoding. UTF-16 becomes UTF-8."""
        if "\r" in self.text:
            text = text.replace("\n", "\r\n")
        if self.has_mark:
            text = f"\ufeff{text}"
        return text.encode("utf_8" if self.is_unicode else self.encoding)


def decode(data: bytes) -> Decoded | None:
    """None if the bytes are in none of the encodings."""
    matches = from_bytes(
        data,
        cp_isolation=[*_UNICODE, *_OTHERS],
        threshold=math.inf,  # code and logs look like noise to it, and are text all the same
        language_threshold=math.inf,  # English keys would speak for Windows-1252, against a Chinese value
        preemptive_behaviour=False,  # a `coding:` line is often out of date
    )
    match = min(matches, key=_rank, default=None)
    return None if match is None else Decoded(str(match), match.encoding, match.bom)


def _rank(match: CharsetMatch) -> tuple[bool, bool, bool]:
    """Valid Unicode is no accident, however odd its characters are.

    The library finds a little noise in ordinary Chinese, so Windows-1252 wins only with none at all.
    """
    return match.encoding not in _UNICODE, match.chaos > 0, match.encoding == "cp1252"


def note_encoding(name: str, decoded: Decoded) -> None:
    if not decoded.is_unicode and (note := _listener.get()):
        guess = _OTHERS[decoded.encoding]
        note(
            f"{name} is not Unicode, and was read as {guess}. "
            "To be sure that it is read correctly, save it as UTF-8."
        )


@contextmanager
def noting_encodings(note: Callable[[str], None]) -> Iterator[None]:
    """Gives `note` one line for each file that is read meanwhile and is not Unicode."""
    told: set[str] = set()

    def once(line: str) -> None:
        if line not in told:
            told.add(line)
            note(line)

    token = _listener.set(once)
    try:
        yield
    finally:
        _listener.reset(token)
