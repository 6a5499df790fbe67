"""The commands that run something in the image."""

from pathlib import Path
from typing import Annotated

import typer

from envforge import api
from envforge.cli.options import Only, Spec
from envforge.cli.output import PlainProgress
from envforge.errors import InputError
from envforge.spec.project import DEFAULT_SPEC


def run(context: typer.Context, spec: Spec = DEFAULT_SPEC, only: Only = None) -> None:
    """Run a command, or a shell, in the image last built."""
    raise typer.Exit(
        api.run(_nearest(spec), context.meta["command"], only=only or (), progress=PlainProgress())
    )


def debug(
    words: Annotated[
        list[str], typer.Argument(metavar="[SPEC] NAME", help="A launch entry's name, or a file.")
    ],
    pid: Annotated[
        int | None, typer.Option(min=1, metavar="PID", help="For an entry that attaches: the process.")
    ] = None,
    only: Only = None,
) -> None:
    """Run a launch entry, or a file, under the terminal's gdb."""
    if len(words) > 2:
        raise InputError("`debug` takes a spec and one name", "Put a name that has spaces in quotes.")
    spec = Path(words[0]) if len(words) > 1 else _nearest(DEFAULT_SPEC)
    raise typer.Exit(api.debug(spec, words[-1], pid=pid, only=only or (), progress=PlainProgress()))


def _nearest(spec: Path) -> Path:
    """The default spec may be in a folder above."""
    folders = (Path(), *Path.cwd().parents) if spec == DEFAULT_SPEC else ()
    return next(filter(Path.exists, (folder / spec for folder in folders)), spec)
