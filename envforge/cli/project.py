"""The commands that write a spec, or print what follows from one."""

import shlex
import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from envforge import api
from envforge.cli.options import AsJson, Only, Spec
from envforge.cli.output import PlainProgress, print_json, show
from envforge.commands.project import resolve_project
from envforge.common.files import display_path
from envforge.frameworks import FRAMEWORKS
from envforge.plan.starter import write_starter
from envforge.render.ci import CiOptions, job_list, pipeline_text
from envforge.report import tables
from envforge.spec.model import SCHEMA_FILE
from envforge.spec.project import DEFAULT_SPEC, new_spec_path

_SHORT_SECTION = 5


class FrameworkName(str, Enum):
    torch = "torch"
    paddle = "paddle"


def init(
    spec: Spec = DEFAULT_SPEC,
    framework: Annotated[
        FrameworkName, typer.Option(help="The framework to start with.")
    ] = FrameworkName.torch,
) -> None:
    """Write a starter spec, and offer to import the project's files."""
    from envforge.importer.file_types import importable_files

    path = new_spec_path(spec)
    write_starter(path, framework.value)
    print(f"Wrote {display_path(path)}. Edit it, then run `envforge build`.")
    files = importable_files(path.parent)
    if not files:
        return
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        elsewhere = [] if display_path(path) == str(DEFAULT_SPEC) else ["--spec", display_path(path)]
        command = shlex.join(["envforge", "import", *map(display_path, files), *elsewhere])
        print("The image will not have your project's packages or extensions until you import its files.")
        print(f"To import them, run:\n  {command}")
    elif chosen := [file for file in files if typer.confirm(f"Import {display_path(file)}?", default=True)]:
        import_files(chosen, path)


def import_files(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE",
            help="Package lists, a Dockerfile, scripts or launch files. By default, envforge finds them.",
            readable=False,
        ),
    ] = None,
    spec: Annotated[
        Path, typer.Option("--spec", metavar="SPEC", help="The spec to create or extend.", readable=False)
    ] = DEFAULT_SPEC,
    verbose: Annotated[
        bool,
        typer.Option("--verbose", help="Print the whole report, which is shortened if you name no FILE."),
    ] = False,
) -> None:
    """Create or extend a spec from the files that a project has."""
    report = api.import_files(files or (), spec)
    sections = {
        "Chose": report.chose,
        "Took": report.took,
        "Guessed": report.guessed,
        "Left out": report.left_out,
    }
    for title, everything in sections.items():
        lines = [line for line in everything if line not in report.to_do]
        if not (files or verbose) and len(lines) > _SHORT_SECTION + 1:
            lines[_SHORT_SECTION:] = [f"and {len(lines) - _SHORT_SECTION} more, which --verbose shows"]
        if lines:
            print(f"{title}:", *(f"  {line}" for line in lines), sep="\n")
    if report.to_do:
        print("Needs your attention:", *(f"  {line}" for line in report.to_do), sep="\n")
    name = display_path(report.spec)
    print(
        f"Wrote {name}. Check it, then run `envforge build`." if report.changed else f"{name} is unchanged."
    )


def plan(spec: Spec = DEFAULT_SPEC, as_json: AsJson = False, only: Only = None) -> None:
    """Show the resolved versions, and the reason for each."""
    report = api.plan(spec, only=only or (), progress=PlainProgress())
    if as_json:
        print_json(report.to_json())
    else:
        show(*tables.plan_tables(report))


def versions(
    framework: Annotated[FrameworkName | None, typer.Argument(help="List only this framework.")] = None,
) -> None:
    """List the framework releases with their Python and CUDA versions."""
    for name in [framework.value] if framework else FRAMEWORKS:
        show(tables.versions_table(name), "")


def schema() -> None:
    """Print the spec's JSON Schema."""
    print(SCHEMA_FILE.read_text(encoding="utf-8"), end="")


class Format(str, Enum):
    json = "json"
    github = "github"
    gitlab = "gitlab"


def matrix(
    spec: Spec = DEFAULT_SPEC,
    format: Annotated[
        Format, typer.Option(help="Print a list of jobs as JSON, or a whole pipeline.")
    ] = Format.json,
    only: Only = None,
    install: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="The jobs install envforge with `pip install SOURCE`."),
    ] = None,
    gpu_runner: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Run the CUDA variants on this runner, and require a GPU."),
    ] = None,
) -> None:
    """Print a CI job for each variant."""
    progress = PlainProgress()
    resolved = resolve_project(spec, only or (), progress)
    if format == Format.json:
        print_json(job_list(resolved.chosen))
        return
    print(pipeline_text(format.value, resolved.chosen, resolved.only, CiOptions(install, gpu_runner)), end="")
    if not resolved.matrix.project.spec.image:
        progress.note("the spec has no `image`, so the jobs push only a cache, to the CI service's registry")


def sbom(spec: Spec = DEFAULT_SPEC, only: Only = None) -> None:
    """Print the locked packages as CycloneDX JSON."""
    print_json(api.sbom(spec, only=only or (), progress=PlainProgress()))
