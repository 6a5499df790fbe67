"""The commands that run something in the image."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from envforge import api
from envforge.cli.options import Only, Spec, launch_names
from envforge.cli.output import PlainProgress
from envforge.commands.invocation import nearest_spec
from envforge.errors import InputError
from envforge.spec.project import DEFAULT_SPEC

Asan = Annotated[
    bool, typer.Option("--asan", help="Build the workspace's native code with AddressSanitizer.")
]


def run(context: typer.Context, spec: Spec = DEFAULT_SPEC, asan: Asan = False, only: Only = None) -> None:
    """Run a command, or a shell, in a new container."""
    command = context.meta["command"]
    raise typer.Exit(
        api.run(nearest_spec(spec), command, asan=asan, only=only or (), progress=PlainProgress())
    )


def shell(spec: Spec = DEFAULT_SPEC, asan: Asan = False, only: Only = None) -> None:
    """Open a shell in the project's long-lived container."""
    raise typer.Exit(api.shell(nearest_spec(spec), asan=asan, only=only or (), progress=PlainProgress()))


def exec_command(
    context: typer.Context, spec: Spec = DEFAULT_SPEC, asan: Asan = False, only: Only = None
) -> None:
    """Run a command in the project's long-lived container."""
    command = context.meta["command"]
    raise typer.Exit(
        api.exec(nearest_spec(spec), command, asan=asan, only=only or (), progress=PlainProgress())
    )


def stop(spec: Spec = DEFAULT_SPEC, only: Only = None) -> None:
    """Remove the long-lived container. The home folder and the caches are kept."""
    removed = api.stop(nearest_spec(spec), only=only or (), progress=PlainProgress())
    print("\n".join(f"Removed {name}." for name in removed) or "There is no container to stop.")


def debug(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SPEC] [NAME]", help="A launch entry's name, or a file.", autocompletion=launch_names
        ),
    ] = None,
    breakpoints: Annotated[
        list[str] | None,
        typer.Option("--break", metavar="FILE:LINE", help="Run to this line of C++. May be repeated."),
    ] = None,
    core: Annotated[Path | None, typer.Option(metavar="FILE", help="Examine this core file.")] = None,
    asan: Asan = False,
    pid: Annotated[
        int | None,
        typer.Option(min=1, metavar="PID", help="The process to attach to, for an entry with `attach`."),
    ] = None,
    only: Only = None,
) -> None:
    """Run a launch entry, a file or a command under gdb.

    The words after `--` are the arguments of the entry or the file. Without a name, they are the command.
    """
    spec, name = _spec_and_name(words or [], has_other_target=bool(context.meta["command"] or core))
    status = api.debug(
        spec,
        name,
        args=context.meta["command"],
        breakpoints=breakpoints or (),
        core=core,
        asan=asan,
        pid=pid,
        only=only or (),
        progress=PlainProgress(),
    )
    raise typer.Exit(status)


def dap(spec: Spec = DEFAULT_SPEC, only: Only = None) -> None:
    """Run the debug adapter for Python and C++, for use by an editor.

    The adapter speaks the Debug Adapter Protocol on standard input and output.
    """
    raise typer.Exit(api.dap(nearest_spec(spec), only=only or (), progress=PlainProgress()))


def _spec_and_name(words: list[str], *, has_other_target: bool) -> tuple[Path, str | None]:
    if not words:
        return nearest_spec(DEFAULT_SPEC), None
    first = Path(words[0])
    is_spec = first.suffix.lower() in (".yaml", ".yml") or (first / DEFAULT_SPEC).is_file()
    if len(words) == 1:
        return (first, None) if is_spec and has_other_target else (nearest_spec(DEFAULT_SPEC), words[0])
    if first.suffix in (".py", ".c", ".cc", ".cpp", ".cxx", ".cu"):
        remedy = f"Write `envforge debug {shlex.quote(words[0])} -- {shlex.join(words[1:])}`."
        raise InputError("a program's arguments need `--` before them", remedy)
    if len(words) > 2:
        remedy = "Put a name that has spaces in quotes, and put `--` before a command or its arguments."
        raise InputError("`debug` takes a spec and one name", remedy)
    return first, words[1]
