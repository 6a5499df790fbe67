"""Whether a source begins with one of the frameworks' large headers, before anything that could change it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_HEADERS = (
    "torch/extension.h", "torch/torch.h", "torch/all.h", "torch/script.h", "ATen/ATen.h",
    "paddle/extension.h",
)  # fmt: skip
_DEEPEST = 5
# A backslash that joins lines ends the match, and with it the search.
_SPACE = r"(?:\s|//[^\n\\]*\n|/\*(?:[^*\\]|\*(?!/)|\\(?!\s*\n))*+\*/)*+"
# The standard's own headers, which have no suffix, may be included in any order.
_HARMLESS = r"#[ \t]*(?:pragma[ \t]+once\b|include[ \t]*<[a-z_]+>)"
_GUARD = rf"#[ \t]*ifndef[ \t]+(?P<guard>\w+_H(?:PP)?_*){_SPACE}#[ \t]*define[ \t]+(?P=guard)\b"
_INCLUDE = r'#[ \t]*include[ \t]*(?:<(?P<angled>[^>\n]+)>|"(?P<quoted>[^"\n]+)")'
_FIRST_INCLUDE = re.compile(rf"{_SPACE}(?:{_GUARD}{_SPACE})?(?:{_HARMLESS}{_SPACE})*+{_INCLUDE}")


@dataclass(frozen=True)
class FirstInclude:
    header: str
    guards: tuple[str, ...]
    """Those of the project's own headers, on the way to it."""


def first_include(source: Path, folders: Sequence[Path]) -> FirstInclude | None:
    """Follows a first include that is the project's own."""
    guards: list[str] = []
    for _ in range(_DEEPEST):
        match = _FIRST_INCLUDE.match(source.read_text(encoding="utf-8-sig", errors="replace"))
        if not match:
            return None
        guards += filter(None, [match["guard"]])
        name = match["angled"] or match["quoted"]
        searched = [source.parent, *folders] if match["quoted"] else folders
        own = [folder / name for folder in searched if (folder / name).is_file()]
        if name in _HEADERS:
            return None if own else FirstInclude(name, tuple(guards))
        if not own or (len(own) > 1 and own[0] != source.parent / name):
            return None
        source = own[0]
    return None
