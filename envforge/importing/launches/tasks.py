"""The task that an entry of launch.json runs first."""

import re
import shlex
from typing import Any

from envforge.common import layout
from envforge.importing.launches.editor_values import EditorValues
from envforge.importing.launches.paths import HostPaths
from envforge.importing.launches.start import Start, Unusable
from envforge.importing.launches.text import readable
from envforge.importing.shell.script import exports_of
from envforge.importing.shell.syntax import ACTIVATION, statements

_HOST_PATH = re.compile(r"""(?<![^\s"'=:])/[^\s"':;]+""")


def take_task(
    label: str, tasks: list[dict[str, Any]], values: EditorValues, paths: HostPaths, start: Start
) -> None:
    try:
        scripts = _scripts(label, tasks, values, ())
    except Unusable as fault:
        start.remarks.left_out(start.place, f"the task `{label}`: {fault}")
        return
    for script, cwd in scripts:
        parts = statements(script)
        if any(map(ACTIVATION.match, parts)):
            why = "the container has one environment, which is always active"
            start.remarks.left_out(start.place, f"the activation in the task `{label}`: {why}")
            parts = [part for part in parts if not ACTIVATION.match(part)]
            script = " && ".join(parts)
        if not all(part.startswith("export ") for part in parts):
            script = _HOST_PATH.sub(lambda path: _in_container(path[0], paths), script)
            start.before.append(script if cwd == layout.WORKSPACE else f"(cd {shlex.quote(cwd)} && {script})")
        elif parts:
            start.env = exports_of(script, paths.workspace) | start.env
            why = "they would have ended with its shell"
            start.remarks.guessed(
                start.place, f"that the variables of the task `{label}` are the program's: {why}"
            )


def _scripts(
    label: str, tasks: list[dict[str, Any]], values: EditorValues, via: tuple[str, ...]
) -> list[tuple[str, str]]:
    """Each command line with its folder, those that the task depends on first."""
    task = next((task for task in tasks if task.get("label") == label), None)
    if task is None or label in via:
        raise Unusable("it depends on itself" if task else f"tasks.json has no `{label}`")
    task = {**task, **task["linux"]} if isinstance(task.get("linux"), dict) else task
    needs = task.get("dependsOn", [])
    scripts = [
        script
        for name in (needs if isinstance(needs, list) else [needs])
        for script in _scripts(str(name), tasks, values, (*via, label))
    ]
    if "command" not in task:
        return list(dict.fromkeys(scripts))
    if task.get("type", "shell") not in ("shell", "process", "cppbuild"):
        raise Unusable(f"its type, {task['type']}, belongs to an extension of the editor")
    args = task["args"] if isinstance(task.get("args"), list) else []
    words = [values.for_shell(str(arg.get("value") if isinstance(arg, dict) else arg)) for arg in args]
    is_shell = task.get("type", "shell") != "process"
    quoted = (word if is_shell and re.fullmatch(r"\S+", word) else shlex.quote(word) for word in words)
    options = task["options"] if isinstance(task.get("options"), dict) else {}
    env = options["env"] if isinstance(options.get("env"), dict) else {}
    exports = "".join(f'export {name}="{values.for_shell(str(value))}" && ' for name, value in env.items())
    command = exports + " ".join([values.for_shell(str(task["command"])), *quoted])
    cwd = values.for_shell(str(options.get("cwd", "${workspaceFolder}")))
    return list(dict.fromkeys([*scripts, (command, cwd)]))


def _in_container(path: str, paths: HostPaths) -> str:
    # The image's compilers are on PATH, and not in /usr/bin.
    tool = re.fullmatch(
        r"/usr/(?:local/(?:cuda[^/]*/)?)?bin/(g\+\+|gcc|clang\+*|nvcc|cmake|make|python3?)", path
    )
    return tool[1] if tool else readable(paths.mapped(path))
