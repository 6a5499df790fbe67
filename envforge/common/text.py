"""Shapes text for messages: lists, suggestions and the end of a program's output."""

import difflib
import re
from collections.abc import Iterable

_MAX_CHOICES = 24
_PASTED = {
    "```": "Remove the ``` lines, which belong to Markdown.",
    "\u00a0": "There is a no-break space (U+00A0) here. Type an ordinary space instead.",
    "\u3000": "There is a full-width space (U+3000) here. Type an ordinary space instead.",
    "：": "There is a full-width colon here. Type `: ` instead.",
    "，": "There is a full-width comma here. Type `, ` instead.",
}


def join_words(items: Iterable[str], conjunction: str = "and") -> str:
    """As in `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for a word that is none of the choices: the nearest one, or else all of them."""
    options = list(choices)
    nearest = difflib.get_close_matches(word.lower(), options, n=1)
    if nearest:
        return f"Did you mean `{nearest[0]}`?"
    return (
        f"Choose from {join_words(options, 'or')}." if len(options) <= _MAX_CHOICES else "Check the spelling."
    )


def last_lines(text: str, count: int = 20) -> str:
    return "\n".join(text.strip().splitlines()[-count:])


def printable(text: str) -> str:
    """A program's output without its colours and control characters, which would upset a terminal or XML."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "", text)


def pasted_text_advice(text: str) -> list[str]:
    """Names what web pages and input methods put in a file, which looks right and is not."""
    return [advice for mark, advice in _PASTED.items() if mark in text]
