"""The TOML reader, which Python has only from 3.11, and the limits that a user's file needs around it."""

import re
import sys
from pathlib import Path
from typing import Any

from envforge.common.files import display_path, read_text
from envforge.common.text import pasted_text_advice
from envforge.errors import InputError, Place

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

__all__ = ["MAX_TOML_BYTES", "TomlFile", "parse_toml", "tomllib"]

MAX_TOML_BYTES = 256 * 1024
_TOO_DEEP = "nested deeper than the limit of 32 levels"
_KEY_PART = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
# The reader recurses for each bracket, and its memory grows with the square of a key's parts.
_PAST_A_LIMIT = {
    r"(?:[\[{][^\[\]{}]*){33}": _TOO_DEEP,
    rf"(?m)(?:^|[\[{{,])[ \t]*(?:{_KEY_PART}[ \t]*\.[ \t]*){{32}}": f"this key is {_TOO_DEEP}",
    r"(?<!\w)\d\w{1000}": "this number is longer than the limit of 1,000 digits",
}
_REMEDY = "Simplify the file, or check that this is the file you meant."


def parse_toml(text: str, name: str) -> dict[str, Any]:
    """Raises TOMLDecodeError for broken text."""
    for pattern, cause in _PAST_A_LIMIT.items():
        if match := re.search(pattern, text):
            raise InputError(cause, _REMEDY, place=Place(name, text.count("\n", 0, match.start()) + 1))
    try:
        return dict(tomllib.loads(text))
    except RecursionError:
        raise InputError(_TOO_DEEP, _REMEDY, place=Place(name)) from None


class TomlFile:
    """A TOML file whose values are not validated, and can be traced to their lines."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = read_text(path, max_bytes=MAX_TOML_BYTES)
        try:
            self._tables = parse_toml(self._text, display_path(path))
        except tomllib.TOMLDecodeError as error:
            at = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
            place = Place(display_path(path), *map(int, at.groups())) if at else Place(display_path(path))
            cause = str(error).removesuffix(at[0] if at else "")
            advice = pasted_text_advice(self._text.split("\n")[place.line - 1]) or ["Correct this line."]
            raise InputError(f"broken TOML: {cause}", *advice, place=place) from None

    def get(self, kind: type, *keys: str) -> Any:
        """An empty one where it is absent or of another kind."""
        value: Any = self._tables
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, kind) else kind()

    def place(self, word: str, after: str = "") -> Place:
        """The TOML reader keeps no places, so this is where the word first starts a key or a value."""
        pattern = rf"""(?im)^[^#\n]*?(?:^|["'\[.]){re.escape(word)}(?![\w-])"""
        match = re.compile(pattern).search(self._text, max(self._text.find(after), 0))
        return Place(display_path(self.path), self._text.count("\n", 0, match.start()) + 1 if match else 1)
