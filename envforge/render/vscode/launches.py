"""A launch, as the editor's debuggers and tasks take it."""

from collections.abc import Iterable, Mapping
from typing import Any

from envforge.common import layout
from envforge.formats.variables import Value, Variable
from envforge.plan.launch.model import CURRENT_FILE, WORKSPACE, Launch
from envforge.render.native_command import before_variables, launch_variables, native_command, shell_word
from envforge.render.vscode.shared_file import CONFIGURATIONS, TASKS, Members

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
_PICKED: Entry = {"request": "attach", "processId": "${command:pickProcess}"}
# As gcc, clang and nvcc write them. The editor's `$gcc` exists only with Microsoft's C/C++ extension.
_PROBLEMS: Entry = {
    "owner": "envforge",
    "fileLocation": ["autoDetect", "${workspaceFolder}"],
    "pattern": {
        "regexp": r"^(.*?)[:(](\d+)(?::(\d+))?\)?: (?:fatal )?(warning|error)(?: #[\w-]+)?: (.*)$",
        "file": 1,
        "line": 2,
        "column": 3,
        "severity": 4,
        "message": 5,
    },
}


def launch_members(launches: Iterable[Launch]) -> Members:
    members: Members = {CONFIGURATIONS: {}, TASKS: {}}
    for launch in launches:
        entry = {"name": launch.name, **_configuration(launch)}
        if launch.before:
            label = f"envforge: before {launch.name.removeprefix('envforge: ')}"
            members[TASKS][label] = {"label": label, **task(launch), "problemMatcher": [_PROBLEMS]}
            entry["preLaunchTask"] = label
        members[CONFIGURATIONS][launch.name] = entry
    return members


def adapter_entry(launch: Launch) -> Entry:
    """For envforge's own adapter. The editor's Python extension starts it in place of debugpy's."""
    adapter = {"python": layout.PYTHON, "subProcess": True, "debugAdapterPath": layout.ADAPTER}
    if launch.kind == "attach":
        return {"type": "debugpy", **_PICKED, **adapter}
    entry: Entry = {
        "type": "debugpy",
        "request": "launch",
        "module" if launch.kind == "module" else "program": editor_text(launch.target),
        "args": list(map(editor_text, launch.args)),
        "cwd": editor_text(launch.cwd),
        "env": _variables(launch_variables(launch)),
        "console": "integratedTerminal",
        **adapter,
    }
    if launch.launcher:
        entry |= {"launcher": list(map(editor_text, launch.launcher)), "rank": launch.rank or 0}
    return entry


def editor_text(value: Value) -> str:
    return "".join(part if isinstance(part, str) else _editor_variable(part) for part in value)


def _editor_variable(variable: Variable) -> str:
    return _EDITORS_OWN.get(variable, f"${{env:{variable.name}}}")


def _configuration(launch: Launch) -> Entry:
    if launch.debugger == "mixed":
        return adapter_entry(launch)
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


def _native(launch: Launch) -> Entry:
    def spell(variable: Variable) -> str:
        # gdb starts the program through a shell, which has the entry's own values of these.
        is_the_editors = variable in _EDITORS_OWN or variable.name in launch.env
        return _editor_variable(variable) if is_the_editors else f"${variable.name}"

    program, *args = native_command(launch)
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


def _cppdbg(launch: Launch) -> Entry:
    return {"type": "cppdbg", **_native(launch), "externalConsole": False, **_GDB}


def _cuda_gdb(launch: Launch) -> Entry:
    entry = {"type": "cuda-gdb", **_native(launch), "debuggerPath": layout.CUDA_GDB}
    return entry | {"args": " ".join(entry["args"])}  # its adapter would join a list with semicolons


def _attach(debugger: str) -> Entry:
    if debugger == "python":
        return {"type": "debugpy", **_PICKED, **_DEBUGPY}
    if debugger == "cuda-gdb":
        own = {"processId": "${command:cuda.pickProcess}", "debuggerPath": layout.CUDA_GDB}
        return {"type": "cuda-gdb", **_PICKED, **own}
    # Without a pipe, the adapter asks for root's password wherever the host restricts ptrace.
    pipe = {"pipeProgram": "/bin/sh", "pipeArgs": ["-c"], "debuggerPath": layout.GDB}
    return {"type": "cppdbg", **_PICKED, "program": layout.PYTHON, "pipeTransport": pipe, **_GDB}


def task(launch: Launch) -> Entry:
    return {
        "type": "process",
        "command": "/bin/bash",
        "args": ["-e", "-o", "pipefail", "-c", "\n".join(launch.before)],
        "options": {"cwd": "${workspaceFolder}", "env": _variables(before_variables(launch))},
    }


def _variables(values: Mapping[str, Value]) -> dict[str, str]:
    return {name: editor_text(value) for name, value in values.items()}
