"""What a source includes up to a framework's large header, if nothing else could change that header."""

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
_GUARD = re.compile(rf"{_SPACE}#[ \t]*ifndef[ \t]+(\w+_H(?:PP)?_*){_SPACE}#[ \t]*define[ \t]+\1\b")
_DIRECTIVE = re.compile(
    rf"{_SPACE}#[ \t]*(?:pragma[ \t]+once\b"
    r'|include[ \t]*(?:<(?P<angled>[^>\n]+)>|"(?P<quoted>[^"\n]+)")'
    r"|define[ \t]+(?P<macro>\w+(?:[ \t]+\w+)?)(?=[ \t]*(?:\n|//|/\*)))"
)
_NEXT_LINE = re.compile(rf"{_SPACE}(.*)")
_ANY_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)', re.MULTILINE)
_STANDARD = re.compile(r"#include <[a-z_]+>")


class NotPrecompilable(Exception):
    """Says why the precompiled header cannot be used."""


@dataclass(frozen=True)
class FirstInclude:
    header: str
    guards: tuple[str, ...] = ()
    """Those of the project's own headers, on the way to it."""
    prelude: tuple[str, ...] = ()
    """The system headers and macros before it, which are precompiled with it, in their order."""


def first_include(source: Path, folders: Sequence[Path]) -> FirstInclude:
    """Follows the first include that is the project's own."""
    guards: list[str] = []
    prelude: list[str] = []
    for _ in range(_DEEPEST):
        text, position = _read(source), 0
        if guard := _GUARD.match(text):
            guards.append(guard[1])
            position = guard.end()
        while directive := _DIRECTIVE.match(text, position):
            position, name = directive.end(), directive["angled"] or directive["quoted"]
            if directive["macro"]:
                prelude.append(f"#define {directive['macro']}")
            if not name:
                continue
            if own := _own_header(name, source, folders, is_quoted=bool(directive["quoted"])):
                source = own
                break
            if name in _HEADERS:
                # The standard's own headers may be included in any order.
                is_needed = not all(map(_STANDARD.fullmatch, prelude))
                return FirstInclude(name, tuple(guards), tuple(prelude) if is_needed else ())
            prelude.append(f"#include <{name}>")
        else:
            line = _NEXT_LINE.match(text, position)
            what = f"`{line[1].strip()[:60]}`" if line and line[1] else "the whole text"
            raise NotPrecompilable(f"{what} in {source.name} comes before the framework's header")
    raise NotPrecompilable(f"the framework's header is more than {_DEEPEST} includes away")


def uses_framework(source: Path, folders: Sequence[Path]) -> bool:
    """Whether a precompiled header would help it."""
    waiting = [source]
    for file in waiting:
        for name in _ANY_INCLUDE.findall(_read(file)):
            if name in _HEADERS:
                return True
            found = (folder / name for folder in (file.parent, *folders))
            waiting += [path.resolve() for path in found if path.is_file() and path.resolve() not in waiting]
    return False


def _own_header(name: str, source: Path, folders: Sequence[Path], *, is_quoted: bool) -> Path | None:
    if is_quoted and (source.parent / name).is_file():
        found = [source.parent / name]
    else:
        found = [folder / name for folder in folders if (folder / name).is_file()]
    if len(found) > 1 or (found and name in _HEADERS):
        raise NotPrecompilable(f"the project has a {name} that hides another header")
    return found[0] if found else None


def _read(source: Path) -> str:
    return source.read_text(encoding="utf-8-sig", errors="replace")
