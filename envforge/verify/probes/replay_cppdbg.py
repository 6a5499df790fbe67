"""Replays a cppdbg launch entry against gdb, with the commands that VS Code's adapter sends, in its order.

It runs on the tools' Python, with pygdbmi copied beside it. The sequence is that of microsoft/MIEngine's
DebuggedProcess.cs, less its housekeeping.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from probe import Failed, report, require, require_equal
from pygdbmi.gdbmiparser import parse_response


class Gdb:
    def __init__(self, path: str, cwd: str) -> None:
        require(Path(cwd).is_dir(), f"the entry's cwd, {cwd}, does not exist")
        require(os.access(path, os.X_OK), f"the entry's debugger, {path}, does not exist")
        # The program prints to our own standard error, so that it cannot be taken for gdb.
        self._process = subprocess.Popen(
            [path, "--interpreter=mi", "--tty=/dev/stderr"],
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            errors="replace",
            bufsize=1,
        )
        self._token = 0
        self._stops: list[Any] = []

    def send(self, command: str, *, may_fail: bool = False) -> Any:
        assert self._process.stdin
        self._token += 1
        text = command if command.startswith("-") else f"-interpreter-exec console {_quoted(command)}"
        self._process.stdin.write(f"{self._token}{text}\n")
        record = self._read()
        while record["type"] != "result" or record["token"] != self._token:
            record = self._read()
        if record["message"] == "error" and not may_fail:
            raise Failed(f"gdb refused `{command}`: {' '.join(record['payload']['msg'].split())}")
        return record["payload"]

    def next_stop(self) -> Any:
        while not self._stops:
            self._read()
        return self._stops.pop(0)

    def _read(self) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline()
        require(line, "gdb ended before it answered")
        record = parse_response(line.rstrip("\n"))
        if record["type"] == "notify" and record["message"] == "stopped":
            self._stops.append(record["payload"])
        elif record["type"] == "log":
            print(record["payload"], end="")
        return record

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _substituted(value: Any, variables: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _substituted(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_substituted(item, variables) for item in value]
    if not isinstance(value, str):
        return value
    value = re.sub(r"\$\{env:(\w+)\}", lambda match: os.environ.get(match[1], ""), value)
    return re.sub(r"\$\{(\w+)\}", lambda match: variables.get(match[1], match[0]), value)


def _launch(gdb: Gdb, entry: Any, location: str) -> str:
    """Returns the number of the breakpoint at the location."""
    gdb.send("-gdb-set mi-async on")
    for command in entry.get("setupCommands", ()):
        gdb.send(command["text"], may_fail=command.get("ignoreFailures", False))
    gdb.send("set pagination off")
    gdb.send("set debuginfod enabled off", may_fail=True)
    gdb.send("-gdb-set auto-solib-add on")
    gdb.send(f"-gdb-set solib-search-path {Path(entry['program']).parent}:")
    gdb.send("-gdb-set stop-on-solib-events 1")
    gdb.send(f"-environment-cd {_quoted(entry['cwd'])}")
    gdb.send(f"-file-exec-and-symbols {_quoted(entry['program'])}")
    if entry.get("args"):
        # The adapter quotes only these, and escapes nothing.
        words = (f'"{word}"' if not word or re.search(r"[ \t()]", word) else word for word in entry["args"])
        gdb.send(f"-exec-arguments {' '.join(words)}")
    gdb.send("-break-insert -f main", may_fail=True)
    for variable in entry.get("environment", ()):
        gdb.send(f"set env {variable['name']} {variable['value']}")
    number: str = gdb.send(f"-break-insert -f {location}")["bkpt"]["number"]
    gdb.send("-exec-run")
    return number


def _run_to(gdb: Gdb, number: str, location: str) -> Any:
    while True:
        stop = gdb.next_stop()
        reason = stop.get("reason", "")
        if reason == "breakpoint-hit" and stop["bkptno"] == number:
            return stop["frame"]
        if reason == "solib-event":
            gdb.send("-gdb-set stop-on-solib-events 0")
        elif reason == "breakpoint-hit":
            gdb.send(f"-break-delete {stop['bkptno']}")
        else:
            how = " ".join(filter(None, [reason, stop.get("signal-name"), stop.get("exit-code")]))
            raise Failed(f"the program never stopped at {location}; gdb says: {how}")
        gdb.send("-exec-continue")


def check(expected: Any) -> str:
    require(expected["entry"], "launch.json lacks envforge's gdb entry; run `envforge render`")
    entry = _substituted(expected["entry"], expected["variables"])
    location, local = f"{expected['source']}:{expected['line']}", expected["local"]
    gdb = Gdb(entry.get("miDebuggerPath", "/usr/bin/gdb"), entry.get("cwd", "(none)"))
    try:
        frame = _run_to(gdb, _launch(gdb, entry, location), location)
        require_equal("the stop", f"{Path(frame.get('file', '?')).name}:{frame.get('line')}", location)
        require_equal(
            f"`{local['name']}`",
            gdb.send(f"-data-evaluate-expression {local['name']}")["value"],
            local["value"],
        )
    finally:
        gdb.close()
    return f"stopped at {location} in {frame['func']}(), and read {local['name']} = {local['value']}"


if __name__ == "__main__":
    report(check)
