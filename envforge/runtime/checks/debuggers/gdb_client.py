"""gdb, through its machine interface. The program gets a terminal of its own, as in the editor."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
from typing import Any

from pygdbmi.gdbmiparser import parse_response

from ..probe import Failed, require


class Gdb:
    def __init__(self, command: list[str], cwd: str | None = None, env: dict[str, str] | None = None) -> None:
        require(os.access(command[0], os.X_OK), f"the entry's debugger, {command[0]}, does not exist")
        self._process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            errors="replace",
            bufsize=1,
        )
        self._token = 0
        self._stops: list[Any] = []
        self._is_released = False
        self.console = ""
        self.pid: int | None = None

    def send(self, command: str, *, may_fail: bool = False) -> Any:
        assert self._process.stdin
        self._token += 1
        text = command if command.startswith("-") else f"-interpreter-exec console {quoted(command)}"
        self._process.stdin.write(f"{self._token}{text}\n")
        record = self._read()
        while record["type"] != "result" or record["token"] != self._token:
            record = self._read()
        if record["message"] != "error":
            return record["payload"] or {}
        if not may_fail:
            raise Failed(f"gdb refused `{command}`: {' '.join(record['payload']['msg'].split())}")
        return {}

    def printed(self, command: str) -> str:
        """What a console command prints; nothing if it fails."""
        start = len(self.console)
        self.send(command, may_fail=True)
        return self.console[start:]

    def hover(self, expression: str) -> str:
        return str(self.send(f"-var-create - * {quoted(expression)}")["value"])

    def release(self) -> None:
        """Leaves the program running. It is for another thread to call, so it reads no answer."""
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            if self.pid:
                self._is_released = True
                os.kill(self.pid, signal.SIGINT)  # gdb stops it for this, and does not pass it on
                self._process.wait(5)

    def next_stop(self) -> Any:
        while not self._stops:
            self._read()
        if self._is_released:
            self.send("-target-detach")
            self.send("-gdb-exit")
            raise Failed("gdb is no longer attached to the program")
        return self._stops.pop(0)

    def _read(self) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline()
        require(line, "gdb ended before it answered")
        record = parse_response(line.rstrip("\n"))
        if record["type"] == "console":
            self.console += record["payload"]
        elif record["type"] == "log":
            print(record["payload"], end="")
        elif record["message"] == "stopped":
            self._stops.append(record["payload"] or {})
        elif record["message"] == "thread-group-started":
            self.pid = int(record["payload"]["pid"])
        return record


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
