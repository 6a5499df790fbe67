"""The commands that take a spec to a verified image."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from envforge import api
from envforge.cli.options import EVERYTHING, AsJson, Force, Junit, Locked, Only, RequireGpu, Spec
from envforge.cli.output import print_json, progress_display, show
from envforge.commands.invocation import nearest_spec
from envforge.common.files import display_path, write_text, writing
from envforge.errors import EnvforgeError, HostError, InputError, Interrupted
from envforge.report import tables
from envforge.report.junit import junit_error_xml, junit_xml
from envforge.report.overview import markdown
from envforge.spec.project import DEFAULT_SPEC


def lock(
    spec: Spec = DEFAULT_SPEC,
    upgrade: Annotated[
        list[str] | None,
        typer.Option(metavar="[PACKAGE]", help="Upgrade all packages, or only PACKAGE. May be repeated."),
    ] = None,
    locked: Locked = False,
    only: Only = None,
) -> None:
    """Lock the version and hash of every package."""
    names = upgrade or []
    with progress_display() as progress:
        changed = api.lock(
            spec, upgrade=EVERYTHING in names or names, locked=locked, only=only or (), progress=progress
        )
    print("Wrote the lock." if changed else "The lock is up to date.")


def render(
    spec: Spec = DEFAULT_SPEC,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit with status 1 if a file would change.")
    ] = False,
    force: Force = False,
    locked: Locked = False,
    only: Only = None,
) -> None:
    """Write .devcontainer/ and .vscode/, locking first if needed."""
    with progress_display() as progress:
        paths = api.render(spec, check=check, force=force, locked=locked, only=only or (), progress=progress)
    for path in paths:
        change = "wrote" if path.exists() else "removed"
        print(f"{'out of date' if check else change}: {display_path(path)}")
    if not paths:
        print("The files are up to date.")
    elif check:
        print("Run `envforge render`.")
        raise typer.Exit(1)


def build(
    spec: Spec = DEFAULT_SPEC,
    as_json: AsJson = False,
    junit: Junit = None,
    no_verify: Annotated[
        bool, typer.Option("--no-verify", help="Build the image, but skip the checks.")
    ] = False,
    locked: Locked = False,
    force: Force = False,
    require_gpu: RequireGpu = False,
    only: Only = None,
    push: Annotated[
        bool, typer.Option("--push", help="Push the images that pass their checks to the spec's `image`.")
    ] = False,
    builder: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this buildx builder. Works only with Docker.")
    ] = None,
    cache_from: Annotated[
        str | None, typer.Option(metavar="IMAGE", help="Reuse cached layers from this repository.")
    ] = None,
    cache_to: Annotated[
        str | None, typer.Option(metavar="IMAGE", help="Save cached layers to this repository.")
    ] = None,
) -> None:
    """Lock the packages, then build and verify the image."""
    with _errors_to(junit, "build"), progress_display() as progress:
        report = api.build(
            spec,
            verify=not no_verify,
            force=force,
            locked=locked,
            require_gpu=require_gpu,
            only=only or (),
            push=push,
            builder=builder,
            cache_from=cache_from,
            cache_to=cache_to,
            progress=progress,
        )
    _conclude(report, as_json, junit)


def add(
    packages: Annotated[
        list[str],
        typer.Argument(metavar="PACKAGE...", help="The packages to add, such as einops or 'numpy<2'."),
    ],
    spec: Annotated[
        Path, typer.Option(metavar="SPEC", help="The spec that gets the packages.")
    ] = DEFAULT_SPEC,
    conda: Annotated[
        bool, typer.Option("--conda", help="Add conda packages instead of pip packages.")
    ] = False,
    apt: Annotated[bool, typer.Option("--apt", help="Add apt packages instead of pip packages.")] = False,
    no_verify: Annotated[
        bool, typer.Option("--no-verify", help="Build the image, but skip the checks.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add pip, conda or apt packages to the spec, and then build."""
    if conda and apt:
        raise InputError(
            "--conda and --apt cannot be used together", "Run `envforge add` once for each kind of package."
        )
    kind: Literal["pip", "conda", "apt"] = "pip"
    if conda or apt:
        kind = "conda" if conda else "apt"
    with progress_display() as progress:
        report = api.add(packages, nearest_spec(spec), kind=kind, verify=not no_verify, progress=progress)
    _conclude(report, as_json, None)


def verify(
    spec: Spec = DEFAULT_SPEC,
    as_json: AsJson = False,
    junit: Junit = None,
    check: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Run only this check. ID may contain *. May be repeated."),
    ] = None,
    require_gpu: RequireGpu = False,
    only: Only = None,
) -> None:
    """Run the checks again in the most recently built image."""
    with _errors_to(junit, "verify"), progress_display() as progress:
        report = api.verify(
            spec, checks=check or (), require_gpu=require_gpu, only=only or (), progress=progress
        )
    _conclude(report, as_json, junit)


def export(
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="NAME.sif",
            help="The file to write. The script NAME.sh is written next to it.",
        ),
    ],
    spec: Spec = DEFAULT_SPEC,
    force: Force = False,
    only: Only = None,
) -> None:
    """Write the verified image as a SIF file for Apptainer."""
    with progress_display() as progress:
        sif, script = api.export(spec, output, force=force, only=only or (), progress=progress)
    print(f"Wrote {display_path(sif)} ({sif.stat().st_size / 1e6:.0f} MB) and {display_path(script)}.")
    print(f"Copy both files to the cluster, and run `bash {shlex.quote(script.name)} --verify` on a node.")


@contextlib.contextmanager
def _errors_to(junit: Path | None, command: str) -> Iterator[None]:
    """Or CI would show no result, or an earlier run's."""
    try:
        yield
    except (EnvforgeError, KeyboardInterrupt) as error:
        if junit:
            with contextlib.suppress(HostError):  # the first error is the one to report
                told = error if isinstance(error, EnvforgeError) else Interrupted()
                write_text(junit, junit_error_xml(command, told))
        raise


def _conclude(report: api.Report, as_json: bool, junit: Path | None) -> None:
    if not as_json:
        show("", *tables.results(report))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with writing(Path(summary)), Path(summary).open("a", encoding="utf-8") as file:
            file.write(markdown(report))
    if junit:
        write_text(junit, junit_xml(report))
    if as_json:
        print_json(report.to_json())
    raise typer.Exit(0 if report.ok else 1)
