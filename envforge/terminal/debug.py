"""A launch entry under the terminal's gdb."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from envforge.common import layout
from envforge.common.words import listed, suggest
from envforge.errors import InputError
from envforge.host.engine import docker_cli
from envforge.plan.launch import programs
from envforge.plan.launch.model import WORKSPACE, Launch, Value
from envforge.plan.model import Plan
from envforge.render.native_command import before_variables, native_command, shell_word
from envforge.spec.project import Project


def find_launch(plan: Plan, name: str) -> Launch:
    """An entry of the spec's, or else one for the file of that name."""
    if found := next((launch for launch in plan.launches if launch.name == name), None):
        return found
    workspace, file = plan.project.workspace, Path(name).absolute()
    if file.is_file() and (file := file.parent.resolve() / file.name).is_relative_to(workspace):
        launch = Launch(name, "gdb", "compiled", (WORKSPACE, f"/{file.relative_to(workspace).as_posix()}"))
        if file.suffix in programs.SOURCE_SUFFIXES:
            return programs.from_one_file(launch)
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


def attach(project: Project, launch: Launch, pid: int | None) -> int:
    """In the container that the editor or `envforge run` has started. Returns gdb's exit status."""
    label = f"--filter=label=com.docker.compose.project={project.instance}"
    containers = docker_cli("ps", "--quiet", label).stdout.split()
    if not containers:
        remedy = "Start the program with `envforge run`, or in the editor's container."
        raise InputError("no container of this spec is running", remedy)
    rows = [
        (container, *line.split(None, 2))
        for container in containers
        for line in docker_cli("exec", container, "ranks").stdout.splitlines()[1:]
    ]
    fitting = [row[:2] for row in rows if row[2] == str(launch.rank or 0)] or [
        row[:2] for row in rows if launch.rank is None
    ]
    if pid is not None:
        fitting = [
            (one, str(pid)) for one in containers if not docker_cli("exec", one, "ps", str(pid)).returncode
        ]
    if len(fitting) != 1:
        found = [f"PID {pid}, rank {rank}: {command}" for _, pid, rank, command in rows]
        cause = f"{'several processes fit' if fitting else 'no process fits'} in {listed(containers)}"
        raise InputError(cause, *found, "Choose one with --pid, or stop the other containers.")
    container, chosen = fitting[0]
    terminal = ["--tty"] if sys.stdin and sys.stdin.isatty() else []
    return subprocess.call(
        ["docker", "exec", "-i", *terminal, container, _debugger(launch), "-q", "-p", chosen]
    )


def _debugger(launch: Launch) -> str:
    return layout.CUDA_GDB if launch.debugger == "cuda-gdb" else layout.GDB


def _assignments(variables: dict[str, Value]) -> list[str]:
    return [_word((f"{name}=", *value)) for name, value in variables.items()]


def _word(value: Value) -> str:
    return shell_word(value, lambda variable: f"${variable.name}")
