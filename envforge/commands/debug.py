"""`debug`: a launch entry under the terminal's gdb."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envforge.commands.project import ResolvedProject, require_single
from envforge.commands.run import run_command
from envforge.common import layout
from envforge.common.progress import Progress
from envforge.common.text import join_words, suggest
from envforge.engine.base import Engine, Runner
from envforge.engine.errors import EngineRefused
from envforge.engine.service import COMPOSE_LABEL
from envforge.errors import InputError
from envforge.formats.variables import Value
from envforge.host.machine import ready_engine
from envforge.plan.launch import cmake_tasks
from envforge.plan.launch.model import WORKSPACE, Launch
from envforge.plan.model import Plan
from envforge.render.native_command import before_variables, native_command, shell_word
from envforge.spec.project import Project

_SECONDS = 60


class _Process(NamedTuple):
    container: str
    pid: str
    rank: str
    command: str


def debug_entry(resolved: ResolvedProject, name: str, pid: int | None, progress: Progress) -> int:
    """Returns gdb's exit status."""
    plans = resolved.for_engine(ready_engine()) if len(resolved.chosen) > 1 else resolved.chosen
    plan = require_single(plans)
    launch = _find_launch(plan, name)
    if launch.kind == "attach":
        return _attach(plan.project, launch, pid, ready_engine())
    if pid is not None:
        raise InputError(f"`{name}` starts its own process", "Remove --pid, or name an entry with `attach`.")
    return run_command(resolved, ["bash", "-ec", gdb_script(launch)], progress)


def _find_launch(plan: Plan, name: str) -> Launch:
    """An entry of the spec's, or else one for the file of that name."""
    if found := next((launch for launch in plan.launches if launch.name == name), None):
        return found
    workspace, file = plan.project.workspace, Path(name).absolute()
    if file.is_file() and (file := file.parent.resolve() / file.name).is_relative_to(workspace):
        launch = Launch(name, "gdb", "compiled", (WORKSPACE, f"/{file.relative_to(workspace).as_posix()}"))
        if file.suffix in cmake_tasks.SOURCE_SUFFIXES:
            return cmake_tasks.from_one_file(launch)
        return replace(launch, kind="script") if file.suffix == ".py" else launch
    names = [launch.name for launch in plan.launches]
    advice = suggest(name, names) if names else "Add one under `launch`."
    raise InputError(f"there is no launch entry `{name}`", advice, "A file in the workspace will do too.")


def gdb_script(launch: Launch) -> str:
    """For bash. With `break_at` it runs to there; without, it leaves the user to set breakpoints first."""
    lines = []
    if launch.before:
        commands = _word(("\n".join(launch.before),))
        variables = " ".join(_assignments(before_variables(launch)))
        lines.append(f'(cd "$WORKSPACE"; env {variables} bash -e -o pipefail -c {commands})')
    native = [place for place in launch.break_at if not place.is_python]
    steps: list[Value] = [("set breakpoint pending on",)]
    steps += [(f"set environment {name}=", *value) for name, value in launch.env.items()]
    steps += [(f"break '{str(place.file[-1]).rpartition('/')[2]}':{place.line}",) for place in native]
    steps += [("run",)] if native else [("echo Set your breakpoints, then type `run`.\\n",)]
    options = " ".join(f"-ex {_word(step)}" for step in steps)
    command = " ".join(map(_word, native_command(launch)))
    return "\n".join(
        [*lines, f"cd {_word(launch.cwd)}", f"exec {_debugger(launch)} -q {options} --args {command}"]
    )


def _attach(project: Project, launch: Launch, pid: int | None, engine: Engine) -> int:
    """Attaches in the container that the editor or `envforge run` has started."""
    runner = engine.runner
    running = runner.containers(f"{COMPOSE_LABEL}.project={project.instance}", include_stopped=False)
    containers = [container.id[:12] for container in running]
    if not containers:
        remedy = "Start the program with `envforge run`, or in the editor's container."
        raise InputError("no container of this spec is running", remedy)
    processes = [
        _Process(container, *line.split(None, 2))
        for container in containers
        for line in _output_of(["ranks"], container, runner).splitlines()[1:]
    ]
    if pid is None:
        fitting = [process for process in processes if process.rank == str(launch.rank or 0)]
        if not fitting and launch.rank is None:
            fitting = processes
        candidates = [(process.container, process.pid) for process in fitting]
    else:
        candidates = [(one, str(pid)) for one in containers if _output_of(["ps", str(pid)], one, runner)]
    if len(candidates) != 1:
        found = [f"PID {process.pid}, rank {process.rank}: {process.command}" for process in processes]
        cause = f"{'several processes fit' if candidates else 'no process fits'} in {join_words(containers)}"
        raise InputError(cause, *found, "Choose one with --pid, or stop the other containers.")
    container, chosen = candidates[0]
    return runner.execute_in_terminal(container, [_debugger(launch), "-q", "-p", chosen])


def _output_of(command: list[str], container: str, runner: Runner) -> str:
    """Empty if the command fails, as it does in another service of the project."""
    with contextlib.suppress(EngineRefused):  # the container has just stopped
        result = runner.execute(container, ["/bin/sh", "-c", '"$@" 2>/dev/null', "sh", *command], _SECONDS)
        if result.status == 0:
            return result.output
    return ""


def _debugger(launch: Launch) -> str:
    return layout.CUDA_GDB if launch.debugger == "cuda-gdb" else layout.GDB


def _assignments(variables: dict[str, Value]) -> list[str]:
    return [_word((f"{name}=", *value)) for name, value in variables.items()]


def _word(value: Value) -> str:
    return shell_word(value, lambda variable: f"${variable.name}")
