"""Steps through the user's C++, past the framework's, and back into Python. Says why the program stops."""

from __future__ import annotations

import json
import os
import signal
from pathlib import Path
from typing import Any

import gdb

from ...debug.libraries import read_symbols_of_stack
from ...debug.ownership import is_interpreter, is_source_build, is_users_frame, is_users_library, library_of
from ...debug.stack import frames_before_python, native_frames, runs_python
from ...debug.stops import skip_library_headers, thrown_type
from ..protocol import Json, Refused
from .breakpoints import NativeBreakpoints, Tell, Throw, UsersBreakpoint
from .entry_points import EntryPoints
from .inspection import switch_to

_IN_PROGRAM = Path(__file__).parents[1] / "return_to_python.py"


class _Return(gdb.Breakpoint):
    """Stops when the program comes back to that frame."""

    def __init__(self, frame: gdb.Frame) -> None:
        super().__init__(f"*{frame.pc()}", internal=True)
        self._stack_pointer = int(frame.read_register("sp"))
        self.thread = gdb.selected_thread().global_num

    def stop(self) -> bool:
        return int(gdb.newest_frame().read_register("sp")) == self._stack_pointer


class _ReturnToPython(_Return):
    pass


class Stepper:
    def __init__(self, breakpoints: NativeBreakpoints, tell: Tell) -> None:
        self._breakpoints, self._tell = breakpoints, tell
        self._entries = EntryPoints(self._is_entering_thread)
        self._entering_thread: int | None = None
        self._returns: list[_Return] = []
        self._is_stepping = False
        self._began_in_users_code = False
        self._hold_file: str | None = None
        """None if debugpy is not in the program."""
        self._pauses_python = False
        self._exception: Json | None = None
        self.is_reporting = True
        skip_library_headers(of_frameworks=not is_source_build())
        gdb.events.stop.connect(self._on_stop)

    def stop_at_entry(self, arguments: Json) -> None:
        """Until the next stop, any function of the user's stops the thread with that kernel id."""
        self._entering_thread = arguments["thread"]
        self._entries.set_all()

    def _is_entering_thread(self) -> bool:
        if self._breakpoints.is_muted:
            return False
        # A thread with no Python does the work of another, as in a parallel loop or a backward pass.
        is_same_thread = self._entering_thread in (None, gdb.selected_thread().ptid[1])
        return is_same_thread or not any(map(runs_python, native_frames()))

    def cancel(self, _: Json) -> None:
        """debugpy has stopped the program. The user may ask for Step Into next."""
        self._entries.are_wanted = self._is_stepping = False
        # The first look at the interpreter's debug information takes more than a second.
        gdb.post_event(lambda: gdb.lookup_global_symbol("_PyRuntime"))
        gdb.post_event(self._entries.set_in_background)

    def pause(self, arguments: Json) -> None:
        if not (process := gdb.selected_inferior().pid):
            raise Refused("The program has not started yet.")
        self._pauses_python = arguments["hasPython"]
        os.kill(process, signal.SIGSTOP)

    def resume(self, arguments: Json) -> Json:
        how, self._hold_file = arguments["how"], arguments["holdFile"] or None
        switch_to(arguments["threadId"])
        top = gdb.newest_frame()
        self._is_stepping, self._began_in_users_code = how != "continue", is_users_frame(top)
        is_in_users_call = any(map(is_users_frame, frames_before_python()))
        # Python can be called only where an op has just returned, and not in the midst of its own work.
        if is_in_users_call and self._hold_file and (self._is_stepping or Path(self._hold_file).exists()):
            self._wait_for_python()
        if how == "continue":
            gdb.execute("continue &")
        elif self._hold_file and not is_in_users_call and any(map(runs_python, native_frames())):
            self._is_stepping = False
            gdb.execute("continue &")
            return {"needsPythonPause": True}
        elif how == "stepOut" or not _has_source(top):
            self._step_out()
        elif how == "stepIn" and not (self._began_in_users_code and is_users_library(library_of(top))):
            gdb.execute("step &")  # inside the framework, which has too many functions to wait for each
        else:
            if how == "stepIn":
                self.stop_at_entry({"thread": gdb.selected_thread().ptid[1]})
            gdb.execute("next &")
        return {}

    def _wait_for_python(self) -> None:
        if frame := next(filter(runs_python, native_frames()), None):
            self._returns.append(_ReturnToPython(frame))

    def _step_out(self) -> None:
        top = gdb.newest_frame()
        callers = (frame for frame in frames_before_python() if frame.level() and is_users_frame(frame))
        if caller := next(callers, None):
            if caller.pc() == top.pc():  # the function is inlined there
                gdb.execute("finish &")
                return
            self._returns.append(_Return(caller))
        gdb.execute("continue &")

    def _on_stop(self, event: Any) -> None:
        if not self.is_reporting:
            return
        hits, name = getattr(event, "breakpoints", ()), getattr(event, "stop_signal", None)
        self._exception = None
        if ids := [hit.wanted["id"] for hit in hits if isinstance(hit, UsersBreakpoint)]:
            self._report("breakpoint", hitBreakpointIds=ids)
        elif any(isinstance(hit, Throw) for hit in hits):
            self._report_exception(thrown_type(), "The program throws this C++ exception.")
        elif name == "SIGSTOP":
            self._on_pause()
        elif name:
            read_symbols_of_stack()
            self._report_exception(name, signal.strsignal(getattr(signal, name, signal.SIGTRAP)) or "")
        elif any(isinstance(hit, _ReturnToPython) for hit in hits):
            gdb.post_event(self._enter_python)
        elif any(hit.visible for hit in hits):  # set from the console
            self._report("breakpoint")
        elif not hits and not self._is_stepping:
            gdb.post_event(lambda: gdb.execute("continue &"))
        elif not hits and self._began_in_users_code and not is_users_frame(gdb.newest_frame()):
            gdb.post_event(self._step_out)
        else:
            self._report("step")

    def _on_pause(self) -> None:
        threads = sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num)
        for thread in threads:
            thread.switch()
            if any(map(is_users_frame, frames_before_python())):
                break
        else:
            threads[0].switch()
            # Where the interpreter itself is at work, debugpy can stop it, and can show more than we can.
            if self._pauses_python and is_interpreter(library_of(gdb.newest_frame())):
                gdb.post_event(lambda: gdb.execute("continue &"))
                self._tell("pausedInPython", {})
                return
        self._report("pause")

    def _enter_python(self) -> None:
        """Has debugpy stop at the next line, after it has taken any new breakpoints."""
        stops = self._is_stepping
        self._end_step()
        if stops:
            self._tell("returnedToPython", {})
        script = f"open({str(_IN_PROGRAM)!a}, 'rb').read(), {str(_IN_PROGRAM)!a}, 'exec'"
        call = f"exec(compile({script}), names) or names['arrive']({self._hold_file!a}, stops={stops})"
        try:
            with self._breakpoints.muted():
                _run_python(f"(lambda names: {call})({{}})")
        except gdb.error as error:
            self._tell("output", {"category": "console", "output": f"Cannot return to Python: {error}\n"})
            self._report("step")
        else:
            gdb.execute("continue &")

    def _end_step(self) -> None:
        self._entries.are_wanted = self._is_stepping = False
        while self._returns:
            self._returns.pop().delete()

    def _report(self, reason: str, **details: Any) -> None:
        self._entries.are_wanted = False
        gdb.post_event(self._end_step)
        self._tell("stopped", {"reason": reason, "threadId": gdb.selected_thread().global_num, **details})

    def _report_exception(self, name: str, description: str) -> None:
        self._exception = {"exceptionId": name, "description": description, "breakMode": "always"}
        self._report("exception", text=name, description=description)

    def exception_info(self, _: Json) -> Json:
        if self._exception is None:
            raise Refused("The program has not stopped at an exception.")
        return self._exception


def _has_source(frame: gdb.Frame) -> bool:
    symtab = frame.find_sal().symtab
    return symtab is not None and Path(symtab.fullname()).is_file()


def _run_python(code: str) -> None:
    """The op may have raised an exception, which has to be put aside meanwhile."""
    with gdb.with_parameter("language", "c"):
        saved = int(gdb.parse_and_eval("((long (*)(long)) PyMem_RawMalloc)(24)"))
        gdb.parse_and_eval(f"((void (*)(long, long, long)) PyErr_Fetch)({saved}, {saved + 8}, {saved + 16})")
        gdb.parse_and_eval(f"((int (*)(char *, long)) PyRun_SimpleStringFlags)({json.dumps(code)}, 0)")
        words = ", ".join(f"((long *) {saved})[{index}]" for index in range(3))
        gdb.parse_and_eval(f"((void (*)(long, long, long)) PyErr_Restore)({words})")
        gdb.parse_and_eval(f"((void (*)(long)) PyMem_RawFree)({saved})")
