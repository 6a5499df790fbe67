"""Reads the spec's package lists and the files that they name."""

import re
from dataclasses import dataclass

from envforge.errors import InputError
from envforge.plan.model import Request, Requests
from envforge.plan.packages.conda_requirements import parse_match_spec, read_environment_file
from envforge.plan.packages.pip_requirements import parse_requirement, read_requirements
from envforge.spec.project import Project


@dataclass(frozen=True)
class Listed:
    own: Requests
    from_files: Requests
    python: Request | None
    """The spec's Python version, or else the one that an environment.yml pins."""


def read_listed(project: Project) -> Listed:
    packages, workspace = project.spec.packages, project.workspace
    own, from_files = Requests(channels=packages.channels), Requests()
    for index, text in enumerate(packages.conda):
        own += parse_match_spec(text, project.place("packages", "conda", index))
    for index, text in enumerate(packages.pip):
        requests = parse_requirement(text, project.place("packages", "pip", index), workspace)
        if requests.import_paths:
            from_files += requests  # a project's dependencies come from a file, too
        else:
            own += requests
    for index, name in enumerate(packages.files):
        place = project.place("packages", "files", index)
        if name.endswith(("pyproject.toml", "setup.py", "setup.cfg")):
            raise InputError(
                f"{name} is not a requirements file", 'Name its folder instead: `pip: ["."]`.', place=place
            )
        read = read_environment_file if name.lower().endswith((".yml", ".yaml")) else read_requirements
        from_files += read(workspace / name, place, workspace)
    return Listed(own, from_files, _python(project, from_files))


def _python(project: Project, from_files: Requests) -> Request | None:
    if project.spec.python:
        return Request("python", project.spec.python, project.place("python"))
    for request in from_files.conda:
        if pinned := re.match(r"python (?:==)?(\d\.\d+(?:\.\d+)?)(?:\.\*)?(?: |$)", request.text):
            return Request("python", pinned[1], request.place)
    return None
