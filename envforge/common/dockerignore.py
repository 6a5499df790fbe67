"""A folder's .dockerignore, read as BuildKit reads it. docker-py's reader ignores case and escapes."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from envforge.common.files import display_path
from envforge.errors import InputError, Place

_TOKEN = re.compile(r"\*\*/?|\\.|\[(?:\\.|[^\]\\])*\]?|.", re.DOTALL)


@dataclass(frozen=True)
class Dockerignore:
    rules: tuple[tuple[re.Pattern[str], bool], ...]
    """Each pattern, and whether it leaves out what it matches."""

    @classmethod
    def of(cls, folder: Path) -> "Dockerignore":
        path = folder / ".dockerignore"
        text = os.fsdecode(path.read_bytes()).removeprefix("\ufeff") if path.is_file() else ""
        rules = []
        for number, line in enumerate(text.split("\n"), 1):
            if line.startswith("#") or not line.strip():
                continue
            pattern = posixpath.normpath(line.strip().removeprefix("!").strip()).lstrip("/")
            try:
                rules.append((_compiled(pattern), not line.strip().startswith("!")))
            except re.error:
                remedy = "Correct the pattern, or remove the line."
                raise InputError(
                    "this is not a valid pattern", remedy, place=Place(display_path(path), number)
                ) from None
        return cls(tuple(rules))

    def lists(self, name: str) -> bool:
        """The last pattern that matches the file, or a folder above it, decides."""
        return next((leaves_out for rule, leaves_out in reversed(self.rules) if rule.fullmatch(name)), False)


def _compiled(pattern: str) -> re.Pattern[str]:
    wildcards = {"*": "[^/]*", "?": "[^/]", "**": "(.*/)?", "**/": "(.*/)?"}
    tokens = _TOKEN.findall(pattern)
    parts = []
    for token in tokens:
        if token.startswith("["):
            parts.append(token)
        else:
            parts.append(wildcards.get(token) or re.escape(token[-1]))
    is_suffix = tokens[:1] == ["**"] and not any(
        token in wildcards or token[0] in "[\\" for token in tokens[1:]
    )
    if is_suffix:  # as in `**.log`
        parts[0] = ".*"
    if tokens[-1:] == ["**"]:
        parts[-1] = ".*"
    return re.compile("".join(parts) + "(/.*)?", re.DOTALL)
