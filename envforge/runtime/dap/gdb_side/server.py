"""Takes the adapter's requests to gdb's main thread, and starts and ends the program."""

from __future__ import annotations

import functools
import os
import shlex
import signal
import socket
from collections.abc import Callable
from typing import IO

import gdb

from ...debug.libraries import SymbolReader
from ...debug.python_objects import UNREADABLE
from ..processes import MARK, kill_marked
from ..protocol import Json, Refused, encode, event, read_message, response
from .breakpoints import NativeBreakpoints
from .inspection import Inspector
from .stepping import Stepper

_CALL_SETTINGS = ["set unwind-on-signal on", "set unwind-on-timeout on", "set direct-call-timeout 15"]
# cuda-gdb 12.9's package requires gdb 14, which cannot limit the time of a call.
if int(gdb.VERSION.partition(".")[0]) < 15:
    _CALL_SETTINGS = ["set unwindonsignal on"]
_SETTINGS = (
    "set confirm off",
    "set pagination off",
    "set width 0",
    "set print inferior-events off",
    "set print frame-arguments none",
    "set print object on",
    *_CALL_SETTINGS,
    # If gdb itself fails, the end of its output is shown, and should be its message.
    "maint set internal-error backtrace off",
    "maint set backtrace-on-fatal-signal off",
    # Only a crash stops the program. Ctrl-C in its terminal is the program's own affair.
    "handle all nostop noprint pass",
    "handle SIGSEGV SIGBUS SIGABRT SIGFPE SIGILL SIGSYS stop",
    "handle SIGINT nostop noprint pass",
    "handle SIGSTOP stop nopass",
)


class _Server:
    def __init__(self, writer: IO[bytes]) -> None:
        self._writer = writer
        self._is_attached = False
        for setting in _SETTINGS:
            gdb.execute(setting, to_string=True)
        self._symbols = SymbolReader()
        self._breakpoints = breakpoints = NativeBreakpoints(self._tell)
        inspector, stepper = Inspector(breakpoints), Stepper(breakpoints, self._tell)
        gdb.events.exited.connect(self._on_exit)
        self._handlers: dict[str, Callable[[Json], Json | None]] = {
            "load": self._load,
            "launch": self._launch,
            "attach": self._attach,
            "detach": self._detach,
            "setBreakpoints": breakpoints.set_in_file,
            "setFunctionBreakpoints": self._set_function_breakpoints,
            "setExceptionBreakpoints": breakpoints.set_exception_filters,
            "mute": breakpoints.mute,
            "resume": stepper.resume,
            "pause": stepper.pause,
            "stopAtEntry": stepper.stop_at_entry,
            "cancelStep": stepper.cancel,
            "exceptionInfo": stepper.exception_info,
            "threads": inspector.threads,
            "stackTrace": inspector.stack_trace,
            "scopes": inspector.scopes,
            "variables": inspector.variables,
            "evaluate": inspector.evaluate,
            "setVariable": inspector.set_variable,
        }
        self._stepper = stepper

    def read(self, reader: IO[bytes]) -> None:
        """Runs in a thread of its own. If the adapter is killed, nothing that it started may stay."""
        try:
            while request := read_message(reader):
                gdb.post_event(functools.partial(self._answer, request))
        finally:
            gdb.post_event(self._quit)

    def _quit(self) -> None:
        try:
            if self._is_attached:
                self._detach({})
        finally:
            kill_marked(os.environ[MARK])
            os._exit(0)

    def _answer(self, request: Json) -> None:
        try:
            if request["command"] not in self._handlers:
                raise Refused(f"`{request['command']}` is not available at a stop in C++.")
            self._send(response(request, self._handlers[request["command"]](request["arguments"])))
        except (Refused, *UNREADABLE) as error:
            self._send(response(request, error=str(error)))
        except BaseException as error:  # gdb raises KeyboardInterrupt too
            self._send(response(request, error=f"gdb failed at `{request['command']}`: {error!r}"))

    def _send(self, message: Json) -> None:
        self._writer.write(encode(message))
        self._writer.flush()

    def _tell(self, name: str, body: Json) -> None:
        self._send(event(name, body))

    def _load(self, arguments: Json) -> None:
        gdb.execute_mi("-file-exec-and-symbols", arguments["program"])

    def _launch(self, arguments: Json) -> None:
        inferior = gdb.selected_inferior()
        if not inferior.progspace.filename:
            self._load({"program": arguments["command"][0]})
        # gdb adds these of its own accord.
        own = {name: os.environ.get(name) for name in ("LINES", "COLUMNS", "ENVFORGE_BUILD_TYPE")}
        for name, value in (own | arguments["env"]).items():
            if value is None:
                inferior.unset_env(name)
            else:
                inferior.set_env(name, value)
        no_input = "" if arguments["hasInput"] else " </dev/null"
        inferior.arguments = shlex.join(arguments["command"][1:]) + no_input
        gdb.execute_mi("-inferior-tty-set", arguments["terminal"])
        os.chdir(arguments["cwd"])
        gdb.execute("run &")
        self._tell("process", {"name": arguments["command"][0], "systemProcessId": inferior.pid})

    def _attach(self, arguments: Json) -> None:
        gdb.execute("set auto-solib-add off")
        self._stepper.is_reporting = False

        def go_on() -> None:
            gdb.events.stop.disconnect(on_stop)
            self._stepper.is_reporting = True
            self._symbols.read_wanted()
            gdb.execute("continue &")

        def on_stop(_: object) -> None:
            gdb.post_event(go_on)

        # The command returns before the threads have stopped.
        gdb.events.stop.connect(on_stop)
        gdb.execute(f"attach {arguments['process']}", to_string=True)
        self._is_attached = True

    def _detach(self, _: Json) -> None:
        gdb.events.exited.disconnect(self._on_exit)
        self._is_attached = self._stepper.is_reporting = False
        gdb.execute("detach", to_string=True)

    def _set_function_breakpoints(self, arguments: Json) -> Json:
        self._breakpoints.set_on_functions(arguments)
        self._symbols.read_wanted()
        return self._breakpoints.states("functions")

    def _on_exit(self, exit: gdb.ExitedEvent) -> None:
        self._is_attached = False
        killer = gdb.convenience_variable("_exitsignal")
        status = getattr(exit, "exit_code", 128 + int(killer or signal.SIGKILL))
        self._tell("exited", {"exitCode": status})


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    connection = socket.socket(fileno=descriptor)
    server = _Server(connection.makefile("wb"))
    gdb.Thread(target=server.read, args=(connection.makefile("rb"),), daemon=True).start()
