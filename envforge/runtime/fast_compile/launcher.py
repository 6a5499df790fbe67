"""ccache runs each command through `compile` or `preprocess`, which take a quicker way to the same result."""

import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn


def compile_or_link(command: list[str]) -> int | None:
    """Most calls are spared the imports."""
    if "-E" in command:
        return None
    if "-c" in command:
        from .compile_commands import record
        from .pch import compile_with_header

        record(command)
        return compile_with_header(command)
    if "-shared" in command:
        from .mold import link_with_mold

        return link_with_mold(command)
    return None


def preprocess(command: list[str]) -> int | None:
    """ccache preprocesses every source, also one whose object it has."""
    from .compile_commands import record
    from .pch import preprocess_with_header

    record(command)
    return preprocess_with_header(command)


def main(shortcut: Callable[[list[str]], int | None]) -> NoReturn:
    """That gives an exit status, or None to have the command run as it is."""
    command = sys.argv[1:]
    # A shim adds flags, and then comes here again with the real compiler.
    is_off = os.environ.get("ENVFORGE_FAST_COMPILE") == "0" or command[0].startswith("/opt/envforge/shims/")
    if not is_off and (status := shortcut(command)) is not None:
        sys.exit(status)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(command[0], command)
