"""Gathers the user's packages, and keeps them from replacing Python or the framework."""

from dataclasses import dataclass, replace

from envforge.errors import InputError
from envforge.plan.facts import framework_facts
from envforge.plan.frameworks import FRAMEWORKS
from envforge.plan.model import FrameworkPlan, Request, Requests
from envforge.plan.packages.conda_requirements import parse_match_spec, read_environment_file
from envforge.plan.packages.pip_requirements import parse_requirement, read_requirements
from envforge.spec.project import Project

# In an environment.yml these only select the framework's CPU or GPU build.
_BUILD_SELECTORS = ("cpuonly", "pytorch-cuda", "pytorch-mutex", "cudatoolkit")


@dataclass(frozen=True)
class UserPackages:
    requests: Requests
    companions: tuple[str, ...]
    """Companions of the framework that were listed as ordinary packages."""


def collect_packages(project: Project, framework: FrameworkPlan | None) -> UserPackages:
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
        read = read_environment_file if name.lower().endswith((".yml", ".yaml")) else read_requirements
        from_files += read(workspace / name, project.place("packages", "files", index), workspace)

    companions = framework_facts(framework.name).releases[framework.version].companions if framework else {}
    reserved = {"python", *(FRAMEWORKS[framework.name].aliases if framework else ())}
    for request in own.conda + own.pip:
        if request.name in reserved:
            key = framework.name if framework and request.name != "python" else "python"
            cause = f"`{request.text}` could replace the {key} that the spec chooses"
            raise InputError(
                cause, f"Remove it here; the top-level `{key}` key sets it.", place=request.place
            )
    everything = own.conda + own.pip + from_files.conda + from_files.pip
    for request in everything:
        _refuse_unplanned_framework(request, framework)

    pinned_in_spec = {request.name for request in own.conda + own.pip if request.text != request.name}
    requests = _without(own, set(companions)) + _without(
        from_files, {*reserved, *companions, *pinned_in_spec, *_BUILD_SELECTORS}
    )
    return UserPackages(requests, tuple(request.name for request in everything if request.name in companions))


def _refuse_unplanned_framework(request: Request, planned: FrameworkPlan | None) -> None:
    for name, framework in FRAMEWORKS.items():
        if request.name in framework.aliases and not (planned and planned.name == name):
            remedy = f"Choose it with the top-level key, as in `{name}: latest`, so that it is verified."
            if planned:
                remedy = f"This spec is for {planned.name}, and takes one framework at most. Remove it."
            raise InputError(f"`{request.text}` is a framework", remedy, place=request.place)


def _without(requests: Requests, names: set[str]) -> Requests:
    def kept(group: tuple[Request, ...]) -> tuple[Request, ...]:
        return tuple(request for request in group if request.name not in names)

    notes = tuple(
        f"{request.place}: `{request.text}` gives way to what the spec chooses"
        for request in requests.conda + requests.pip + requests.pip_constraints
        if request.name in names and request.text != request.name
    )
    return replace(
        requests,
        conda=kept(requests.conda),
        pip=kept(requests.pip),
        pip_constraints=kept(requests.pip_constraints),
        notes=requests.notes + notes,
    )
