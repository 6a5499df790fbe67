"""The commands that look after this machine."""

from pathlib import Path
from typing import Annotated

import typer

from envforge.cli.options import AsJson, Yes
from envforge.cli.output import confirm, print_json, progress_display, show
from envforge.common.progress import SILENT
from envforge.engine.discovery import connect
from envforge.errors import HostError
from envforge.host.machine import ready_engine
from envforge.host.settings import load_settings
from envforge.report import tables
from envforge.spec.project import load_project


def doctor(
    python: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Examine this Python's environment instead of the machine."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Diagnose this machine, or an existing environment's libraries."""
    from envforge.doctor import findings
    from envforge.doctor.environment import examine_environment
    from envforge.doctor.machine import examine_machine

    with progress_display() as progress:
        found = examine_machine() if python is None else examine_environment(python, progress)
    if as_json:
        print_json(findings.to_json(found))
    else:
        show(*findings.for_people(found))
        for line in findings.remedies(found):
            print(line)
    if not findings.are_fine(found):
        raise typer.Exit(HostError.exit_status if python is None else 1)


def setup(
    yes: Yes = False,
    no_registry: Annotated[
        bool, typer.Option("--no-registry", help="Make a base image locally, and never pull from a registry.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Undo what setup did.")] = False,
) -> None:
    """Prepare this machine to build images."""
    from envforge.setup.steps import removal_steps, setup_steps

    settings = load_settings()
    with progress_display() as progress:
        if remove:
            steps = removal_steps(settings)
        else:
            steps = setup_steps(settings, no_registry=no_registry, progress=progress)
        if steps:
            confirm([step.description for step in steps], yes)
        for step in steps:
            with progress.step(step.description):
                step.perform()
    if remove:
        print("Removed." if steps else "There is nothing to remove.")
    else:
        engine = ready_engine()
        print(f"This machine is ready, with {engine.name} {engine.version}.")
        show(*tables.machine_settings(load_settings()))


def clean(
    spec: Annotated[
        Path | None, typer.Argument(metavar="SPEC", help="Clean only this project.", readable=False)
    ] = None,
    old: Annotated[bool, typer.Option("--old", help="Remove only what the projects no longer use.")] = False,
    yes: Yes = False,
) -> None:
    """Remove envforge's own containers, images and caches."""
    from envforge.clean.removals import removals

    project = load_project(spec) if spec else None
    with progress_display() as progress:
        engine = connect(load_settings().engine)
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
                    progress.note(f"did not {description}, because it is now in use or already gone")
    print(f"Done. The images' layers stay in the build cache, which `{engine.prune_command}` empties.")
