"""Reads the spec's package lists and the files that they name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from envforge.errors import InputError, Place
from envforge.formats.lock_files import read_pins
from envforge.formats.requirement_limits import require_few, require_modest
from envforge.formats.requirements import RequirementLines
from envforge.plan.conda_requests import conda_request, read_environment_file
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.extensions.planner import instead_of_line, local_needs
from envforge.plan.model import Request, Requests, Route
from envforge.plan.pip_requests import parse_requirement, pip_request, read_requirements
from envforge.spec.project import Project


@dataclass(frozen=True)
class Listed:
    own: Requests
    from_files: Requests
    python: Request | None
    """The spec's Python version, or else the one that an environment.yml pins."""


def read_listed(project: Project, extensions: Sequence[ExtensionPlan]) -> Listed:
    packages, workspace = project.spec.packages, project.workspace

    def parse(text: str, place: Place) -> Requests:
        require_modest(text, place)
        return instead_of_line(text, extensions, workspace) or parse_requirement(text, place, workspace)

    require_few(len(packages.conda) + len(packages.pip), project.place("packages"))
    own, from_files = Requests(channels=packages.channels), Requests()
    for index, text in enumerate(packages.conda):
        own += conda_request(text, project.place("packages", "conda", index))
    for index, text in enumerate(packages.pip):
        requests = parse(text, project.place("packages", "pip", index))
        if requests.import_paths:
            from_files += requests  # a project's dependencies come from a file, too
        else:
            own += requests
    lines = RequirementLines()
    for index, name in enumerate(packages.files):
        place = project.place("packages", "files", index)
        if name.endswith(("pyproject.toml", "setup.py", "setup.cfg")):
            raise InputError(
                f"{name} is not a requirements file", 'Name its folder instead: `pip: ["."]`.', place=place
            )
        read = read_environment_file if name.lower().endswith((".yml", ".yaml")) else read_requirements
        from_files += read(workspace / name, place, parse, lines)
        require_few(len(from_files.conda) + len(from_files.pip), place)
    for index, name in enumerate(packages.versions_from):
        pins = read_pins(workspace / name, project.place("packages", "versions_from", index))
        own += Requests(preferred=tuple((pin.name, pin.version) for pin in pins if pin.build is None))
    for number, extension in enumerate(extensions):
        for index, text in enumerate(extension.spec.requires):
            own += Requests(pip=(pip_request(text, project.place("extensions", number, "requires", index)),))
        if extension.is_local:
            from_files += local_needs(extension, workspace)
    return Listed(own + _from_indexes(project), from_files, _python(project, from_files))


def _from_indexes(project: Project) -> Requests:
    total = Requests()
    for name, index in project.spec.packages.indexes.items():
        for number, text in enumerate(index.packages):
            place = project.place("packages", "indexes", name, "packages", number)
            request = pip_request(text, place)
            if "://" in request.text:
                raise InputError(
                    "this package has a URL, so it cannot come from an index",
                    "Move it to `packages.pip`.",
                    place=place,
                )
            if any(route.package == request.name and route.index != name for route in total.routes):
                raise InputError(
                    f"{request.name} is listed under two indexes",
                    "Remove the package from one of the indexes.",
                    place=place,
                )
            total += Requests(pip=(request,), routes=(Route(request.name, name, index.url),))
    return total


def _python(project: Project, from_files: Requests) -> Request | None:
    if project.spec.python:
        return Request("python", project.spec.python, project.place("python"))
    for request in from_files.conda:
        if pinned := re.match(r"python (?:==)?(\d\.\d+(?:\.\d+)?)(?:\.\*)?(?: |$)", request.text):
            return Request("python", pinned[1], request.place)
    return None
