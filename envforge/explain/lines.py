"""Takes off what terminals, BuildKit and CI systems put around a program's own words."""

import re
from typing import NamedTuple

from envforge.common.text import printable

# Window titles, links and character sets; and colours whose escape a paste has made visible.
_ESCAPES = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|(?:\^\[|␛|\\033|\\x1b)\[[\d;]*[mK]")
_PREFIXES = (
    r"(?:\S[^\t]*\t[^\t]+\t)?\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]?(?: \d\d[OE][ +])?",  # CI systems
    r"\[\d\d:\d\d:\d\d[\d.]*\]|\[\d+ ms\]",
    r"##\[\w+\]",
    r"#(?P<step>\d+)(?: \d+\.\d+)?(?= |$)",  # BuildKit's plain progress
    r"\d+\.\d+(?= |$)|=> => #",  # its summary, and its terminal display
    r"\[(?:rank|default)\d+\]:",  # torchrun
    r"[\w.-]{1,80}[-_]\d+ +\|",  # compose
    r"[|│>]|E {3}",  # envforge, rich, a quotation, pytest
)
_PREFIX = re.compile(rf"(?:\s*(?:{'|'.join(_PREFIXES)})){{0,8}}")


class Line(NamedTuple):
    number: int
    step: str | None
    """The number of the BuildKit step that printed it."""
    text: str


def cleaned(number: int, raw: str) -> Line:
    is_plain = raw.isascii() and raw.isprintable() and "^[" not in raw and "\\" not in raw  # most are
    text = raw if is_plain else printable(_ESCAPES.sub("", raw))
    prefix = _PREFIX.match(text)
    assert prefix is not None  # it may be empty
    return Line(number, prefix["step"], text[prefix.end() :].strip(" \t│\ufeff"))
