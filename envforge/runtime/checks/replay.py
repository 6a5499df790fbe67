"""Replays launch entries as the editor would, and requires each to stop where it should."""

from __future__ import annotations

import contextlib
import functools
import os
import queue
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from .debuggers.dap_session import replay_adapter
from .debuggers.first_line import first_line_of, module_file, trapping_at
from .debuggers.gdb_session import replay_native
from .debuggers.processes import leaving_nothing
from .debuggers.session import Run, Stop
from .debuggers.why_no_stop import LOADER_LOG
from .launch_entries import prepared, substituted
from .probe import Failed, report, require

_KEEPS_ADDING = """import runpy, sys, time
add = runpy.run_path(sys.argv[1])["add"]
print("ready", flush=True)
while True:
    add([1, 2, 3], [4, 5, 6])
    time.sleep(0.1)"""
# For a debugger to say why the program did not stop.
_SECONDS_AFTER_THE_END = 20
_SECONDS_FOR_STACKS = 20


def check(expected: Any) -> str:
    deadline = time.monotonic() + expected["seconds"]
    return "; ".join(_replay(expected, replay, deadline) for replay in expected["replays"])


def _replay(expected: Any, replay: Any, deadline: float) -> str:
    python, file = expected["python"], replay.get("file", "")
    variables = {"workspaceFolder": os.environ["WORKSPACE"], "file": file}
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        stack.enter_context(leaving_nothing())
        if replay.get("attaches"):
            pid = str(_running(python, file))
            variables |= {"command:pickProcess": pid, "command:cuda.pickProcess": pid}
        entry = prepared(expected["exported"], replay["name"], variables)
        stops = [Stop(**stop) for stop in substituted(replay["stops"], variables)]
        has_debugpy = entry["type"] == "debugpy"
        for stop in (stop for stop in stops if stop.is_python):
            stop.file = module_file(stop.file, python, entry) if replay.get("is_module") else stop.file
            require(Path(stop.file).is_file(), f"{stop.file} does not exist, or git ignores it")
            # debugpy would move such a breakpoint to the last line.
            lines = len(Path(stop.file).read_bytes().splitlines())
            require(stop.line <= lines, f"there is no line {stop}: the file ends at line {lines}")
            if has_debugpy:
                stop.line = stop.line or first_line_of(stop.file)
            else:
                stack.enter_context(trapping_at(stop.file, python))
        run = Run(Path(folder), {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": f"{folder}/{LOADER_LOG}"})
        if has_debugpy:
            run.in_background(functools.partial(replay_adapter, entry, stops, run, python))
        else:
            run.in_background(functools.partial(replay_native, entry, stops, run))
        return _outcome(run, stops, deadline, has_debugpy)


def _running(python: str, script: str) -> int:
    process = subprocess.Popen([python, "-c", _KEEPS_ADDING, script], stdout=subprocess.PIPE, text=True)
    require("ready\n" in (process.stdout or ()), "the sample to attach to did not start")
    return process.pid


def _outcome(run: Run, stops: list[Stop], deadline: float, has_debugpy: bool) -> str:
    details: dict[Stop, str] = {}
    has_ended = False
    while missing := [stop for stop in stops if stop not in details]:
        try:
            event = run.events.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            if not has_ended:
                _show_stacks(run)
                raise Failed(
                    f"the time ran out before {missing[0]}; raise `timeout` if it needs longer"
                ) from None
            never = f"the program never ran {missing[0]}, in any process that debugpy followed"
            raise Failed(run.failure_before(missing[0]) if run.ending else never) from None
        if isinstance(event, Exception):
            raise event
        if event:
            details[event[0]] = event[1]
        else:
            is_gdbs = any(not (stop.is_python and has_debugpy) for stop in missing)
            has_ended, deadline = True, time.monotonic() + (_SECONDS_AFTER_THE_END if is_gdbs else 0.5)
    return "; ".join(details.values())


def _show_stacks(run: Run) -> None:
    for release in run.releases:
        release()
    subprocess.run(["timeout", str(_SECONDS_FOR_STACKS), "stacks"], stdin=subprocess.DEVNULL)


if __name__ == "__main__":
    report(check)
