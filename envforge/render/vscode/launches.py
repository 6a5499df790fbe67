"""A launch, as the editor's debuggers and tasks take it."""

from collections.abc import Iterable, Mapping
from typing import Any

from envforge.common import layout
from envforge.common.hashing import digest
from envforge.formats.variables import Value, Variable
from envforge.plan.launch.model import CURRENT_FILE, MIXED_HALVES, WORKSPACE, Launch
from envforge.render.native_command import before_variables, launch_variables, native_command, shell_word
from envforge.render.vscode.shared_file import COMPOUNDS, CONFIGURATIONS, TASKS, Members

Entry = dict[str, Any]
_EDITORS_OWN = {WORKSPACE: "${workspaceFolder}", CURRENT_FILE: "${file}"}
_GDB: Entry = {
    "MIMode": "gdb",
    "miDebuggerPath": layout.GDB,
    "setupCommands": [{"text": "-enable-pretty-printing", "ignoreFailures": False}],
}
_DEBUGPY: Entry = {
    "justMyCode": False,
    "subProcess": True,
    # The locked debugpy, which suits this Python, and not the extension's own.
    "debugAdapterPath": f"{layout.LINKS}/site-packages/debugpy/adapter",
}


def launch_members(launches: Iterable[Launch]) -> Members:
    members: Members = {CONFIGURATIONS: {}, COMPOUNDS: {}, TASKS: {}}
    for launch in launches:
        if launch.debugger == "mixed":
            slot, entry = COMPOUNDS, _mixed(launch, members)
        else:
            slot, entry = CONFIGURATIONS, _configuration(launch)
        if launch.before:
            label = f"envforge: before {launch.name.removeprefix('envforge: ')}"
            members[TASKS][label] = _task(label, launch)
            entry = {**entry, "preLaunchTask": label}
        members[slot][launch.name] = {"name": launch.name, **entry}
    return members


def editor_text(value: Value) -> str:
    return "".join(part if isinstance(part, str) else _editor_variable(part) for part in value)


def _editor_variable(variable: Variable) -> str:
    return _EDITORS_OWN.get(variable, f"${{env:{variable.name}}}")


def _configuration(launch: Launch) -> Entry:
    if launch.kind == "attach":
        return _attach(launch.debugger)
    return {"python": _debugpy, "gdb": _cppdbg, "cuda-gdb": _cuda_gdb}[launch.debugger](launch)


def _debugpy(launch: Launch) -> Entry:
    key = "module" if launch.kind == "module" else "program"
    target, args = launch.target, launch.args
    if launch.launcher:
        key, target, args = "module", launch.launcher[0], (*launch.launcher[1:], *launch.python_target, *args)
    return {
        "type": "debugpy",
        "request": "launch",
        key: editor_text(target),
        "args": list(map(editor_text, args)),
        "cwd": editor_text(launch.cwd),
        "env": _variables(launch_variables(launch)),
        "python": layout.PYTHON,
        "console": "integratedTerminal",
        **_DEBUGPY,
    }


def _native(launch: Launch, debugpy_port: int | None = None) -> Entry:
    def spell(variable: Variable) -> str:
        # gdb starts the program through a shell, which has the entry's own values of these.
        is_the_editors = variable in _EDITORS_OWN or variable.name in launch.env
        return _editor_variable(variable) if is_the_editors else f"${variable.name}"

    program, *args = native_command(launch, debugpy_port)
    environment = [
        {"name": name, "value": value} for name, value in _variables(launch_variables(launch)).items()
    ]
    return {
        "request": "launch",
        "program": editor_text(program),
        "args": [shell_word(word, spell) for word in args],
        "cwd": editor_text(launch.cwd),
        "environment": environment,
    }


def _cppdbg(launch: Launch, debugpy_port: int | None = None) -> Entry:
    return {"type": "cppdbg", **_native(launch, debugpy_port), "externalConsole": False, **_GDB}


def _cuda_gdb(launch: Launch) -> Entry:
    entry = {"type": "cuda-gdb", **_native(launch), "debuggerPath": layout.CUDA_GDB}
    return entry | {"args": " ".join(entry["args"])}  # its adapter would join a list with semicolons


def _mixed(launch: Launch, members: Members) -> Entry:
    """gdb starts the program, which then connects to debugpy. Either half may start first."""
    # The editor cannot choose a port. These are below those that Linux hands out.
    port = 20000 + int(digest(launch.name), 16) % 9000
    listen = {"type": "debugpy", "request": "attach", "listen": {"host": "127.0.0.1", "port": port}}
    names = (launch.name + half for half in MIXED_HALVES)
    halves = dict(zip(names, (listen | _DEBUGPY, _cppdbg(launch, port)), strict=True))
    for name, entry in halves.items():
        members[CONFIGURATIONS][name] = {"name": name, **entry, "presentation": {"hidden": True}}
    return {"configurations": list(halves), "stopAll": True}


def _attach(debugger: str) -> Entry:
    picked = {"request": "attach", "processId": "${command:pickProcess}"}
    if debugger == "python":
        return {"type": "debugpy", **picked, **_DEBUGPY}
    if debugger == "cuda-gdb":
        own = {"processId": "${command:cuda.pickProcess}", "debuggerPath": layout.CUDA_GDB}
        return {"type": "cuda-gdb", **picked, **own}
    # Without a pipe, the adapter asks for root's password wherever the host restricts ptrace.
    pipe = {"pipeProgram": "/bin/sh", "pipeArgs": ["-c"], "debuggerPath": layout.GDB}
    return {"type": "cppdbg", **picked, "program": layout.PYTHON, "pipeTransport": pipe, **_GDB}


def _task(label: str, launch: Launch) -> Entry:
    return {
        "label": label,
        "type": "process",
        "command": "/bin/bash",
        "args": ["-e", "-o", "pipefail", "-c", "\n".join(launch.before)],
        "options": {"cwd": "${workspaceFolder}", "env": _variables(before_variables(launch))},
        "problemMatcher": ["$gcc"],
    }


def _variables(values: Mapping[str, Value]) -> dict[str, str]:
    return {name: editor_text(value) for name, value in values.items()}
