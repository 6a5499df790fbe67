"""VS Code's launch.json. What a debugger would ignore in it is taken as it was meant."""

import posixpath
import re
import shlex
from functools import cache
from pathlib import Path
from typing import Any

from envforge.common import layout
from envforge.common.files import display_path, read_text
from envforge.common.text import join_words, pasted_text_advice
from envforge.errors import InputError, Place
from envforge.formats import jsonc
from envforge.importer.findings import Findings
from envforge.importer.launches.candidate import (
    MAX_CANDIDATES,
    LaunchCandidate,
    Unusable,
    require_few_candidates,
)
from envforge.importer.launches.command_line import read_command_line
from envforge.importer.launches.editor_values import EditorValues
from envforge.importer.launches.paths import absolute
from envforge.importer.launches.placeholders import readable, variable
from envforge.importer.launches.tasks import take_task
from envforge.importer.secrets import Secrets, variable_name
from envforge.importer.shell.syntax import Budget
from envforge.render.vscode.shared_file import FOLDER

_DEBUGGERS = {"python": "python", "debugpy": "python", "cppdbg": "gdb", "lldb": "gdb", "cuda-gdb": "cuda-gdb"}
_INTERPRETER_KEYS = ("python", "pythonPath")
_READ = ("name", "type", "request", "program", "module", "args", "cwd", "env", "environment", "preLaunchTask")
# envforge writes its own for these, or they mean nothing in the container.
_REPLACED = (
    *_INTERPRETER_KEYS, "pythonArgs", "console", "externalConsole", "justMyCode", "subProcess", "MIMode",
    "miDebuggerPath", "debuggerPath", "processId", "linux", "osx", "windows", "internalConsoleOptions",
)  # fmt: skip
# An earlier release wrote a `mixed` entry as a compound of these.
_MIXED_HALVES = (" (Python half)", " (gdb half)")
_USUAL_SETUP = re.compile(r"enable-pretty-printing|breakpoint pending|disassembly-flavor")


def read_launch_json(path: Path, found: Findings) -> None:
    text, name = read_text(path), display_path(path)
    try:
        root = jsonc.parse(text, name)
    except InputError as fault:
        line = text.split("\n")[fault.place.line - 1] if fault.place else ""
        raise InputError(
            fault.cause, *(pasted_text_advice(line) or fault.advice), place=fault.place
        ) from None
    sections = root.content if root and isinstance(root.content, dict) else {}
    if "launch" in sections and isinstance(sections["launch"].content, dict):  # in a .code-workspace
        sections = sections["launch"].content
    if "configurations" not in sections or not isinstance(sections["configurations"].content, list):
        raise InputError("this is not a launch.json", "Add a `configurations` list.", place=Place(name))
    project = path.parent.parent if path.parent.name == FOLDER else path.parent
    folder = posixpath.normpath(f"{layout.WORKSPACE}/{found.relative(project.resolve()) or '.'}")
    inputs = _objects(sections["inputs"].data()) if "inputs" in sections else []
    defaults = {str(one.get("id")): _default(one, found.secrets) for one in inputs if "default" in one}
    if len(sections["configurations"].content) > MAX_CANDIDATES:
        cause = f"there are more than {MAX_CANDIDATES} launch entries to import"
        raise InputError(cause, "Import a file with fewer entries.", place=Place(name))
    tasks, budget = cache(lambda: _tasks(path)), Budget()
    # Rendering merges into this file, where the user's own entry keeps its name.
    suffix = " (container)" if found.relative(path) == f"{FOLDER}/launch.json" else ""
    for member in sections["configurations"].content:
        entry, place = member.data(), jsonc.place_of(member.start, text, name)
        if not isinstance(entry, dict):
            raise InputError("an entry must be an object", "Write it in braces, or remove it.", place=place)
        if _is_envforges(entry):
            continue
        entry |= entry["linux"] if isinstance(entry.get("linux"), dict) else {}
        title = str(entry.get("name") or "unnamed")
        candidate = LaunchCandidate(title + suffix, place)
        values = EditorValues(folder, project.resolve().name, defaults, place)
        try:
            _read_entry(entry, values, candidate)
        except Unusable as why:
            found.log.left_out(place, f"`{title}`: {why}")
            continue
        if "preLaunchTask" in entry and not candidate.attach:
            take_task(str(entry["preLaunchTask"]), tasks(), values, found, candidate, budget)
        found.candidates.append(candidate)
        require_few_candidates(found.candidates)
    for compound in (
        _objects(sections["compounds"].data())[:MAX_CANDIDATES] if "compounds" in sections else ()
    ):
        if not any(half in str(compound.get("configurations")) for half in _MIXED_HALVES):
            place = jsonc.place_of(sections["compounds"].start, text, name)
            remedy = "for Python and gdb in one run, write `debugger: mixed` in the Python entry"
            found.log.left_out(place, f"the compound `{compound.get('name')}`; {remedy}")


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _default(question: dict[str, Any], secrets: Secrets) -> str:
    """Of an input that the editor would ask for."""
    name, value = variable_name(str(question.get("id"))), str(question["default"]).replace("\0", "")
    return secrets.keep(name, value) if question.get("password") else secrets.of_variable(name, value)


def _tasks(launch_json: Path) -> dict[str, dict[str, Any]]:
    """By their labels. Of two with one label, the first counts."""
    path = launch_json.with_name("tasks.json")
    root = jsonc.parse(read_text(path), display_path(path)) if path.exists() else None
    tasks = _objects(root.data().get("tasks")) if root and isinstance(root.content, dict) else []
    return {str(task.get("label")): task for task in reversed(tasks)}


def _is_envforges(entry: dict[str, Any]) -> bool:
    tools = (entry.get(key) for key in ("debugAdapterPath", "miDebuggerPath", "debuggerPath"))
    return any(str(tool).startswith((layout.LINKS, layout.TOOLS_BIN, layout.ADAPTER)) for tool in tools)


def _read_entry(entry: dict[str, Any], values: EditorValues, candidate: LaunchCandidate) -> None:
    kind, place, log = str(entry.get("type")).strip().lower(), candidate.place, candidate.log
    if kind not in _DEBUGGERS:
        remedy = "; for Python and gdb in one run, write `debugger: mixed`" if kind == "pythoncpp" else ""
        raise Unusable(f"envforge has no debugger of the type `{kind}`{remedy}")
    candidate.debugger = _DEBUGGERS[kind]
    if kind == "lldb":
        log.guessed(place, "gdb in place of lldb")
    if str(entry.get("request")).lower() == "attach":
        candidate.attach = True
    else:
        _read_start(entry, values, candidate)
    unread = [key for key, value in entry.items() if key not in (*_READ, *_REPLACED) and value]
    if all(_USUAL_SETUP.search(str(command)) for command in _objects(entry.get("setupCommands"))):
        unread = [key for key in unread if key != "setupCommands"]
    if unread:
        log.left_out(place, f"{join_words(f'`{key}`' for key in unread)}: a launch entry has no such key")
    if values.corrected:
        corrected = join_words(dict.fromkeys(values.corrected))
        log.guessed(
            place, f"that {corrected} should be expanded, although the editor does not expand such text"
        )
    if values.defaults_taken:
        log.guessed(place, f"the default for {join_words(dict.fromkeys(values.defaults_taken))}")


def _read_start(entry: dict[str, Any], values: EditorValues, candidate: LaunchCandidate) -> None:
    cwd = values.path(entry.get("cwd") or ".").replace(variable("PWD"), values.folder)
    candidate.cwd = absolute(cwd, values.folder)
    if entry.get("module"):
        target = ["-m", values.text(entry["module"])]
    elif entry.get("program"):
        target = [values.path(entry["program"]).replace(variable("PWD"), candidate.cwd)]
    else:
        raise Unusable("it has no `program` or `module`")
    pairs = [(pair.get("name"), pair.get("value")) for pair in _objects(entry.get("environment"))]
    for key in ("environment", "env"):
        pairs += entry[key].items() if isinstance(entry.get(key), dict) else ()
    candidate.env = {str(name): values.text(value) for name, value in pairs if value is not None}
    ignored = "environment" if candidate.debugger == "python" else "env"
    if entry.get(ignored) and entry.get("type") != "lldb":
        candidate.log.guessed(
            candidate.place, f"that `{ignored}` should be set, though this debugger ignores it"
        )
    if candidate.debugger == "python":
        target = ["python", *_words(entry.get("pythonArgs"), values), *target]
    for key in entry.keys() & set(_INTERPRETER_KEYS):
        candidate.log.took(candidate.place, f"the container's Python in place of {entry[key]}")
    read_command_line([*target, *_words(entry.get("args"), values)], candidate)
    if candidate.program and candidate.program.endswith(".sh"):
        raise Unusable(f"a debugger cannot start a shell script; import {readable(candidate.program)} itself")


def _words(value: Any, values: EditorValues) -> list[str]:
    try:
        words = value if isinstance(value, list) else shlex.split(str(value or ""))
    except ValueError:
        raise Unusable("its arguments have an unclosed quote") from None
    return [re.sub(r"^~(?=/|$)", variable("HOME"), values.text(word)) for word in words]
