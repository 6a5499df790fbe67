"""Usage: dap.relay SOCKET

Runs in the editor's terminal, and joins it to the debugged program's until the session ends.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import socket
import sys
import termios
import threading
import tty


def _copy(source: int, target: int) -> None:
    with (
        contextlib.suppress(OSError),
        open(source, "rb", buffering=0, closefd=False) as reader,
        open(target, "wb", buffering=0, closefd=False) as writer,
    ):
        shutil.copyfileobj(reader, writer)


def main(address: str) -> None:
    with socket.socket(socket.AF_UNIX) as adapter:
        adapter.connect(address)
        (program,) = socket.recv_fds(adapter, 1, 1)[1]

    def resize(*_: object) -> None:
        termios.tcsetwinsize(program, termios.tcgetwinsize(0))

    with contextlib.ExitStack() as stack:
        if os.isatty(0):
            stack.callback(termios.tcsetattr, 0, termios.TCSANOW, termios.tcgetattr(0))
            tty.setraw(0, termios.TCSANOW)
            signal.signal(signal.SIGWINCH, resize)
            resize()
        threading.Thread(target=_copy, args=(0, program), daemon=True).start()
        _copy(program, 1)


if __name__ == "__main__":
    main(sys.argv[1])
