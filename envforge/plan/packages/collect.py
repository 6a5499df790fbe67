"""Gathers the user's packages, and keeps them from replacing Python, the framework or CUDA."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion

from envforge.errors import InputError
from envforge.frameworks import FRAMEWORKS, SECOND_FRAMEWORKS
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.model import Request, Requests
from envforge.plan.packages.lists import Listed
from envforge.plan.releases import companion_names

# In an environment.yml these only select the framework's CPU or GPU build.
_BUILD_SELECTORS = ("cpuonly", "pytorch-cuda", "pytorch-mutex", "cudatoolkit")
# These would contend with the compiler that the spec chooses.
_COMPILERS = ("gcc_linux-64", "gxx_linux-64", "c-compiler", "cxx-compiler", "compilers", "gcc", "gxx")
# These would bring a second toolkit or cuDNN.
_CUDA = re.compile(r"(lib|nvidia-)?cudnn(-cu\d+|-dev)?|cuda(toolkit(-dev)?|-toolkit|-version|-nvcc)?")
# `pip freeze` lists these too, in the versions that went with another build of the framework.
_PINNED_BY_WHEELS = re.compile(
    r"triton|nvidia-(cublas|cuda-(cupti|nvrtc|runtime)|cufft|cufile|curand|cusolver|cusparse(lt)?|nccl"
    r"|nvjitlink|nvshmem|nvtx)(-cu\d+)?"
)


@dataclass(frozen=True)
class UserPackages:
    requests: Requests
    companions: tuple[str, ...]
    """Companions of the framework that were listed as ordinary packages."""


def collect_packages(
    listed: Listed, framework: FrameworkPlan | None, python: str | None, *, has_cuda: bool
) -> UserPackages:
    own, from_files = listed.own, listed.from_files
    companions = companion_names(framework) if framework else ()
    aliases = FRAMEWORKS[framework.name].aliases if framework else ()
    reserved = {"python", *aliases}
    everything = own.conda + own.pip + from_files.conda + from_files.pip
    names = {request.name for request in everything + from_files.pip_constraints} if has_cuda else set()
    reserved |= set(filter(_CUDA.fullmatch, names))
    from_wheels = set(filter(_PINNED_BY_WHEELS.fullmatch, names)) if framework else set()
    for request in own.conda + own.pip:
        if request.name in reserved:
            key = framework.name if framework and request.name != "python" else "python"
            if _CUDA.fullmatch(request.name):
                key = "cudnn" if "cudnn" in request.name else "cuda"
            cause = f"`{request.text}` could replace the {key} that the spec chooses"
            raise InputError(
                cause,
                f"Remove this requirement. The top-level `{key}` key sets the version.",
                place=request.place,
            )
    from_pip = {*own.pip, *from_files.pip}
    for request in everything:
        _refuse_unplanned_framework(request, framework, from_pip)

    pinned_in_spec = {request.name for request in own.conda + own.pip if request.unpinned}
    chosen = {"python": python, **dict.fromkeys(aliases, framework.version if framework else None)}
    chose_python = listed.python.place if listed.python else None

    def agrees(request: Request) -> bool:
        is_python_line = request.name == "python" and request.place == chose_python
        return is_python_line or _admits(request, chosen.get(request.name))

    left_out = {*reserved, *from_wheels, *companions, *_BUILD_SELECTORS, *_COMPILERS}
    requests = _giving_way(own, set(companions), set(), agrees)
    requests += _giving_way(from_files, left_out, pinned_in_spec, agrees)
    return UserPackages(requests, tuple(request.name for request in everything if request.name in companions))


def comes_with_the_image(name: str) -> bool:
    """Whether the spec's own keys choose this package, so that a file's line for it is of no use."""
    is_cudas = _CUDA.fullmatch(name) or _PINNED_BY_WHEELS.fullmatch(name)
    return bool(is_cudas) or name in ("python", *_BUILD_SELECTORS, *_COMPILERS)


def _refuse_unplanned_framework(
    request: Request, planned: FrameworkPlan | None, from_pip: set[Request]
) -> None:
    for name, framework in FRAMEWORKS.items():
        second = SECOND_FRAMEWORKS[name]
        is_second = planned and request.name == second and request in from_pip
        if request.name in framework.aliases and not (planned and planned.name == name) and not is_second:
            remedy = (
                f"Choose the framework with the top-level key, as in `{name}: "
                "latest`, so that envforge verifies it."
            )
            if planned:
                remedy = f"This spec is for {planned.name}. To have {name} too, ask pip for `{second}`."
            raise InputError(f"`{request.text}` is a framework", remedy, place=request.place)


def _admits(request: Request, version: str | None) -> bool:
    """False where the line asks for more than a version, such as a URL or a conda build."""
    limits = re.sub(r"^[^ <>=!~]+ *|;.*", "", request.text)
    try:
        specifier = SpecifierSet(f"=={limits}" if limits[:1].isdigit() else limits)
        return version is not None and specifier.contains(version, prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return False


def _giving_way(
    requests: Requests, left_out: set[str], loosened: set[str], agrees: Callable[[Request], bool]
) -> Requests:
    """A loosened request loses only its version, since pip and conda may mean two things by one name."""

    def kept(group: tuple[Request, ...]) -> tuple[Request, ...]:
        return tuple(
            request.without_version() if request.name in loosened else request
            for request in group
            if request.name not in left_out
        )

    notes = tuple(
        f"{request.place}: `{request.text}` is replaced by the version that the spec chooses"
        for request in requests.conda + requests.pip + requests.pip_constraints
        if request.unpinned and request.name in left_out | loosened and not agrees(request)
    )
    return replace(
        requests,
        conda=kept(requests.conda),
        pip=kept(requests.pip),
        pip_constraints=kept(requests.pip_constraints),
        notes=requests.notes + notes,
    )
