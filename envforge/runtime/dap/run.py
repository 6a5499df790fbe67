"""One run of the program: its two debuggers, and which of them has stopped it."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from .breakpoints import Breakpoints
from .launch import Launch
from .peer import Peer, in_background
from .processes import MARK, kill_marked, marked, tracer_of
from .protocol import Json, Refused
from .python_debugger import PythonDebugger
from .terminal import Terminal

_GDB = "/opt/envforge/bin/gdb"
# After an error in a command, gdb would wait at its prompt, and no request would get an answer.
_QUIT_UNLESS_SERVING = "python if 'is_serving' not in globals(): gdb.execute('quit 1')"
_SECONDS_TO_LEAVE = 5
_LINES_OF_LOG = 10
# A launcher's other ranks may finish a little later than ours.
_SECONDS_FOR_OTHER_RANKS = 6
RESUMING = ("continue", "next", "stepIn", "stepOut")
T = TypeVar("T")


class Run:
    def __init__(
        self, launch: Launch, breakpoints: Breakpoints, editor: Peer, terminal: Terminal, parent: Path
    ) -> None:
        self.launch, self._breakpoints, self._editor, self._terminal = launch, breakpoints, editor, terminal
        self._folder = Path(tempfile.mkdtemp(dir=parent))
        self._python: PythonDebugger | None = None
        self._gdb, self._gdb_process = self._start_gdb()
        self._in_gdb = asyncio.Event()
        """Set while gdb has stopped the program. debugpy lives in the program, and is then stopped too."""
        self._python_stop: Json | None = None
        self._wants_python_step = False
        """If not, a step of debugpy's was overtaken by a stop in C++, and its end means nothing."""
        self._is_ending = False
        self.moving = asyncio.Lock()
        """Held until a step is answered, so that the editor never hears of its end first."""
        self.ended: asyncio.Future[int | str] = asyncio.get_running_loop().create_future()
        """The program's exit status, or what went wrong."""
        in_background(self._watch(self._gdb))

    def _start_gdb(self) -> tuple[Peer, subprocess.Popen[bytes]]:
        ours, theirs = socket.socketpair()
        serve = (
            f"python from runtime.dap.gdb_side.server import serve; serve({theirs.fileno()}); is_serving = 1"
        )
        with ours, theirs, (self._folder / "gdb.log").open("wb") as log:
            process = subprocess.Popen(
                [_GDB, "-q", "-nh", "-ex", serve, "-ex", _QUIT_UNLESS_SERVING],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd="/",
                env={**os.environ, MARK: str(self._folder)},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            return Peer("gdb", ours.makefile("rb"), ours.makefile("wb"), self._from_gdb), process

    async def start(self, client: Json) -> None:
        try:
            await self._start(client)
        except Refused:
            if self._gdb.closed.done() and not self._is_ending:
                raise Refused(self._end_message(self._gdb)) from None
            raise
        self._editor.tell("thread", reason="started", threadId=1)

    async def _start(self, client: Json) -> None:
        launch, port = self.launch, None
        if launch.before:
            await self._run_task(launch.before)
        is_python = launch.is_python()
        preparing = None
        if not launch.process:
            program = launch.command(is_python=is_python, debugpy_port=None)[0]
            preparing = in_background(self._gdb.ask("load", {"program": program}))
        if is_python and launch.is_debugged:
            self._python = PythonDebugger(
                launch, self._breakpoints, self._editor, self._folder, self._on_python_stop
            )
            in_background(self._watch(self._python.peer))
            port = await self._python.start(client)
        if preparing:
            await preparing
        for key in list(self._breakpoints.for_gdb) if launch.is_debugged else ():
            for state in (await self._gdb.ask(*self._breakpoints.for_gdb[key])).get("breakpoints", ()):
                self._editor.tell("breakpoint", reason="changed", breakpoint=state)
        if launch.process:
            # debugpy gets into the process through a gdb of its own, which has to leave first.
            await _until(lambda: not tracer_of(launch.process or 0), _SECONDS_TO_LEAVE)
            await self._gdb.ask("attach", {"process": launch.process})
            return
        request = {"cwd": launch.cwd, "env": launch.env, "terminal": self._terminal.path}
        request["command"] = launch.command(is_python=is_python, debugpy_port=port)
        await self._gdb.ask("launch", {**request, "hasInput": self._terminal.has_input})

    async def _run_task(self, task: Json) -> None:
        options, terminal = task["options"], self._terminal.descriptor
        process = await asyncio.create_subprocess_exec(
            task["command"],
            *task["args"],
            cwd=options["cwd"],
            env={**os.environ, **options["env"], MARK: str(self._folder)},
            stdin=subprocess.DEVNULL,
            stdout=terminal,
            stderr=terminal,
        )
        if status := await process.wait():
            raise Refused(
                f"The entry's `before` commands ended with status {status}. Their output has the error."
            )

    async def end(self, *, kills: bool) -> None:
        self._is_ending = True
        if not kills:
            with contextlib.suppress(Refused, TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_LEAVE):
                    await self._gdb.ask("detach")
                    if self._python:
                        await self._python.peer.ask("disconnect", {"terminateDebuggee": False})
        elif self.launch.process:
            with contextlib.suppress(OSError):
                os.kill(self.launch.process, signal.SIGKILL)
        kill_marked(str(self._folder))
        self._gdb_process.wait()
        if self._python:
            self._python.process.wait()
        self._finish("")

    def _finish(self, outcome: int | str) -> None:
        if not self.ended.done():
            self.ended.set_result(outcome)

    async def _watch(self, debugger: Peer) -> None:
        await asyncio.shield(debugger.closed)
        has_left = debugger is not self._gdb and self._python and self._python.has_left
        if not (self._is_ending or has_left):
            self._finish(self._end_message(debugger))

    def _end_message(self, debugger: Peer) -> str:
        log = (self._folder / "gdb.log").read_text(errors="replace") if debugger is self._gdb else ""
        last_lines = "".join(log.splitlines(keepends=True)[-_LINES_OF_LOG:])
        return f"{debugger.name} ended unexpectedly, so the debug session is over.\n{last_lines}"

    async def set_breakpoints(self, key: str) -> list[Json] | None:
        """None if the editor will hear of them later."""
        if not self.launch.is_debugged:
            return None
        states = None
        if self._python and self._python.is_connected and key in self._breakpoints.for_python:
            with contextlib.suppress(_StoppedInGdb):
                states = await self._unless_gdb_stops(self._python.set_breakpoints(key))
        if key in self._breakpoints.for_gdb:
            states = (await self._gdb.ask(*self._breakpoints.for_gdb[key])).get("breakpoints")
        return states

    async def examine(self, command: str, arguments: Json) -> Json:
        """Any request about the stopped program."""
        if self._in_gdb.is_set():
            return await self._gdb.ask(command, arguments)
        if not (self._python and self._python_stop):
            if command == "threads":
                return {"threads": [{"id": 1, "name": "MainThread"}]}
            raise Refused("The program is running. Pause it first.")
        # A watch that calls an op would otherwise stop in it, and be evaluated again at that stop.
        is_quiet = command in ("evaluate", "variables") and arguments.get("context") != "repl"
        if is_quiet:
            await self._gdb.ask("mute", {"by": 1})
        try:
            return await self._unless_gdb_stops(self._python.peer.ask(command, arguments))
        finally:
            if is_quiet:
                await self._gdb.ask("mute", {"by": -1})

    async def resume(self, command: str, arguments: Json) -> None:
        if self._in_gdb.is_set():
            await self._resume_gdb(command, arguments)
        elif self._python and self._python_stop:
            if command == "stepIn":
                # Both debuggers now wait for the next function, and the first to stop wins.
                thread = await self._unless_gdb_stops(self._python.native_thread(arguments["threadId"]))
                await self._gdb.ask("stopAtEntry", {"thread": thread})
            self._python_stop = None
            self._wants_python_step = command != "continue"
            with contextlib.suppress(_StoppedInGdb):
                await self._unless_gdb_stops(
                    self._python.peer.ask(command, {"threadId": arguments["threadId"]})
                )
        else:
            raise Refused("The program is running. Pause it first.")

    async def _resume_gdb(self, command: str, arguments: Json) -> None:
        python = self._python if self._python and self._python.is_connected else None
        request = {"how": command, "threadId": arguments.get("threadId")}
        request["holdFile"] = python and not self._python_stop and str(python.hold_file)
        self._wants_python_step = command == "stepIn"
        self._in_gdb.clear()
        try:
            answer = await self._gdb.ask("resume", request)
        except Refused:
            self._in_gdb.set()
            raise
        if python and answer.get("needsPythonPause"):
            in_background(python.peer.ask("pause", {"threadId": 1}))
        if self._python_stop and command == "continue":  # the console had called the op
            in_background(self._announce(self._python_stop))

    async def pause(self) -> None:
        if not (self._in_gdb.is_set() or self._python_stop):
            await self._gdb.ask("pause", {"hasPython": bool(self._python and self._python.is_connected)})

    async def _unless_gdb_stops(self, work: Awaitable[T]) -> T:
        task, stopped = asyncio.ensure_future(work), asyncio.create_task(self._in_gdb.wait())
        await asyncio.wait([task, stopped], return_when="FIRST_COMPLETED")
        stopped.cancel()
        if task.done():
            return task.result()
        in_background(_finishing(task))
        raise _StoppedInGdb("The program stopped in C++ before Python could answer.")

    async def _announce(self, stop: Json) -> None:
        async with self.moving:
            self._editor.tell("stopped", **{**stop, "allThreadsStopped": True})

    async def _on_python_stop(self, stop: Json) -> None:
        assert self._python
        if stop.get("reason") == "step" and not self._wants_python_step:
            await self._python.peer.ask("continue", {"threadId": stop["threadId"]})
            return
        has_hit = stop.pop("hitBreakpointIds", None)  # the ids are debugpy's own
        if stop.get("reason") == "breakpoint" and self._wants_python_step and not has_hit:
            stop["reason"] = "step"  # a step out of C++
        self._python_stop = stop
        in_background(self._gdb.ask("cancelStep"))
        if not self._in_gdb.is_set():
            await self._announce(stop)

    async def _from_gdb(self, message: Json) -> None:
        name, body = message["event"], message["body"]
        if name == "stopped":
            self._in_gdb.set()
            await self._announce(body)
        elif name == "returnedToPython":
            self._wants_python_step = True
            if self._python_stop:
                await self._announce(self._python_stop)
        elif name == "pausedInPython" and self._python:
            await self._python.peer.ask("pause", {"threadId": 1})
        elif name == "exited":
            self._is_ending = True
            if self.launch.launcher:
                own = {self._gdb_process.pid, self._python and self._python.process.pid}
                await _until(lambda: own.issuperset(marked(str(self._folder))), _SECONDS_FOR_OTHER_RANKS)
            self._finish(body["exitCode"])
        else:
            self._editor.tell(name, **body)


class _StoppedInGdb(Refused):
    pass


async def _finishing(task: asyncio.Future[Any]) -> None:
    await task


async def _until(condition: Callable[[], bool], seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(0.05)
