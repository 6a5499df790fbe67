"""Standard output and error that never fail for lack of a reader, so that `| head` changes no result."""

import io
import os
import sys
from typing import Any, TextIO


class _Output(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:  # a reader may lose interest, but a full disk is a failure
            return len(data)


def prepare_streams() -> None:
    # A descriptor that was closed would go to the next file opened, and so would our output.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdout, sys.stderr = _reopened(1, sys.stdout), _reopened(2, sys.stderr)


def _reopened(descriptor: int, stream: TextIO | None) -> TextIO:
    return io.TextIOWrapper(
        io.BufferedWriter(_Output(descriptor, "w", closefd=False)),
        encoding=stream.encoding if stream else "utf-8",
        errors="backslashreplace",  # a test may print what this locale cannot
        line_buffering=True,
    )
