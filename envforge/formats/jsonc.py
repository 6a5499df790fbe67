"""JSON with comments and trailing commas, read with each value's span, for editing in place."""

import json
import re
from dataclasses import dataclass
from typing import Any, NoReturn

from envforge.errors import InputError, Place

REMEDY = "Correct the file. envforge did not change it."
# A repeated group takes memory for each turn, so the turns are limited, and `next_mark` comes again.
_SKIPPED = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/){1,1000}", re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_DECODER = json.JSONDecoder(strict=False)
_MAX_DEPTH = 64
_MAX_VALUES = 250_000


@dataclass(frozen=True, slots=True)
class Value:
    start: int
    end: int
    content: Any
    """A scalar, or a list or dict of Values."""
    key_start: int | None = None

    @property
    def members(self) -> list["Value"]:
        return list(self.content.values() if isinstance(self.content, dict) else self.content)

    def data(self) -> Any:
        if isinstance(self.content, dict):
            return {key: value.data() for key, value in self.content.items()}
        return [value.data() for value in self.content] if isinstance(self.content, list) else self.content


def parse(text: str, name: str) -> Value | None:
    """None where there is nothing but comments."""
    parser = _Parser(text, name)
    if not parser.peek():
        return None
    root = parser.value(0)
    if parser.peek():
        parser.fail("nothing more")
    return root


def next_mark(text: str, offset: int) -> int:
    """Where the first character from the offset on is that is not white space or in a comment."""
    while skipped := _SKIPPED.match(text, offset):
        offset = skipped.end()
    return offset


def has_comment(text: str) -> bool:
    return "/" in _STRING.sub("", text)


def place_of(offset: int, text: str, name: str) -> Place:
    return Place(name, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._name = name
        self._offset = 0
        self._values = 0

    def peek(self) -> str:
        self._offset = next_mark(self._text, self._offset)
        return self._text[self._offset : self._offset + 1]

    def fail(self, expected: str) -> NoReturn:
        place = place_of(self._offset, self._text, self._name)
        raise InputError(f"broken JSON: expected {expected}", REMEDY, place=place)

    def _take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._offset += found
        return found

    def value(self, depth: int, key_start: int | None = None) -> Value:
        first, start = self.peek(), self._offset
        if depth > _MAX_DEPTH:
            self.fail(f"at most {_MAX_DEPTH} levels of nesting")
        self._values += 1
        if self._values > _MAX_VALUES:
            cause = f"the file has more than the limit of {_MAX_VALUES:,} values"
            remedy = "Remove the entries that you do not use."
            raise InputError(cause, remedy, place=place_of(start, self._text, self._name))
        if first not in ("{", "["):
            scalar = self._scalar()
            return Value(start, self._offset, scalar, key_start)
        self._offset += 1
        closing = "}" if first == "{" else "]"
        members: dict[Any, Value] = {}
        while not self._take(closing):
            inner_start, key = (self._offset, self._key()) if first == "{" else (None, len(members))
            members[key] = self.value(depth + 1, inner_start)
            if not self._take(",") and self.peek() != closing:
                self.fail(f"`,` or `{closing}`")
        return Value(start, self._offset, members if first == "{" else list(members.values()), key_start)

    def _key(self) -> Any:
        if self.peek() != '"':
            self.fail("a key in double quotes")
        key = self._scalar()
        if not self._take(":"):
            self.fail("`:`")
        return key

    def _scalar(self) -> Any:
        try:
            content, end = _DECODER.raw_decode(self._text, self._offset)
        except ValueError:
            self.fail("a value")
        if self._text.find("\n", self._offset, end) >= 0:  # its closing quote is missing
            self.fail("a value")
        self._offset = end
        return content
