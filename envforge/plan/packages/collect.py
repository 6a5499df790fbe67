"""Gathers the user's packages, and keeps them from replacing Python or the framework."""

from dataclasses import dataclass, replace

from envforge.errors import InputError
from envforge.plan.frameworks import FRAMEWORKS
from envforge.plan.model import FrameworkPlan, Request, Requests
from envforge.plan.packages.listed import Listed
from envforge.plan.releases import release_of

# In an environment.yml these only select the framework's CPU or GPU build.
_BUILD_SELECTORS = ("cpuonly", "pytorch-cuda", "pytorch-mutex", "cudatoolkit")
# These would contend with the compiler that the spec chooses.
_COMPILERS = ("gcc_linux-64", "gxx_linux-64", "c-compiler", "cxx-compiler", "compilers", "gcc", "gxx")


@dataclass(frozen=True)
class UserPackages:
    requests: Requests
    companions: tuple[str, ...]
    """Companions of the framework that were listed as ordinary packages."""


def collect_packages(listed: Listed, framework: FrameworkPlan | None) -> UserPackages:
    own, from_files = listed.own, listed.from_files
    companions = release_of(framework).companions if framework else {}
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

    pinned_in_spec = {request.name for request in own.conda + own.pip if request.unpinned}
    if listed.python:  # the line that chose the Python version does not give way
        kept = tuple(request for request in from_files.conda if request.place != listed.python.place)
        from_files = replace(from_files, conda=kept)
    requests = _giving_way(own, set(companions), set()) + _giving_way(
        from_files, {*reserved, *companions, *_BUILD_SELECTORS, *_COMPILERS}, pinned_in_spec
    )
    return UserPackages(requests, tuple(request.name for request in everything if request.name in companions))


def _refuse_unplanned_framework(request: Request, planned: FrameworkPlan | None) -> None:
    for name, framework in FRAMEWORKS.items():
        if request.name in framework.aliases and not (planned and planned.name == name):
            remedy = f"Choose it with the top-level key, as in `{name}: latest`, so that it is verified."
            if planned:
                remedy = f"This spec is for {planned.name}, and takes one framework at most. Remove it."
            raise InputError(f"`{request.text}` is a framework", remedy, place=request.place)


def _giving_way(requests: Requests, left_out: set[str], loosened: set[str]) -> Requests:
    """A loosened request loses only its version, since pip and conda may mean two things by one name."""

    def kept(group: tuple[Request, ...]) -> tuple[Request, ...]:
        return tuple(
            Request(request.name, request.unpinned, request.place)
            if request.unpinned and request.name in loosened
            else request
            for request in group
            if request.name not in left_out
        )

    notes = tuple(
        f"{request.place}: `{request.text}` gives way to what the spec chooses"
        for request in requests.conda + requests.pip + requests.pip_constraints
        if request.unpinned and request.name in left_out | loosened
    )
    return replace(
        requests,
        conda=kept(requests.conda),
        pip=kept(requests.pip),
        pip_constraints=kept(requests.pip_constraints),
        notes=requests.notes + notes,
    )
