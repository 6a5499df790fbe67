"""Usage: dap.server [OPTIONS]

Serves one editor on standard input and output. In OPTIONS, `envforge dap` describes the host as JSON.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import os
import signal
import sys
import tempfile
import traceback
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from .breakpoints import NATIVE_FILTERS, PYTHON_FILTERS, Breakpoints
from .launch import Launch, read_launch
from .paths import Paths
from .peer import Peer, in_background
from .protocol import Json, Refused, response
from .run import RESUMING, Run
from .terminal import Terminal

_SUPPORTED = (
    "ConfigurationDoneRequest", "ConditionalBreakpoints", "HitConditionalBreakpoints", "LogPoints",
    "FunctionBreakpoints", "EvaluateForHovers", "SetVariable", "ExceptionInfoRequest", "RestartRequest",
    "TerminateRequest",
)  # fmt: skip
_CAPABILITIES = {
    **{f"supports{name}": True for name in _SUPPORTED},
    "supportTerminateDebuggee": True,
    "exceptionBreakpointFilters": [*PYTHON_FILTERS, *NATIVE_FILTERS],
}
_SETTING_BREAKPOINTS = ("setBreakpoints", "setFunctionBreakpoints", "setExceptionBreakpoints")
_EXAMINING = (
    "threads",
    "stackTrace",
    "scopes",
    "variables",
    "evaluate",
    "setVariable",
    "exceptionInfo",
    "source",
)


@dataclass(frozen=True)
class Host:
    """What an editor outside the container needs."""

    folders: list[tuple[str, str]] = field(default_factory=list)
    entries: dict[str, Json] = field(default_factory=dict)
    exec_command: list[str] = field(default_factory=list)


class Server:
    def __init__(self, reader: IO[bytes], writer: IO[bytes], host: Host, folder: Path) -> None:
        self._host, self._folder = host, folder
        self._editor = Peer("The editor", reader, writer, self._handle)
        self._paths, self._breakpoints = Paths(host.folders), Breakpoints()
        self._terminal: Terminal | None = None
        self._client: Json = {}
        self._launch: Launch | None = None
        self._run: Run | None = None
        self._configured, self._leaving = asyncio.Event(), asyncio.Event()
        self._answering: set[asyncio.Task[object]] = set()

    async def serve(self) -> int:
        """Returns the exit status."""
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._leaving.set)
        self._editor.closed.add_done_callback(lambda _: self._leaving.set())
        await self._leaving.wait()
        await self._end_run()
        self._configured.set()
        if self._answering:
            await asyncio.wait(self._answering, timeout=1)
        if self._editor.closed.done() and (fault := self._editor.closed.result()):
            text = f"The debug session ends, because the editor's message is malformed: {fault}."
            print(text, file=sys.stderr)
            self._say(text)
            self._editor.tell("terminated")
            return 2
        return 0

    async def _handle(self, request: Json) -> None:
        if request["type"] != "request":
            return
        task, command = asyncio.current_task(), request["command"]
        assert task
        self._answering.add(task)
        async with self._run.moving if self._run and command in RESUMING else contextlib.nullcontext():
            try:
                body = await self._answer(command, request.get("arguments") or {})
                self._editor.send(response(request, self._paths.to_editor(body)))
            except Refused as error:
                self._editor.send(response(request, error=str(error)))
            except Exception as error:
                traceback.print_exc()
                self._editor.send(response(request, error=f"The request `{command}` is not valid: {error!r}"))
        self._answering.discard(task)
        if command == "initialize":
            self._editor.tell("initialized")

    async def _answer(self, command: str, arguments: Json) -> Json | None:
        if command == "initialize":
            self._client = {**arguments, "pathFormat": "path", "linesStartAt1": True}
            return _CAPABILITIES
        if command in _SETTING_BREAKPOINTS:
            return await self._set_breakpoints(command, arguments)
        if command == "source" and (content := self._paths.content(arguments)) is not None:
            return {"content": content}
        if command == "threads" and not self._run:
            return {"threads": []}
        if command in _EXAMINING:
            return await self._current_run().examine(command, arguments)
        if command in RESUMING:
            await self._current_run().resume(command, arguments)
            return {"allThreadsContinued": True} if command == "continue" else None
        await self._control(command, arguments)
        return None

    async def _control(self, command: str, arguments: Json) -> None:
        if command in ("launch", "attach"):
            if self._launch:
                raise Refused("This session has a program already. Use `restart`, or start another session.")
            self._launch = self._read_launch(command, arguments)
            await self._configured.wait()
            await self._start(self._launch)
        elif command == "configurationDone":
            self._configured.set()
        elif command == "restart" and self._launch:
            await self._end_run()
            if newer := arguments.get("arguments"):
                self._launch = self._read_launch("attach" if self._launch.process else "launch", newer)
            self._editor.tell("continued", threadId=1, allThreadsContinued=True)
            await self._start(self._launch)
        elif command == "pause":
            await self._current_run().pause()
        elif command == "terminate":
            await self._end_run(kills=True)
            self._editor.tell("terminated")
        elif command == "disconnect":
            await self._end_run(kills=bool(arguments.get("terminateDebuggee")))
            self._leaving.set()
        else:
            raise Refused(f"envforge's debugger does not support `{command}` here.")

    def _read_launch(self, command: str, arguments: Json) -> Launch:
        launch = read_launch(command, self._paths.to_container(arguments), self._host.entries)
        if arguments.get("stopOnEntry"):
            self._say("`stopOnEntry` is not supported. Set a breakpoint on the first line.")
        # An editor on the host cannot reach the port of a child's session.
        return replace(launch, follows_children=False) if self._host.folders else launch

    async def _set_breakpoints(self, command: str, arguments: Json) -> Json:
        if source := arguments.get("source"):
            self._paths.note_spelling(source.get("path") or "")
            arguments = {**arguments, "source": self._paths.to_container(source)}
        key = self._breakpoints.record(command, arguments)
        states = await self._run.set_breakpoints(key) if self._run else None
        if command == "setExceptionBreakpoints":
            return {}
        return {"breakpoints": self._breakpoints.pending(key) if states is None else states}

    async def _start(self, launch: Launch) -> None:
        try:
            terminal = self._terminal or await self._open_terminal(launch)
            if self._leaving.is_set():
                raise Refused("The session ended before the program started.")
            self._run = run = Run(launch, self._breakpoints, self._editor, terminal, self._folder)
            in_background(self._report_end(run))
            await run.start(self._client)
        except Refused:
            if self._launch is launch and not self._leaving.is_set():
                await self._end_run()
                self._editor.tell("terminated")
            raise

    async def _open_terminal(self, launch: Launch) -> Terminal:
        self._terminal = terminal = Terminal(self._editor)
        if launch.uses_terminal and self._client.get("supportsRunInTerminalRequest"):
            await terminal.show_in_editor(self._host.exec_command, self._folder)
        else:
            terminal.show_in_console()
        return terminal

    async def _report_end(self, run: Run) -> None:
        outcome = await asyncio.shield(run.ended)
        if run is not self._run:  # the editor asked for the end
            return
        await self._end_run()
        if isinstance(outcome, int):
            self._editor.tell("exited", exitCode=outcome)
        else:
            self._say(outcome.strip())
        self._editor.tell("terminated")

    async def _end_run(self, *, kills: bool = False) -> None:
        """A process that was attached to goes on, unless `kills` is true."""
        run, self._run = self._run, None
        if run:
            await run.end(kills=kills or not run.launch.process)
        if self._terminal:
            self._terminal.flush()

    def _current_run(self) -> Run:
        if self._run is None:
            raise Refused("No program is running.")
        return self._run

    def _say(self, text: str) -> None:
        self._editor.tell("output", category="important", output=f"{text}\n")


async def main(host: Host) -> int:
    with tempfile.TemporaryDirectory(prefix="envforge-dap-") as folder:
        return await Server(sys.stdin.buffer, sys.stdout.buffer, host, Path(folder)).serve()


if __name__ == "__main__":
    # An ordinary exit would wait for the thread that reads standard input.
    os._exit(asyncio.run(main(Host(**json.loads(sys.argv[1]) if sys.argv[1:] else {}))))
