"""Usage: compile COMPILER ARGUMENT...

ccache runs each command through this, which adds a precompiled header where the result stays the same.
"""

import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    command = sys.argv[1:]
    if "-c" in command and os.environ.get("ENVFORGE_FAST_COMPILE") != "0":
        from compiling_with_header import compile_with_header  # most calls are spared the imports

        if (status := compile_with_header(command)) is not None:
            sys.exit(status)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(command[0], command)
