"""The arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from envforge.common.encoding import noting_encodings
from envforge.common.progress import SILENT
from envforge.errors import EnvforgeError
from envforge.spec.project import DEFAULT_SPEC, load_project
from envforge.spec.variants import expand


def _variant_names(context: typer.Context, incomplete: str) -> list[str]:
    try:
        with noting_encodings(SILENT.note):  # a note would land in the line that is being typed
            variants, _ = expand(load_project(Path(context.params.get("spec") or DEFAULT_SPEC)))
    except EnvforgeError:
        return []
    return [one.label for variant in variants for one in variant.projects if one.label.startswith(incomplete)]


Spec = Annotated[
    Path, typer.Argument(metavar="SPEC", help="The spec; its folder is the workspace.", readable=False)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write JUnit XML.")]
Locked = Annotated[bool, typer.Option("--locked", help="Fail if the lock is missing or stale.")]
RequireGpu = Annotated[bool, typer.Option("--require-gpu", help="Fail each check that lacks a GPU.")]
Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="A variant, or a pattern with *. May be repeated.", autocompletion=_variant_names
    ),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that were edited, or are not ours.")]
