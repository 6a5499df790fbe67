"""Replays a cppdbg or cuda-gdb entry, with the commands that the editor's adapter sends, in its order.

The sequences are those of microsoft/MIEngine's DebuggedProcess.cs and NVIDIA/nsight-vscode-edition's
cudaGdbSession.ts, less their housekeeping.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from ..probe import Failed, require
from .gdb_client import Gdb, quoted
from .session import Run, Stop, shown_variable
from .why_no_stop import require_unoptimised, why_no_stop

_TRAP = "trap"
_ENDS = ("exited", "exited-normally", "exited-signalled")


def replay_native(entry: Any, stops: list[Stop], run: Run) -> None:
    if entry["request"] == "launch":
        require(
            Path(entry.get("cwd", "(none)")).is_dir(), f"the entry's cwd, {entry.get('cwd')}, does not exist"
        )
        require(Path(entry["program"]).is_file(), f"the program, {entry['program']}, does not exist")
    gdb = _start_cppdbg(entry, run) if entry["type"] == "cppdbg" else _start_cuda_gdb(entry, run)
    waiting = {_insert(gdb, stop): stop for stop in stops}
    if entry["request"] == "attach":
        gdb.send(f"-target-attach {entry['processId']}")
    else:
        for name, value in run.observers.items():
            gdb.send(f"set env {name} {value}")
        gdb.send("-exec-run")
    signal = ""
    run.releases.append(gdb.release)
    while (event := gdb.next_stop()).get("reason") not in _ENDS:
        if event.get("signal-name") == "SIGTRAP" and _TRAP in waiting:
            run.reached(waiting[_TRAP], _first_line(gdb, waiting.pop(_TRAP)))
        elif "signal-name" in event:
            signal = f" in {event['frame'].get('func', '??')}()"
        elif "bkptno" in event:
            # The event names only one of the breakpoints at an address.
            for hit in gdb.send("-break-list")["BreakpointTable"]["body"]:
                if hit.get("times", "0") != "0":
                    gdb.send(f"-break-delete {hit['number']}")
                    if stop := waiting.pop(hit["number"], None):
                        run.reached(stop, _examined(gdb, stop, event["frame"]))
        gdb.send("-gdb-set stop-on-solib-events 0")
        gdb.send("-exec-continue")
    ending = f"with status {int(event['exit-code'], 8)}" if "exit-code" in event else ""
    ending = f"by {event['signal-name']}{signal}" if "signal-name" in event else ending
    run.ended(ending)
    for number, stop in waiting.items():
        is_pending = "PENDING" in str(gdb.send(f"-break-info {number}", may_fail=True))
        facts = {"is_pending": is_pending, "has_forked": "after fork" in gdb.console}
        raise Failed(why_no_stop(stop, entry["program"], gdb.pid or 0, run, **facts))


def _start_cppdbg(entry: Any, run: Run) -> Gdb:
    if pipe := entry.get("pipeTransport"):
        gdb = Gdb([pipe["pipeProgram"], *pipe["pipeArgs"], f"{pipe['debuggerPath']} --interpreter=mi"])
    else:
        path = entry.get("miDebuggerPath", "/usr/bin/gdb")
        gdb = Gdb([path, "--interpreter=mi", f"--tty={run.terminal.path}"], entry.get("cwd"))
    gdb.send("-gdb-set mi-async on")
    for command in entry.get("setupCommands", ()):
        gdb.send(command["text"], may_fail=command.get("ignoreFailures", False))
    gdb.send("set pagination off")
    gdb.send("set debuginfod enabled off", may_fail=True)
    gdb.send("-gdb-set auto-solib-add on")
    gdb.send(f"-gdb-set solib-search-path {Path(entry['program']).parent}:")
    if entry["request"] == "launch":
        gdb.send("-gdb-set stop-on-solib-events 1")
        gdb.send(f"-environment-cd {quoted(entry['cwd'])}")
    gdb.send(f"-file-exec-and-symbols {quoted(entry['program'])}")
    if entry.get("args"):
        gdb.send(f"-exec-arguments {' '.join(map(_as_the_adapter_quotes, entry['args']))}")
    if entry["request"] == "launch":
        gdb.send("-break-insert -f main", may_fail=True)
    for variable in entry.get("environment", ()):
        gdb.send(f"set env {variable['name']} {variable['value']}")
    return gdb


def _as_the_adapter_quotes(word: str) -> str:
    """It escapes nothing."""
    return f'"{word}"' if not word or (word[0] != '"' and re.search(r"[ \t()]", word)) else word


def _start_cuda_gdb(entry: Any, run: Run) -> Gdb:
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if entry["request"] == "attach" and scope.exists():
        require(scope.read_text().strip() == "0", "Nsight attaches only where kernel.yama.ptrace_scope is 0")
    environment = {variable["name"]: variable["value"] for variable in entry.get("environment", ())}
    command = [entry["debuggerPath"], "--interpreter=mi2", f"--tty={run.terminal.path}"]
    gdb = Gdb(command, env={**os.environ, **environment})
    if entry["request"] == "launch":
        gdb.send(f"-file-exec-and-symbols {quoted(entry['program'])}")
        gdb.send(f"set cwd {entry['cwd']}")
        if args := entry.get("args"):
            gdb.send(f"-exec-arguments {args if isinstance(args, str) else ';'.join(args)}")
    return gdb


def _insert(gdb: Gdb, stop: Stop) -> str:
    """Returns the breakpoint's number. As in the editor, a file goes by its base name."""
    if stop.is_python:
        return _TRAP
    location = f"{Path(stop.file).name}:{stop.line}" if stop.line else "main"
    return str(gdb.send(f"-break-insert -f {quoted(location)}")["bkpt"]["number"])


def _first_line(gdb: Gdb, stop: Stop) -> str:
    """gdb cannot break on a line of Python, so the program traps itself there."""
    top = re.search(rf'{re.escape(Path(stop.file).name)}", line (\d+)', gdb.printed("py-bt"))
    return f"stopped at the first line of {Path(stop.file).name}" + (
        f", which py-bt shows as {top[1]}" if top else ""
    )


def _examined(gdb: Gdb, stop: Stop, frame: Any) -> str:
    require(
        "line" in frame, f"{frame.get('func')}() has no symbols: build the program with -O0 -g, unstripped"
    )
    place, moved = (
        f"{Path(frame['file']).name}:{frame['line']}",
        stop.line and int(frame["line"]) != stop.line,
    )
    if moved:
        require_unoptimised(stop, place, gdb.printed("info source"))
    detail = f"stopped at {place}{' (the next line with code)' if moved else ''} in {frame['func']}()"
    if stop.python_frame:
        stack = gdb.printed("py-bt")
        is_shown = f'{stop.python_frame}", line' in stack
        require(is_shown, f"py-bt does not show {stop.python_frame}: {stack.strip()[:200]}")
    # Arguments first, as a local below this line is not set yet.
    variables = gdb.send("-stack-list-variables 0")["variables"]
    names = [variable["name"] for variable in sorted(variables, key=lambda variable: "arg" not in variable)]
    return detail + shown_variable(stop, names, gdb.hover)
