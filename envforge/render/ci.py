"""A job for each variant: as JSON, as a GitHub workflow or as a GitLab pipeline."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from envforge.common.git import git
from envforge.common.platforms import ARM64
from envforge.errors import InputError
from envforge.plan.model import Plan
from envforge.render import templates
from envforge.spec.project import DEFAULT_ENVIRONMENT, Project

_MAX_GITHUB_JOBS = 256


@dataclass(frozen=True)
class CiOptions:
    install: str | None = None
    """What pip is given to install envforge."""
    gpu_runner: str | None = None


def job_list(plans: Sequence[Plan]) -> dict[str, Any]:
    """In the shape of GitHub's `strategy.matrix`."""
    return {
        "include": [
            {
                "name": plan.project.label,
                "python": plan.python,
                "framework": plan.framework
                and {"name": plan.framework.name, "version": plan.framework.version},
                "cuda": plan.cuda and plan.cuda.version,
                "compiler": plan.compiler.label,
                "build_from_source": plan.source_build is not None,
                "platform": str(plan.project.platform),
            }
            for plan in plans
        ]
    }


def pipeline_text(service: str, plans: Sequence[Plan], only: Sequence[str], options: CiOptions) -> str:
    project, source = plans[0].project, options.install or _own_source() or ""
    if service == "github" and len(plans) > _MAX_GITHUB_JOBS:
        cause = (
            f"GitHub runs at most {_MAX_GITHUB_JOBS} jobs in a matrix, but there are {len(plans)} variants"
        )
        raise InputError(cause, "Write several workflows, each with --only and a pattern.")
    if re.search(r"https?://[^/$]*@", source):
        remedy = (
            "The credentials would be committed. "
            "Leave --install out, and set the CI variable ENVFORGE_SOURCE."
        )
        raise InputError("the source to install contains credentials", remedy)
    spec = _from_repository(project)
    command = ["envforge", "matrix", spec, f"--format={service}"]
    command += [f"--only={pattern}" for pattern in only]
    if options.install:
        command.append(f"--install={options.install}")
    if options.gpu_runner:
        command.append(f"--gpu-runner={options.gpu_runner}")
    if odd := next((word for word in command if "${{" in word or not word.isprintable()), None):
        raise InputError(
            f"a pipeline cannot contain {json.dumps(odd)}", "Choose a name without `${{` or line breaks."
        )
    jobs = [
        {
            "name": plan.project.label,
            "only": plan.project.variant or DEFAULT_ENVIRONMENT,  # a clone's folder can have any name
            "is_arm": plan.project.platform == ARM64,
            "is_from_source": plan.source_build is not None,
            "is_large": plan.cuda is not None or plan.source_build is not None,
            "gpu_runner": options.gpu_runner if _wants_gpu(plan.project) else None,
        }
        for plan in plans
    ]
    host = (project.spec.image or "").partition("/")[0]
    return templates.fill(
        f"{service}.yaml",
        command=shlex.join(command),
        spec=f"./{spec}" if spec.startswith("-") else spec,
        source=source,
        jobs=jobs,
        image=project.spec.image,
        registry=project.spec.image and (host if re.search(r"[.:]|^localhost$", host) else "docker.io"),
    )


def _wants_gpu(project: Project) -> bool:
    """By the spec alone, since a runner has no envforge.local.yaml."""
    return project.gpus_of(project.spec.container) != "none"


def _from_repository(project: Project) -> str:
    """The spec's path from the top of the checkout, where a job starts."""
    if (
        shutil.which("git")
        and (found := git(project.workspace, "rev-parse", "--show-prefix")).returncode == 0
    ):
        return found.stdout.decode(errors="replace").removesuffix("\n") + project.path.name
    here = Path.cwd()
    return (
        project.path.relative_to(here).as_posix() if project.path.is_relative_to(here) else project.path.name
    )


def _own_source() -> str | None:
    """The commit that this envforge was installed from, if that was a repository's URL."""
    try:
        origin = json.loads(metadata.distribution("envforge").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    is_public = re.fullmatch(r"https://[^@]*", origin.get("url", "")) and "vcs_info" in origin
    return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}" if is_public else None
