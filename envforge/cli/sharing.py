"""The commands that print a file for another tool: `matrix` and `sbom`."""

from enum import Enum
from typing import Annotated

import typer

from envforge import api
from envforge.cli.options import Only, Spec
from envforge.cli.output import PlainProgress, print_json
from envforge.pipeline.loading import load
from envforge.render.ci import CiOptions, job_list, pipeline_text
from envforge.spec.project import DEFAULT_SPEC


class Format(str, Enum):
    json = "json"
    github = "github"
    gitlab = "gitlab"


def matrix(
    spec: Spec = DEFAULT_SPEC,
    format: Annotated[Format, typer.Option(help="A list of jobs, or a whole pipeline.")] = Format.json,
    only: Only = None,
    install: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="What the jobs give pip, to install envforge.")
    ] = None,
    gpu_runner: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Run the CUDA variants there, and require a GPU.")
    ] = None,
) -> None:
    """Print a CI job for each variant."""
    progress = PlainProgress()
    loaded = load(spec, only or (), progress)
    if format == Format.json:
        print_json(job_list(loaded.chosen))
        return
    print(pipeline_text(format.value, loaded.chosen, loaded.only, CiOptions(install, gpu_runner)), end="")
    if not loaded.matrix.project.spec.image:
        progress.note("the spec has no `image`, so the jobs push only a cache, to the service's own registry")


def sbom(spec: Spec = DEFAULT_SPEC, only: Only = None) -> None:
    """Print what the lock pins, as CycloneDX JSON."""
    print_json(api.sbom(spec, only=only or (), progress=PlainProgress()))
