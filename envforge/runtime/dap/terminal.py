"""The program's terminal. Its output goes to the editor's console, or else `relay` joins it to a real one."""

from __future__ import annotations

import asyncio
import codecs
import contextlib
import os
import socket
import sys
import termios
from collections.abc import Sequence
from pathlib import Path

from .peer import Peer
from .protocol import Refused

_SECONDS_TO_OPEN = 60


class Terminal:
    def __init__(self, editor: Peer) -> None:
        self._editor = editor
        self._ours, self.descriptor = os.openpty()
        self.path = os.ttyname(self.descriptor)
        self.has_input = False
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def show_in_console(self) -> None:
        settings = termios.tcgetattr(self.descriptor)
        settings[1] &= ~termios.OPOST
        termios.tcsetattr(self.descriptor, termios.TCSANOW, settings)
        os.set_blocking(self._ours, False)
        asyncio.get_running_loop().add_reader(self._ours, self.flush)

    def flush(self) -> None:
        """In bounded steps, so that a program that never stops printing cannot hold up the editor."""
        chunks: list[bytes] = []
        with contextlib.suppress(OSError):
            while not self.has_input and len(chunks) < 64:
                chunks.append(os.read(self._ours, 4096))
        if chunks:
            self._editor.tell("output", category="stdout", output=self._decode(b"".join(chunks)))

    async def show_in_editor(self, prefix: Sequence[str], folder: Path) -> None:
        """`prefix` is the command that takes an editor on the host into the container."""
        loop, address = asyncio.get_running_loop(), str(folder / "terminal")
        relay = [*prefix, sys.executable, "-I", str(Path(__file__).parents[1]), "dap.relay", address]
        request = {"kind": "integrated", "title": "envforge", "cwd": "", "args": relay}
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            listener.setblocking(False)
            try:
                async with asyncio.timeout(_SECONDS_TO_OPEN):
                    await self._editor.ask("runInTerminal", request)
                    connection, _ = await loop.sock_accept(listener)
            except TimeoutError:
                remedy = 'Write `"console": "internalConsole"` in the launch entry.'
                raise Refused(f"The editor's terminal did not start. {remedy}") from None
        with connection:
            socket.send_fds(connection, [b"."], [self._ours])
        os.close(self._ours)
        self.has_input = True
