"""`packages.override`: one version that takes the place of every pin."""

from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envforge.errors import InputError, Place
from envforge.formats.requirement_limits import require_modest
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import toolchain
from envforge.plan.model import Request, Requests
from envforge.plan.pip_requests import pip_request
from envforge.spec.packages import LEFT_OUT
from envforge.spec.project import Project


def overridden(requests: Requests, project: Project, framework: FrameworkPlan | None) -> Requests:
    for typed, limits in project.spec.packages.override.items():
        name, place = canonicalize_name(typed), project.place("packages", "override", typed)
        require_modest(limits, place)
        if name in requests.overruled:
            raise InputError(f"{name} is overridden twice", "Remove one of the two overrides.", place=place)
        if name == "python" or (name in toolchain().pip and limits == LEFT_OUT):
            remedy = (
                "Choose the version with the top-level `python` key."
                if name == "python"
                else "Give the package a version."
            )
            raise InputError(f"the image needs the {name} that envforge installs", remedy, place=place)
        if framework and name in _chosen_by(framework, leaving_out=limits == LEFT_OUT):
            requests += Requests(overrides=(_as_planned(name, limits, requests, framework, place),))
        elif "://" in limits and requests.index_of(name):
            raise InputError(
                f"{name} has both a URL and an index",
                "Remove the URL, or remove the package from the index.",
                place=place,
            )
        elif limits == LEFT_OUT:
            requests = without(requests, name) + Requests(left_out=(name,))
        else:
            requests = _with_version(requests, name, limits, place)
    return requests


def _chosen_by(framework: FrameworkPlan, *, leaving_out: bool) -> tuple[str, ...]:
    """A companion that the spec does not ask for can be left out."""
    wheels = () if leaving_out else framework.wheels
    return (framework.distribution, *framework.companions, *wheels)


def _as_planned(
    name: str, limits: str, requests: Requests, framework: FrameworkPlan, place: Place
) -> Request:
    """Other packages' pins on the framework are ignored, but the spec still chooses its version."""
    version = framework.wheels.get(name, framework.version)
    is_version = limits != LEFT_OUT and "@" not in limits
    if not is_version or not Requirement(name + limits).specifier.contains(version, prereleases=True):
        remedy = (
            f"Write `{name}: any` to override the pins that other packages have on it, "
            f"or change `{framework.name}`."
        )
        raise InputError(f"the spec already chooses {name} {version}", remedy, place=place)
    planned = (request.text for request in requests.pip + requests.pip_constraints if request.name == name)
    return Request(name, next(planned, name), place)


def without(requests: Requests, name: str) -> Requests:
    def others(group: tuple[Request, ...]) -> tuple[Request, ...]:
        return tuple(request for request in group if canonicalize_name(request.name) != name)

    return replace(
        requests,
        conda=others(requests.conda),
        pip=others(requests.pip),
        pip_constraints=others(requests.pip_constraints),
    )


def _with_version(requests: Requests, name: str, limits: str, place: Place) -> Requests:
    asked = [Requirement(request.text) for request in requests.pip if request.name == name]
    extras = ",".join(sorted({extra for requirement in asked for extra in requirement.extras}))
    # Each request stays, with its marker; only its version goes.
    pip = (Request(name, name + (f"; {r.marker}" if r.marker else ""), place) for r in asked)
    conda = (
        Request(
            request.name, f"{request.unpinned or request.text} {limits.partition(' @')[0]}".strip(), place
        )
        for request in requests.conda
        if canonicalize_name(request.name) == name
    )
    override = pip_request(f"{name}[{extras}]{limits}", place)
    return without(requests, name) + Requests(conda=tuple(conda), pip=tuple(pip), overrides=(override,))
