"""What a `launch` or `attach` request asks for."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..common.build_types import VARIABLE as BUILD_TYPE
from .protocol import Json, Refused

PYTHON = "/opt/env/bin/python"
_START = "/opt/envforge/debug/start.py"


@dataclass(frozen=True)
class Launch:
    target: list[str] = field(default_factory=list)
    """A program, or `-m` and a module."""
    args: list[str] = field(default_factory=list)
    cwd: str = "/"
    env: dict[str, str | None] = field(default_factory=dict)
    python: str = PYTHON
    launcher: list[str] = field(default_factory=list)
    rank: int = 0
    before: Json | None = None
    """A task as in tasks.json. Only `envforge dap` gives one, since VS Code runs its tasks by itself."""
    process: int | None = None
    """To attach to."""
    uses_terminal: bool = False
    follows_children: bool = False
    just_my_code: bool | None = None
    is_debugged: bool = True

    def is_python(self) -> bool:
        """Refuses what cannot be started. The `before` task may only just have built it."""
        if self.process:
            try:
                return "python" in Path(f"/proc/{self.process}/exe").readlink().name
            except OSError as error:
                cause = f"Cannot attach to process {self.process}: {error.strerror}."
                raise Refused(f"{cause} `ranks` lists the Python processes in the container.") from None
        if not Path(self.cwd).is_dir():
            raise Refused(f"The folder {self.cwd} does not exist. Correct `cwd` in the launch entry.")
        if self.target[0] == "-m":
            return True
        program = Path(self.cwd, self.target[0])
        if program.is_dir():
            return True
        try:
            with program.open("rb") as file:
                return file.read(4) != b"\x7fELF"
        except OSError as error:
            cause = f"Cannot read the program {program}: {error.strerror}."
            raise Refused(f"{cause} Correct `program` in the launch entry.") from None

    def command(self, *, is_python: bool, debugpy_port: int | None) -> list[str]:
        if not is_python:
            return [str(Path(self.cwd, self.target[0])), *self.args]
        options = []
        if self.launcher:
            options = [_START, f"--rank={self.rank}", *(f"--launcher={word}" for word in self.launcher)]
            options += [f"--debugpy={debugpy_port}", "--"] if debugpy_port else ["--"]
        elif debugpy_port:
            connect = ["--connect", f"127.0.0.1:{debugpy_port}", "--wait-for-client"]
            options = ["-Xfrozen_modules=off", "-m", "debugpy", *connect]
        return [self.python, "-u", *options, *self.target, *self.args]


def read_launch(command: str, arguments: Json, entries: dict[str, Json]) -> Launch:
    """`entries` are the spec's, as launch.json would have them."""
    if name := _value(arguments, "entry", str, ""):
        if name not in entries:
            known = "Add the entry to the spec, and use `envforge dap`."
            if entries:
                known = f"The spec has: {', '.join(entries)}."
            raise Refused(f"There is no launch entry `{name}`. {known}")
        entry = _expanded(entries[name])
        env = {**entry.get("env", {}), **_value(arguments, "env", dict, {})}
        command, arguments = entry["request"], {**entry, **arguments, "env": env}
    just_my_code = _value(arguments, "justMyCode", bool, None)
    follows_children = _value(arguments, "subProcess", bool, False)
    if command == "attach":
        process = str(arguments.get("processId", ""))
        if not re.fullmatch(r"[1-9][0-9]{0,8}", process):
            raise Refused(
                "To attach, give a `processId`. `ranks` lists the Python processes in the container."
            )
        return Launch(process=int(process), just_my_code=just_my_code, follows_children=follows_children)

    program, module = _value(arguments, "program", str, ""), _value(arguments, "module", str, "")
    if bool(program) == bool(module):
        raise Refused("A launch needs exactly one of `program`, `module` and `entry`.")
    is_debugged = not arguments.get("noDebug")
    env = {BUILD_TYPE: "debug"} if is_debugged else {}
    for key, value in _value(arguments, "env", dict, {}).items():
        env[key] = None if value is None else str(value)
    python = _words(arguments, "python") or [PYTHON]
    return Launch(
        target=["-m", module] if module else [program],
        args=_words(arguments, "args"),
        cwd=str(Path(os.environ["WORKSPACE"], _value(arguments, "cwd", str, ""))),
        env=dict(env),
        python=shutil.which(python[0]) or PYTHON,  # an editor may fill in a Python of the host's
        launcher=_words(arguments, "launcher"),
        rank=_value(arguments, "rank", int, 0),
        before=_value(arguments, "before", dict, None),
        uses_terminal=arguments.get("console") in ("integratedTerminal", "externalTerminal"),
        follows_children=follows_children,
        just_my_code=just_my_code,
        is_debugged=is_debugged,
    )


def _value(arguments: Json, key: str, kind: type, default: Any) -> Any:
    value = arguments.get(key)
    if value is None or value == []:  # Lua writes an empty table as a list
        return default
    if not isinstance(value, kind):
        wanted = {str: "a text", dict: "a mapping", bool: "true or false", int: "a number", list: "a list"}
        raise Refused(f"`{key}` in the launch entry must be {wanted[kind]}.")
    return value


def _words(arguments: Json, key: str) -> list[str]:
    value = arguments.get(key) or []
    if not isinstance(value, str):
        return [str(word) for word in _value({key: value}, key, list, [])]
    try:
        return shlex.split(value)
    except ValueError:
        raise Refused(
            f"`{key}` in the launch entry has an unclosed quote. Close it, or write a list."
        ) from None


def _expanded(value: Any) -> Any:
    """With the variables that VS Code would fill in."""
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_expanded, value))
    if not isinstance(value, str):
        return value
    pattern = r"\$\{(?:workspaceFolder|env:(\w+))\}"
    return re.sub(pattern, lambda match: os.environ.get(match[1] or "WORKSPACE", ""), value)
