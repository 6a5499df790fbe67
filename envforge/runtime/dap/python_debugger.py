"""debugpy's adapter, as one run of the program uses it."""

from __future__ import annotations

import asyncio
import os
import re
import subprocess
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from .breakpoints import Breakpoints
from .launch import Launch
from .peer import Peer, in_background
from .processes import MARK
from .protocol import Json, Refused, response

_SECONDS_TO_START = 60
_FOR_THE_EDITOR = ("output", "debugpyAttach")
# The Python that lies between a call of an operator and its C++.
_GLUE = ("**/torch/_ops.py", "**/torch/_library/**", "**/paddle/utils/cpp_extension/extension_utils.py")


class PythonDebugger:
    def __init__(
        self,
        launch: Launch,
        breakpoints: Breakpoints,
        editor: Peer,
        folder: Path,
        on_stop: Callable[[Json], Coroutine[Any, Any, None]],
    ) -> None:
        self._launch, self._breakpoints, self._editor, self._on_stop = launch, breakpoints, editor, on_stop
        self.process = subprocess.Popen(
            [launch.python, "-I", "-m", "debugpy.adapter"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, MARK: str(folder)},
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self.peer = Peer("debugpy", self.process.stdout, self.process.stdin, self._handle)
        self._port: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._unanswered = 0
        self.is_connected = False
        self.has_left = False
        self.hold_file = folder / "hold"
        """While it exists, debugpy lacks some breakpoints, and a thread that comes back from C++ waits."""

    async def start(self, client: Json) -> int | None:
        """Returns the port that the program has to connect to; or else attaches to a running one."""
        await self.peer.ask("initialize", {**client, "adapterID": "debugpy"})
        just_my_code = self._launch.just_my_code
        if just_my_code is None:
            just_my_code = not self._breakpoints.has_one_in_a_library()
        skipped = [*_GLUE, f"{os.environ['BUILD_DIR']}/**", f"{Path(__file__).parent}/**"]
        options = {
            "justMyCode": just_my_code,
            "subProcess": self._launch.follows_children,
            "rules": [{"path": path, "include": False} for path in skipped],
        }
        if self._launch.process:
            await self.peer.ask("attach", {**options, "processId": self._launch.process})
            return None
        listen = {"listen": {"host": "127.0.0.1", "port": 0}}
        attached = in_background(self.peer.ask("attach", options | listen))
        await asyncio.wait([attached, self._port], timeout=_SECONDS_TO_START, return_when="FIRST_COMPLETED")
        if not self._port.done():
            raise Refused("debugpy did not start. Run `envforge verify --check debug:python` to see why.")
        return self._port.result()

    async def set_breakpoints(self, key: str) -> list[Json]:
        """The editor also gets events, since debugpy cannot answer while gdb has stopped the program."""
        command, arguments = self._breakpoints.for_python[key]
        wanted, states = arguments.get("breakpoints", ()), []
        self._unanswered += 1
        self.hold_file.touch()
        try:
            answers = (await self.peer.ask(command, arguments)).get("breakpoints", ())
        except Refused as error:
            answers = [{"verified": False, "message": str(error)}] * len(wanted)
        self._unanswered -= 1
        if not self._unanswered:
            self.hold_file.unlink(missing_ok=True)
        for one, answer in zip(wanted, answers, strict=False):
            state = {"id": one["id"]} | {k: answer[k] for k in ("verified", "line", "message") if k in answer}
            if "justMyCode" in state.get("message", "") and self._launch.just_my_code is None:
                state["message"] = "Restart the program to stop in the Python code of a library."
            states.append(state)
            if command == "setBreakpoints":
                self._editor.tell("breakpoint", reason="changed", breakpoint=state)
        return states

    async def native_thread(self, thread: int) -> int | None:
        """The kernel's id of a thread that debugpy has stopped."""
        frames = (await self.peer.ask("stackTrace", {"threadId": thread, "levels": 1}))["stackFrames"]
        expression = "__import__('threading').get_native_id()"
        for frame in frames:
            answer = await self.peer.ask("evaluate", {"expression": expression, "frameId": frame["id"]})
            if re.fullmatch(r"\d+", answer["result"]):
                return int(answer["result"])
        return None

    async def _handle(self, message: Json) -> None:
        name, body = message.get("event"), message.get("body") or {}
        if message["type"] == "request":  # startDebugging, for a child process
            try:
                answer = await self._editor.ask(message["command"], message.get("arguments"))
                self.peer.send(response(message, answer))
            except Refused as error:
                self.peer.send(response(message, error=str(error)))
        elif name == "debugpyWaitingForServer" and not self._port.done():
            self._port.set_result(body["port"])
        elif name == "initialized":
            self.is_connected = True
            for key in list(self._breakpoints.for_python):
                await self.set_breakpoints(key)
            await self.peer.ask("configurationDone")
        elif name == "terminated":
            self.is_connected, self.has_left = False, True
        elif name == "stopped":
            await self._on_stop(body)
        elif name in _FOR_THE_EDITOR and not _is_noise(body):
            self._editor.tell(name, **body)


def _is_noise(output: Json) -> bool:
    """debugpy reports the framework's Python that Step Into passes on its way to the op."""
    return output.get("category") == "telemetry" or output.get("output", "").startswith("Frame skipped")
