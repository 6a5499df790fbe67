"""The usual forms of `exec` and `shell`, without the imports that the other commands need."""

import sys
from pathlib import Path

from envforge.commands.invocation import Invocation, nearest_spec
from envforge.commands.shortcut import find_shortcut
from envforge.common import layout
from envforge.common.progress import Progress
from envforge.engine.session import NotRunning, Session


class _Notes(Progress):
    def note(self, text: str) -> None:
        print(f"note: {text}", file=sys.stderr, flush=True)


def try_quick_exec(arguments: list[str]) -> int | None:
    """The command's exit status. None if nothing was run, and the full command line has to take over."""
    invocation = _parse(arguments)
    shortcut = invocation and find_shortcut(invocation)
    if not (invocation and shortcut):
        return None
    try:
        session = Session(shortcut.program, shortcut.container)
    except (NotRunning, OSError):
        return None
    return shortcut.run(session, invocation, _Notes())


def _parse(arguments: list[str]) -> Invocation | None:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    (name, *own), command = arguments[:split], arguments[split + 1 :]
    if (name == "exec") != bool(command):
        return None
    specs, variants, asan = [], [], False
    words = iter(own)
    for word in words:
        if word == "--asan":
            asan = True
        elif word == "--only":
            variants.append(next(words, "?"))
        elif word.startswith("--only="):
            variants.append(word.partition("=")[2])
        else:
            specs.append(word)
    if len(specs) > 1 or len(variants) > 1 or "" in variants or any(word[:1] == "-" for word in specs):
        return None
    spec = nearest_spec(Path(specs[0] if specs else layout.DEFAULT_SPEC))
    if spec.is_dir():
        spec /= layout.DEFAULT_SPEC
    return Invocation(spec.parent.resolve() / spec.name, variants[0] if variants else None, command, asan)
