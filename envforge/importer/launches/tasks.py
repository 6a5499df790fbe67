"""The task that an entry of launch.json runs first."""

import re
import shlex
from typing import Any

from envforge.common import layout
from envforge.errors import InputError, Place
from envforge.importer.findings import Findings
from envforge.importer.launches.candidate import LaunchCandidate, Unusable
from envforge.importer.launches.editor_values import EditorValues
from envforge.importer.launches.paths import HostPaths
from envforge.importer.launches.placeholders import readable
from envforge.importer.secrets import Secrets
from envforge.importer.shell.script import exports_of
from envforge.importer.shell.syntax import ACTIVATION, Budget, statements

_MAX_TASKS = 100
_HOST_PATH = re.compile(r"""(?<![^\s"'=:])/[^\s"':;]+""")


def take_task(
    label: str,
    tasks: dict[str, dict[str, Any]],
    values: EditorValues,
    found: Findings,
    candidate: LaunchCandidate,
    budget: Budget,
) -> None:
    paths = HostPaths(found.workspace)
    try:
        needed = _in_order(label, tasks, {}, (), candidate.place)
        scripts = dict.fromkeys(
            _script(task, values, found.secrets) for task in needed.values() if "command" in task
        )
    except Unusable as fault:
        candidate.log.left_out(candidate.place, f"the task `{label}`: {fault}")
        return
    for script, cwd in scripts:
        parts = statements(script, candidate.place, budget)
        if any(map(ACTIVATION.match, parts)):
            why = "the container has one environment, which is always active"
            candidate.log.left_out(candidate.place, f"the activation in the task `{label}`: {why}")
            parts = [part for part in parts if not ACTIVATION.match(part)]
            script = " && ".join(parts)
        if not all(part.startswith("export ") for part in parts):
            script = _HOST_PATH.sub(lambda path: _in_container(path[0], paths), script)
            candidate.before.append(
                script if cwd == layout.WORKSPACE else f"(cd {shlex.quote(cwd)} && {script})"
            )
        elif parts:
            candidate.env = exports_of(script, found, candidate, budget) | candidate.env
            why = "otherwise they would be lost when the task's shell exits"
            candidate.log.guessed(
                candidate.place, f"that the variables of the task `{label}` are meant for the program: {why}"
            )


def _in_order(
    label: str,
    tasks: dict[str, dict[str, Any]],
    done: dict[str, dict[str, Any]],
    via: tuple[str, ...],
    place: Place,
) -> dict[str, dict[str, Any]]:
    """Adds the task to `done`, after those that it depends on."""
    task = tasks.get(label)
    if task is None or label in via:
        raise Unusable("it depends on itself" if task else f"tasks.json has no `{label}`")
    if len(via) + len(done) >= _MAX_TASKS:
        cause = f"this entry needs more than {_MAX_TASKS} tasks"
        raise InputError(cause, "Remove its `preLaunchTask`, or join the tasks in one script.", place=place)
    task = {**task, **task["linux"]} if isinstance(task.get("linux"), dict) else task
    needs = task.get("dependsOn", [])
    for name in map(str, needs if isinstance(needs, list) else [needs]):
        if name not in done:
            _in_order(name, tasks, done, (*via, label), place)
    done[label] = task
    return done


def _script(task: dict[str, Any], values: EditorValues, secrets: Secrets) -> tuple[str, str]:
    """The command line and its folder."""
    if task.get("type", "shell") not in ("shell", "process", "cppbuild"):
        raise Unusable(f"its type, {task['type']}, belongs to an extension of the editor")
    args = task["args"] if isinstance(task.get("args"), list) else []
    words = [values.for_shell(str(arg.get("value") if isinstance(arg, dict) else arg)) for arg in args]
    is_shell = task.get("type", "shell") != "process"
    quoted = (word if is_shell and re.fullmatch(r"\S+", word) else shlex.quote(word) for word in words)
    options = task["options"] if isinstance(task.get("options"), dict) else {}
    env = options["env"] if isinstance(options.get("env"), dict) else {}
    exports = ""
    for name, value in env.items():
        text = values.for_shell(str(value))
        hidden = text if text.startswith("$") else readable(secrets.of_variable(name, text))
        exports += f'export {name}="{hidden}" && '
    command = exports + " ".join([values.for_shell(str(task["command"])), *quoted])
    cwd = values.for_shell(str(options.get("cwd", "${workspaceFolder}")))
    if "\0" in command + cwd:
        raise Unusable("one of its values is not text")
    return command, cwd


def _in_container(path: str, paths: HostPaths) -> str:
    # The image's compilers are on PATH, and not in /usr/bin.
    tool = re.fullmatch(
        r"/usr/(?:local/(?:cuda[^/]*/)?)?bin/(g\+\+|gcc|clang\+*|nvcc|cmake|make|python3?)", path
    )
    return tool[1] if tool else readable(paths.mapped(path))
