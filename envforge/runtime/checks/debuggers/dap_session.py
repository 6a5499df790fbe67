"""Replays a `python` or `mixed` entry through its adapter, with a further session for each child process."""

from __future__ import annotations

import contextlib
import os
import re
import socket
import subprocess
import threading
from pathlib import Path
from typing import Any

from ..probe import Failed, require
from .dap_client import Adapter, Disconnected
from .session import Run, Stop, shown_variable
from .why_no_stop import require_unoptimised, why_no_stop

_CAPABILITIES = {"adapterID": "debugpy", "pathFormat": "path", "supportsRunInTerminalRequest": True}


def replay_adapter(entry: Any, stops: list[Stop], run: Run, python: str) -> None:
    require("debugAdapterPath" in entry, "the entry has no `debugAdapterPath`, so only the editor can run it")
    command = [entry.get("python", python), entry["debugAdapterPath"]]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    sessions = _Sessions(stops, run)
    if not all(stop.is_python for stop in stops):
        entry = {**entry, "env": {**entry.get("env", {}), **run.observers}}
    sessions.serve(Adapter(process.stdout, process.stdin), entry)
    if entry["request"] == "launch":
        run.ended(f"with status {sessions.status}" if sessions.status else "")
        for stop in (stop for stop in sessions.waiting if not stop.is_python):
            is_pending = stop not in sessions.were_placed
            raise Failed(
                why_no_stop(stop, python, sessions.process, run, is_pending=is_pending, has_forked=False)
            )


class _Sessions:
    def __init__(self, stops: list[Stop], run: Run) -> None:
        self.waiting, self._run = list(stops), run
        self._examining = threading.Lock()
        self.were_placed: set[Stop] = set()
        self.status = self.process = 0

    def serve(self, adapter: Adapter, entry: Any, *, is_child: bool = False) -> None:
        adapter.ask("initialize", linesStartAt1=True, **_CAPABILITIES)
        adapter.send(entry["request"], entry)
        breakpoints = _Breakpoints(adapter, self.were_placed, only_python=is_child)
        while (message := adapter.next_message()).get("event") != "terminated":
            event, body = message.get("event"), message.get("body", {})
            if message["type"] == "response":
                adapter.body_of(message)
            elif message.get("command") == "runInTerminal":
                adapter.answer(message, {"processId": self._in_terminal(message["arguments"])})
            elif event == "initialized":
                breakpoints.send(self.waiting)
                adapter.ask("configurationDone")
            elif event == "breakpoint":
                breakpoints.update(body["breakpoint"])
            elif event == "debugpyAttach":
                self._run.in_background(lambda child=body: self._serve_child(child))  # type: ignore[misc]
            elif event == "stopped":
                self._on_stop(adapter, body["threadId"], breakpoints)
            elif event == "output" and body.get("category") == "important":
                raise Failed(body["output"].strip())
            elif event == "process" and not is_child:
                self.process = body.get("systemProcessId", 0)
            elif event == "exited" and not is_child:
                self.status = body["exitCode"]

    def _serve_child(self, entry: Any) -> None:
        # A child may end at any moment, and its session with it.
        with contextlib.suppress(OSError, Disconnected):
            connection = socket.create_connection((entry["connect"]["host"], entry["connect"]["port"]))
            self.serve(Adapter(connection.makefile("rb"), connection.makefile("wb")), entry, is_child=True)

    def _in_terminal(self, request: Any) -> int:
        env = {
            name: value
            for name, value in {**os.environ, **request.get("env", {})}.items()
            if value is not None
        }
        cwd = request["cwd"] or os.environ["WORKSPACE"]
        require(Path(cwd).is_dir(), f"the entry's cwd, {cwd}, does not exist")
        terminal = self._run.terminal.descriptor
        streams: Any = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        line = " ".join(map(_as_the_editor_quotes, request["args"]))
        return subprocess.Popen(["bash", "-c", f"exec {line}"], cwd=cwd, env=env, **streams).pid

    def _on_stop(self, adapter: Adapter, thread: int, breakpoints: _Breakpoints) -> None:
        frame = _top_frame(adapter, thread)
        with self._examining:
            stop = breakpoints.placed.get((os.path.realpath(_file_of(frame)), frame["line"]))
            if stop in self.waiting and stop:
                self.waiting.remove(stop)
                self._run.reached(stop, _examined(adapter, thread, frame, stop))
        breakpoints.send(self.waiting)
        adapter.ask("continue", threadId=thread)


class _Breakpoints:
    """Those of one session."""

    def __init__(self, adapter: Adapter, were_placed: set[Stop], *, only_python: bool) -> None:
        self._adapter, self._were_placed, self._only_python = adapter, were_placed, only_python
        self._files: set[str] = set()
        self._by_id: dict[int, Stop] = {}
        self.placed: dict[tuple[str, int], Stop] = {}
        """By where the debugger put them, which for a line with no code is another line."""

    def send(self, stops: list[Stop]) -> None:
        self._files |= {stop.file for stop in stops if stop.is_python or not self._only_python}
        for file in self._files:
            in_file = [stop for stop in stops if stop.file == file]
            lines = [{"line": stop.line} for stop in in_file]
            answer = self._adapter.ask("setBreakpoints", source={"path": file}, breakpoints=lines)
            for stop, state in zip(in_file, answer["breakpoints"], strict=True):
                self._by_id[state.get("id")] = stop
                self.update(state)

    def update(self, state: Any) -> None:
        stop = self._by_id.get(state.get("id"))
        if stop and state.get("reason") != "pending":
            require(state["verified"], f"debugpy cannot break at {stop}: {state.get('message')}")
            self.placed[os.path.realpath(stop.file), state["line"]] = stop
            self._were_placed.add(stop)


def _as_the_editor_quotes(word: str) -> str:
    """As VS Code's terminals.ts does for bash, which leaves `~` and tabs bare."""
    return (
        word if word in ("<", ">") else re.sub(r"""["'\\$!><#()\[\]*&^| ;{}?`]""", r"\\\g<0>", word) or '""'
    )


def _top_frame(adapter: Adapter, thread: int) -> Any:
    return adapter.ask("stackTrace", threadId=thread, levels=1)["stackFrames"][0]


def _file_of(frame: Any) -> str:
    return str(frame.get("source", {}).get("path", ""))


def _step(adapter: Adapter, how: str, thread: int) -> str:
    """Returns the file in which it ends."""
    adapter.ask(how, threadId=thread)
    while (message := adapter.next_message()).get("event") != "stopped":
        require(message.get("event") != "terminated", f"the program ended during `{how}`")
    return _file_of(_top_frame(adapter, message["body"]["threadId"]))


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
    place = f"{Path(stop.file).name}:{frame['line']}"
    if moved and not stop.is_python:
        source_info = adapter.ask("evaluate", expression="-exec info source", context="repl")["result"]
        require_unoptimised(stop, place, source_info)
    detail = f"stopped at {place}{moved} in {frame['name']}{'' if stop.is_python else '()'}"
    names += ["__name__"] if stop.is_python else []
    detail += shown_variable(stop, names, lambda name: " ".join(read(name).split()))
    if stop.python_frame:
        stack = [
            Path(_file_of(one)).name for one in adapter.ask("stackTrace", threadId=thread)["stackFrames"]
        ]
        require(stop.python_frame in stack, f"at {stop}, the stack has no frame of {stop.python_frame}")
    if stop.steps_out:
        reached = Path(_step(adapter, "stepOut", thread)).name
        require(reached == stop.python_frame, f"stepping out reached {reached}, and not {stop.python_frame}")
        detail += f"; stepped out to {reached}"
    if stop.steps_into:
        reached = _step(adapter, "stepIn", thread)
        require(
            f"/{stop.steps_into}/" in reached, f"stepping in reached {reached}, and not {stop.steps_into}"
        )
        detail += f"; stepped into {reached[reached.rindex(f'/{stop.steps_into}/') + 1 :]}"
    return detail
