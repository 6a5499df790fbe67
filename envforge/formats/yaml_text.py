"""Values as YAML that a person would write, and that any reader takes for the same text."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import yaml

_WIDTH = 90
_PLAIN = re.compile(r"(--?|\.{0,2}/|[$])?[^\W\d][\w./$=+-]*")
_OTHER_TYPES = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
# These are written unquoted, as a number or a boolean.
_TYPED_KEYS = ("nproc", "attach")


def flow_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow_text(key)}: {flow_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(flow_text, value))}]"
    if value is None:
        return "null"
    if _PLAIN.fullmatch(value) and value.lower() not in _OTHER_TYPES:
        return str(value)
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")


def block_lines(value: dict[str, Any] | list[Any]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            first, *rest = block_lines(item) if isinstance(item, dict) else [flow_text(item)]
            yield from (f"- {first}", *(f"  {line}" for line in rest))
        return
    for key, item in value.items():
        head = f"{flow_text(key)}:"
        if key in _TYPED_KEYS and re.fullmatch(r"\d+|true", str(item)):
            yield f"{head} {item}"
        elif key == "args" and isinstance(item, list):
            yield from _arguments(head, item)
        elif isinstance(item, dict | list):
            yield from (head, *(f"  {line}" for line in block_lines(item)))
        else:
            yield f"{head} {flow_text(item)}"


def _arguments(head: str, words: list[str]) -> list[str]:
    """Where they do not fit on one line, each option has a line with its values."""
    if len(flow_text(words)) <= _WIDTH:
        return [f"{head} {flow_text(words)}"]
    starts = [index for index, word in enumerate(words) if index == 0 or word.startswith("--")]
    rows = [flow_text(words[start:end])[1:-1] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return [f"{head} [", *(f"  {row}," for row in rows[:-1]), f"  {rows[-1]}]"]
