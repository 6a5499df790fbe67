"""The `clean` command."""

from pathlib import Path
from typing import Annotated

import typer

from envforge.clean.removals import removals
from envforge.cli.commands import Yes
from envforge.cli.output import confirm, progress_display
from envforge.common.progress import SILENT
from envforge.host.engine import connect, engine_errors
from envforge.spec.project import load_project


def clean(
    spec: Annotated[
        Path | None, typer.Argument(metavar="[SPEC]", help="Clean only this project.", readable=False)
    ] = None,
    old: Annotated[bool, typer.Option("--old", help="Keep what each project uses now.")] = False,
    yes: Yes = False,
) -> None:
    """Remove envforge's own containers, images and caches."""
    project = load_project(spec) if spec else None
    with engine_errors(), progress_display() as progress:
        engine = connect()
        with removals(engine, project, only_old=old, progress=progress) as found:
            agreed = [removal.description for removal in found]
        if not agreed:
            print("There is nothing to remove.")
            return
        confirm(agreed, yes)
        # No build is held up by the question, so one may have begun since.
        with removals(engine, project, only_old=old, progress=SILENT) as found:
            still = {removal.description: removal for removal in found}
            for description in agreed:
                if description in still:
                    with progress.step(description):
                        still[description].perform()
                else:
                    progress.note(f"did not {description}, which is now in use or gone")
    print("Done. BuildKit keeps the images' layers in its own cache, which `docker builder prune` empties.")
