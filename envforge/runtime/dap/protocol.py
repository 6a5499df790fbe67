"""The messages of the Debug Adapter Protocol, and their framing."""

from __future__ import annotations

import json
import re
from typing import IO, Any

Json = dict[str, Any]
_LONGEST_HEADER = 1024
_LONGEST_MESSAGE = 2**28


class Malformed(Exception):
    """After this, nobody can tell where the next message starts."""


class Refused(Exception):
    """A request failed. The text is for the user."""


def encode(message: Json) -> bytes:
    content = json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(content), content)


def read_message(stream: IO[bytes]) -> Json | None:
    """None at the end of the stream."""
    length = None
    while (line := stream.readline(_LONGEST_HEADER)).strip() or (line and length is None):
        if match := re.fullmatch(rb"(?i)content-length: *(\d+)\s*", line):
            length = int(match[1])
        elif line.strip() and not line.lower().startswith(b"content-type:"):
            raise Malformed(f"expected a Content-Length header, but got {line[:60]!r}")
    if not line or length is None:
        return None
    if length > _LONGEST_MESSAGE:
        raise Malformed(f"a message of {length} bytes is too long")
    try:
        message = json.loads(stream.read(length))
    except (ValueError, RecursionError) as error:
        raise Malformed(f"a message is not JSON: {error}") from None
    needed = {"request": "command", "response": "command", "event": "event"}
    if not isinstance(message, dict) or not isinstance(
        message.get(needed.get(str(message.get("type")))), str
    ):
        raise Malformed("a message is no request, response or event")
    return message


def event(name: str, body: Json) -> Json:
    return {"type": "event", "event": name, "body": body}


def response(request: Json, body: Json | None = None, *, error: str | None = None) -> Json:
    answer = {"type": "response", "request_seq": request.get("seq", 0), "command": request["command"]}
    if error is not None:
        return {**answer, "success": False, "message": error}
    return {**answer, "success": True, "body": body or {}}
