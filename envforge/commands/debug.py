"""`debug`: a launch entry, a file or a command under the terminal's gdb."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from envforge.commands.dev_container import exec_command, find_container
from envforge.commands.invocation import Invocation
from envforge.commands.project import ResolvedProject, require_single
from envforge.commands.run import run_command
from envforge.common import layout
from envforge.common.progress import Progress
from envforge.common.text import join_words, suggest
from envforge.engine.base import Engine, Runner
from envforge.engine.errors import EngineRefused
from envforge.engine.model import COMPOSE_LABEL
from envforge.errors import InputError
from envforge.host.machine import ready_engine
from envforge.plan.launch import cmake_tasks
from envforge.plan.launch.model import WORKSPACE, Launch
from envforge.plan.model import Plan
from envforge.render.gdb_script import debugger_of, gdb_script
from envforge.spec.project import Project

_SECONDS = 60


class _Process(NamedTuple):
    container: str
    pid: str
    rank: str
    command: str


@dataclass(frozen=True)
class DebugRequest:
    name: str | None
    """Of a launch entry or a file."""
    args: Sequence[str]
    """Further arguments for that; or without a name, the whole command."""
    breakpoints: Sequence[str]
    core: Path | None
    asan: bool
    pid: int | None


def debug_entry(resolved: ResolvedProject, request: DebugRequest, progress: Progress) -> int:
    """Returns gdb's exit status."""
    plans = resolved.for_engine(ready_engine()) if len(resolved.chosen) > 1 else resolved.chosen
    plan = require_single(plans)
    project, launch = plan.project, _launch_for(plan, request)
    breakpoints = [_gdb_location(place, project) for place in request.breakpoints]
    if launch.kind == "attach":
        if request.args or request.core or request.asan:
            remedy = "Remove the arguments, --core and --asan."
            raise InputError(f"`{launch.name}` attaches to a process that is already running", remedy)
        return _attach(project, launch, breakpoints, request.pid, ready_engine())
    if request.pid is not None:
        remedy = "Remove --pid, or name an entry with `attach`."
        raise InputError(f"`{launch.name}` starts its own process", remedy)
    core = _core_file(request, project)
    command = ["bash", "-ec", gdb_script(launch, breakpoints, asan=request.asan, core=core)]
    container = find_container(project, ready_engine())
    if container and not container.is_stopped:
        return exec_command(resolved, command, progress)
    return run_command(resolved, command, progress)


def _launch_for(plan: Plan, request: DebugRequest) -> Launch:
    words = tuple((word,) for word in request.args)
    if request.name is not None:
        launch = _find_launch(plan, request.name)
        return replace(launch, args=(*launch.args, *words))
    if not (words or request.core):
        remedy = "Name a launch entry or a file, or write a command after `--`."
        raise InputError("there is nothing to debug", remedy)
    program, *args = words or [(layout.PYTHON,)]
    workdir = Invocation(plan.project.path, None, ()).workdir
    return Launch(str(program[0]), "gdb", "compiled", program, tuple(args), cwd=(workdir,))


def _in_container(file: Path, project: Project) -> str | None:
    """None unless it is a file of the workspace."""
    path = file.absolute().parent.resolve() / file.name
    if path.is_file() and path.is_relative_to(project.workspace):
        return f"{layout.WORKSPACE}/{path.relative_to(project.workspace).as_posix()}"
    return None


def _gdb_location(place: str, project: Project) -> str:
    match = re.fullmatch(r"([^'\n]+):([1-9]\d{0,6})", place)
    if not match:
        raise InputError(f"`{place}` is not a place to stop", "Write FILE:LINE, as in --break op.cpp:5.")
    if match[1].endswith(".py"):
        remedy = (
            "Name a line of C++ or CUDA. For Python, use a launch entry in the editor, or `breakpoint()`."
        )
        raise InputError(f"gdb cannot stop at `{place}`, which is a line of Python", remedy)
    # gdb finds any other file by the end of its path.
    return f"'{_in_container(Path(match[1]), project) or match[1]}':{match[2]}"


def _core_file(request: DebugRequest, project: Project) -> str | None:
    if request.core is None:
        return None
    if request.breakpoints:
        raise InputError("a core file does not run, so it reaches no breakpoint", "Remove --break or --core.")
    if core := _in_container(request.core, project):
        return core
    remedy = "Move the core file into the workspace, where the container can read it."
    raise InputError(f"{request.core} is not a file in the workspace", remedy)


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
    advice = suggest(name, names) if names else "Add an entry under `launch` in the spec."
    raise InputError(
        f"there is no launch entry `{name}`", advice, "You can also name a file in the workspace."
    )


def _attach(project: Project, launch: Launch, breakpoints: list[str], pid: int | None, engine: Engine) -> int:
    """Attaches in the container that the editor or `envforge run` has started."""
    runner = engine.runner
    running = runner.containers(f"{COMPOSE_LABEL}.project={project.instance}", include_stopped=False)
    containers = [container.id[:12] for container in running]
    if not containers:
        remedy = "Start the program with `envforge exec` or `envforge run`, or in the editor's container."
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
        cause = (
            f"{'several processes match' if candidates else 'no process matches'} in {join_words(containers)}"
        )
        raise InputError(cause, *found, "Choose a process with --pid, or stop the other containers.")
    container, chosen = candidates[0]
    steps = [f"--eval-command=break {place}" for place in breakpoints]
    if steps:
        steps.append("--eval-command=continue")
    return runner.execute_in_terminal(container, [debugger_of(launch), "-q", "-p", chosen, *steps])


def _output_of(command: list[str], container: str, runner: Runner) -> str:
    """Empty if the command fails, as it does in another service of the project."""
    with contextlib.suppress(EngineRefused):  # the container has just stopped
        result = runner.execute(container, ["/bin/sh", "-c", '"$@" 2>/dev/null', "sh", *command], _SECONDS)
        if result.status == 0:
            return result.output
    return ""
