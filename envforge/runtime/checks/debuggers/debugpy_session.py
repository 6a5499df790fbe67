"""Replays a debugpy entry as the editor does, with a further session for each child process."""

from __future__ import annotations

import contextlib
import os
import re
import socket
import subprocess
import threading
from pathlib import Path
from typing import Any

from ..probe import require
from .dap_client import Adapter, Disconnected
from .session import Run, Stop, shown_variable

_CAPABILITIES = {"adapterID": "debugpy", "pathFormat": "path", "supportsRunInTerminalRequest": True}


def replay_python(entry: Any, stops: list[Stop], run: Run, python: str) -> None:
    require("debugAdapterPath" in entry, "the entry has no `debugAdapterPath`, so only the editor can run it")
    command = [entry.get("python", python), entry["debugAdapterPath"]]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    sessions = _Sessions(stops, run)
    sessions.serve(Adapter(process.stdout, process.stdin), entry)
    if entry["request"] == "launch":
        run.ended(f"with status {sessions.status}" if sessions.status else "")


class _Sessions:
    def __init__(self, stops: list[Stop], run: Run) -> None:
        self._waiting, self._run = list(stops), run
        self._files = {stop.file for stop in stops}
        self._examining = threading.Lock()
        self.status = 0

    def serve(self, adapter: Adapter, entry: Any) -> None:
        adapter.ask("initialize", linesStartAt1=True, **_CAPABILITIES)
        adapter.send(entry["request"], entry)
        breakpoints: dict[tuple[str, int], Stop] = {}
        while (message := adapter.next_message()).get("event") != "terminated":
            event, body = message.get("event"), message.get("body", {})
            if message["type"] == "response":
                adapter.body_of(message)
            elif message.get("command") == "runInTerminal":
                adapter.answer(message, {"processId": self._in_terminal(message["arguments"])})
            elif event == "initialized":
                breakpoints = self._set_breakpoints(adapter)
                adapter.ask("configurationDone")
            elif event == "debugpyAttach":
                self._run.in_background(lambda child=body: self._serve_child(child))  # type: ignore[misc]
            elif event == "stopped":
                self._on_stop(adapter, body["threadId"], breakpoints)
            elif event == "exited" and entry["request"] == "launch":
                self.status = body["exitCode"]

    def _serve_child(self, entry: Any) -> None:
        # A child may end at any moment, and its session with it.
        with contextlib.suppress(OSError, Disconnected):
            connection = socket.create_connection((entry["connect"]["host"], entry["connect"]["port"]))
            self.serve(Adapter(connection.makefile("rb"), connection.makefile("wb")), entry)

    def _in_terminal(self, request: Any) -> int:
        env = {
            name: value
            for name, value in {**os.environ, **request.get("env", {})}.items()
            if value is not None
        }
        require(Path(request["cwd"]).is_dir(), f"the entry's cwd, {request['cwd']}, does not exist")
        terminal = self._run.terminal.descriptor
        streams: Any = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        line = " ".join(map(_as_the_editor_quotes, request["args"]))
        return subprocess.Popen(["bash", "-c", f"exec {line}"], cwd=request["cwd"], env=env, **streams).pid

    def _set_breakpoints(self, adapter: Adapter) -> dict[tuple[str, int], Stop]:
        """By where debugpy put them, which for a line with no code is another line."""
        placed = {}
        for file in self._files:
            stops = [stop for stop in self._waiting if stop.file == file]
            lines = [{"line": stop.line} for stop in stops]
            answers = adapter.ask("setBreakpoints", source={"path": file}, breakpoints=lines)["breakpoints"]
            for stop, answer in zip(stops, answers, strict=True):
                require(answer["verified"], f"debugpy cannot break at {stop}: {answer.get('message')}")
                placed[os.path.realpath(file), answer["line"]] = stop
        return placed

    def _on_stop(self, adapter: Adapter, thread: int, breakpoints: dict[tuple[str, int], Stop]) -> None:
        frame = _top_frame(adapter, thread)
        with self._examining:
            stop = breakpoints.get((os.path.realpath(frame["source"]["path"]), frame["line"]))
            if stop in self._waiting and stop:
                self._waiting.remove(stop)
                self._run.reached(stop, _examined(adapter, thread, frame, stop))
        self._set_breakpoints(adapter)
        adapter.ask("continue", threadId=thread)


def _as_the_editor_quotes(word: str) -> str:
    """As VS Code's terminals.ts does for bash, which leaves `~` and tabs bare."""
    return (
        word if word in ("<", ">") else re.sub(r"""["'\\$!><#()\[\]*&^| ;{}?`]""", r"\\\g<0>", word) or '""'
    )


def _top_frame(adapter: Adapter, thread: int) -> Any:
    return adapter.ask("stackTrace", threadId=thread, levels=1)["stackFrames"][0]


def _examined(adapter: Adapter, thread: int, frame: Any, stop: Stop) -> str:
    def read(expression: str) -> str:
        return str(
            adapter.ask("evaluate", expression=expression, frameId=frame["id"], context="hover")["result"]
        )

    scope = adapter.ask("scopes", frameId=frame["id"])["scopes"][0]
    variables = adapter.ask("variables", variablesReference=scope["variablesReference"])["variables"]
    names = [
        v["name"] for v in variables if v["name"].isidentifier() and not v["value"].startswith("<module")
    ]
    moved = " (the nearest line with code)" if frame["line"] != stop.line else ""
    detail = f"stopped at {Path(stop.file).name}:{frame['line']}{moved} in {frame['name']}"
    detail += shown_variable(stop, [*names, "__name__"], lambda name: " ".join(read(name).split()))
    if stop.steps_into:
        adapter.ask("stepIn", threadId=thread)
        while adapter.next_message().get("event") != "stopped":
            pass
        reached = _top_frame(adapter, thread)["source"]["path"]
        require(
            f"/{stop.steps_into}/" in reached, f"stepping in reached {reached}, and not {stop.steps_into}"
        )
        detail += f"; stepped into {reached[reached.rindex(f'/{stop.steps_into}/') + 1 :]}"
    return detail
