"""The TOML reader, which Python has only from 3.11, and the limits that a user's file needs around it."""

import re
import sys
from typing import Any

from envforge.errors import InputError, Place

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

__all__ = ["MAX_TOML_BYTES", "parse_toml", "tomllib"]

MAX_TOML_BYTES = 256 * 1024
_TOO_DEEP = "nested deeper than the limit of 32 levels"
_KEY_PART = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
# The reader recurses for each bracket, and its memory grows with the square of a key's parts.
_PAST_A_LIMIT = {
    r"(?:[\[{][^\[\]{}]*){33}": _TOO_DEEP,
    rf"(?m)(?:^|[\[{{,])[ \t]*(?:{_KEY_PART}[ \t]*\.[ \t]*){{32}}": f"this key is {_TOO_DEEP}",
    r"(?<!\w)\d\w{1000}": "this number is longer than the limit of 1,000 digits",
}
_REMEDY = "Simplify it, or check that this is the file you meant."


def parse_toml(text: str, name: str) -> dict[str, Any]:
    """Raises TOMLDecodeError for broken text."""
    for pattern, cause in _PAST_A_LIMIT.items():
        if match := re.search(pattern, text):
            raise InputError(cause, _REMEDY, place=Place(name, text.count("\n", 0, match.start()) + 1))
    try:
        return dict(tomllib.loads(text))
    except RecursionError:
        raise InputError(_TOO_DEEP, _REMEDY, place=Place(name)) from None
