"""The editor's end of the Debug Adapter Protocol."""

from __future__ import annotations

import json
from typing import IO, Any

from ..probe import Failed


class Disconnected(Failed):
    pass


class Adapter:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader, self._writer = reader, writer
        self._sequence = 0
        self._unread: list[Any] = []

    def send(self, command: str, arguments: Any) -> int:
        """Without waiting for the answer, which for `launch` comes only after the breakpoints are set."""
        return self._write({"type": "request", "command": command, "arguments": arguments})

    def ask(self, command: str, **arguments: Any) -> Any:
        sequence = self.send(command, arguments)
        while (message := self._read()).get("request_seq") != sequence:
            self._unread.append(message)
        return self.body_of(message)

    def answer(self, request: Any, body: Any) -> None:
        reply = {"type": "response", "request_seq": request["seq"], "command": request["command"]}
        self._write({**reply, "success": True, "body": body})

    def next_message(self) -> Any:
        return self._unread.pop(0) if self._unread else self._read()

    @staticmethod
    def body_of(response: Any) -> Any:
        if not response["success"]:
            raise Failed(
                f"the debugger refused `{response['command']}`: {response.get('message', '').strip()[:300]}"
            )
        return response.get("body", {})

    def _write(self, message: Any) -> int:
        self._sequence += 1
        content = json.dumps({"seq": self._sequence, **message}).encode()
        self._writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
        self._writer.flush()
        return self._sequence

    def _read(self) -> Any:
        length = 0
        while header := self._reader.readline().strip():
            name, _, value = header.partition(b":")
            length = int(value) if name == b"Content-Length" else length
        if not length:
            raise Disconnected("the debugger ended before it answered")
        return json.loads(self._reader.read(length))
