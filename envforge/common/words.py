"""Helpers for messages."""

import difflib
import json
import re
from collections.abc import Iterable
from urllib.parse import quote_plus

_MAX_CHOICES = 24
_PASTED = {
    "```": "Remove the ``` lines, which belong to Markdown.",
    "\u00a0": "There is a no-break space (U+00A0) here. Type an ordinary space instead.",
    "\u3000": "There is a full-width space (U+3000) here. Type an ordinary space instead.",
    "：": "There is a full-width colon here. Type `: ` instead.",
    "，": "There is a full-width comma here. Type `, ` instead.",
}
CONDA_TOKEN = r"(?<=/t/)[\w-]{8,}(?=/)"
_URL_CREDENTIALS = re.compile(rf"(?<=://)[^/\s]+@|{CONDA_TOKEN}")
_SHORTEST_SECRET = 6  # a shorter one would be found in ordinary words and numbers
_secrets: dict[str, re.Pattern[str]] = {}


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """As in `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for a word that is none of the choices: the nearest one, or else all of them."""
    options = list(choices)
    nearest = difflib.get_close_matches(word.lower(), options, n=1)
    if nearest:
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from {listed(options, 'or')}." if len(options) <= _MAX_CHOICES else "Check the spelling."


def last_lines(text: str, count: int = 20) -> str:
    return "\n".join(text.strip().splitlines()[-count:])


def keep_secret(secrets: Iterable[str]) -> None:
    """Has `redacted` hide these wherever they stand, with any of their characters escaped or as %XX."""
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            _secrets[secret] = re.compile("".join(map(_spellings, secret)))


def _spellings(character: str) -> str:
    encoded = "".join(f"%{byte:02x}" for byte in character.encode())
    # Each only once, or a text that nearly matches would take exponential time.
    forms = {character, f"\\{character}", json.dumps(character)[1:-1], quote_plus(character), encoded}
    forms.add(encoded.upper())
    return f"(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))})"


def redacted(text: str) -> str:
    """The text without this machine's secrets, or the user names, passwords and conda tokens of any URL."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = _secrets[secret].sub("***", text)
    return _URL_CREDENTIALS.sub(lambda match: "***@" if match[0].endswith("@") else "***", text)


def printable(text: str) -> str:
    """A program's output without its colours and control characters, which would upset a terminal or XML."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "", text)


def pasted_text_advice(text: str) -> list[str]:
    """Names what web pages and input methods put in a file, which looks right and is not."""
    return [advice for mark, advice in _PASTED.items() if mark in text]
