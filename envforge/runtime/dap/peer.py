"""The other end of a connection: the editor, debugpy or gdb."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import threading
from collections.abc import Callable, Coroutine
from typing import IO, Any

from .protocol import Json, Malformed, Refused, encode, event, read_message

_TASKS: set[asyncio.Task[Any]] = set()


def in_background(work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    """Nobody waits for it, so a refusal ends it quietly."""

    async def quietly() -> None:
        with contextlib.suppress(Refused):
            await work

    task = asyncio.create_task(quietly())
    _TASKS.add(task)  # the loop itself keeps only a weak reference
    task.add_done_callback(_TASKS.discard)
    return task


class Peer:
    def __init__(
        self,
        name: str,
        reader: IO[bytes],
        writer: IO[bytes],
        handle: Callable[[Json], Coroutine[Any, Any, None]],
    ) -> None:
        """`handle` gets each request and event, in a task of its own."""
        self.name, self._writer, self._handle = name, writer, handle
        self._sequence = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._loop = asyncio.get_running_loop()
        self.closed: asyncio.Future[str] = self._loop.create_future()
        """Its result is what was wrong with the last message, if anything."""
        # A thread, since asyncio cannot read an ordinary file, which standard input may be.
        threading.Thread(target=self._read, args=(reader,), daemon=True).start()

    def send(self, message: Json) -> int:
        number = next(self._sequence)
        with contextlib.suppress(OSError, ValueError):  # the reader notices that the peer has gone
            self._writer.write(encode({**message, "seq": number}))
            self._writer.flush()
        return number

    def tell(self, name: str, /, **body: Any) -> None:
        self.send(event(name, body))

    async def ask(self, command: str, arguments: Json | None = None) -> Json:
        """Returns the answer's body."""
        if self.closed.done():
            raise Refused(f"{self.name} has ended.")
        number = self.send({"type": "request", "command": command, "arguments": arguments or {}})
        answer = self._waiting[number] = self._loop.create_future()
        try:
            message = await answer
        finally:
            del self._waiting[number]
        if not message.get("success"):
            raise Refused(message.get("message") or f"{self.name} refused `{command}`.")
        return message.get("body") or {}

    def _read(self, reader: IO[bytes]) -> None:
        fault = ""
        with contextlib.suppress(RuntimeError):  # the loop has ended
            try:
                while message := read_message(reader):
                    self._loop.call_soon_threadsafe(self._receive, message)
            except Malformed as error:
                fault = str(error)
            except OSError:
                pass
            self._loop.call_soon_threadsafe(self._close, fault)

    def _receive(self, message: Json) -> None:
        number = message.get("request_seq")
        if message["type"] != "response":
            in_background(self._handle(message))
        elif isinstance(number, int) and (answer := self._waiting.get(number)) and not answer.done():
            answer.set_result(message)

    def _close(self, fault: str) -> None:
        self.closed.set_result(fault)
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_result({"message": f"{self.name} has ended."})
