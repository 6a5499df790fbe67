"""What a plan asks of each solver."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from packaging.requirements import Requirement

from envforge.common.hashing import digest
from envforge.common.platforms import AMD64, Platform
from envforge.common.versions import minor
from envforge.frameworks import FRAMEWORKS
from envforge.lock.model import CondaPins, LockedExtension
from envforge.lock.wheels import wheel_rank
from envforge.plan.compat_data import toolchain
from envforge.plan.cuda import SANITIZER
from envforge.plan.model import ComputedProject, IndexWheel, Plan, Request, Requests, Route, distinct_texts
from envforge.plan.packages.overrides import without
from envforge.plan.pip_requests import pip_request
from envforge.plan.releases import companion_names


@dataclass(frozen=True)
class CondaSolveRequest:
    requests: tuple[Request, ...]
    constraints: tuple[Request, ...]
    channels: tuple[str, ...]
    glibc: str
    shared_with_pip: bool
    pip_limits: tuple[Request, ...] = ()
    """pip requirements, which hold for whichever conda package turns out to provide that distribution."""
    cuda: str | None = None
    """The CUDA that the image's driver is taken to run, whatever this machine has."""
    in_base: tuple[str, ...] = ()
    platform: Platform = AMD64
    optional: tuple[str, ...] = ()
    """Those of the requests without which a lock is not stale."""

    @property
    def inputs(self) -> str:
        needed = tuple(request for request in self.requests if request.name not in self.optional)
        texts = distinct_texts(needed, self.constraints, self.pip_limits)
        parts: list[object] = [*texts, self.channels, self.glibc]
        if self.cuda:
            parts += [self.cuda, self.in_base]
        return digest(*parts)

    @property
    def required(self) -> set[str]:
        """What the spec names, and so every solution has. A virtual package is never installed."""
        names = {request.name for request in self.requests if request.place}
        return {name for name in names if not name.startswith("__")} - {*self.optional, *self.in_base}


@dataclass(frozen=True)
class PipSolveRequest:
    requests: tuple[Request, ...]
    constraints: tuple[Request, ...]
    index_wheels: tuple[IndexWheel, ...]
    python: str
    glibc: str
    provided: Mapping[str, str]
    """What conda installs."""
    routes: tuple[Route, ...]
    overrides: tuple[Request, ...]
    left_out: tuple[str, ...]
    compiled: Mapping[str, str]
    """The extensions whose versions are known."""
    platform: Platform = AMD64
    computed: tuple[ComputedProject, ...] = ()
    preferred: tuple[tuple[str, str], ...] = ()

    @property
    def setup_py(self) -> str | None:
        return digest(sorted({project.digest for project in self.computed})) if self.computed else None

    @property
    def inputs(self) -> str:
        texts = distinct_texts(self.requests, self.constraints)
        wheels = sorted((wheel.name, wheel.version, wheel.index.name) for wheel in self.index_wheels)
        routes = sorted({(route.package, route.index, route.url) for route in self.routes})
        rest = [routes, *distinct_texts(self.overrides), sorted(self.left_out), dict(self.compiled)]
        # A spec that has none of the rest keeps the digest that its lock holds.
        if not any(rest):
            rest = []
        if self.preferred:
            rest.append(sorted(self.preferred))
        return digest(*texts, wheels, self.python, self.glibc, dict(self.provided), *rest)

    @property
    def required(self) -> set[str]:
        """The packages that every solution has. An override's marker can rule one out too."""
        requests = (request for request in self.requests if _applies(request, self.python, self.platform))
        conditional = {request.name for request in self.overrides if Requirement(request.text).marker}
        return {request.name for request in requests} - {
            *self.installed_otherwise,
            *self.left_out,
            *conditional,
        }

    @property
    def installed_otherwise(self) -> dict[str, str]:
        return {**self.provided, **self.compiled}

    def rank(self, wheel: str) -> int | None:
        return wheel_rank(wheel, self.python, self.glibc, self.platform)


def tools_solve_request(plan: Plan) -> CondaSolveRequest:
    facts = toolchain()
    texts = [*facts.tools, *facts.optional_tools]
    if plan.project.spec.clangd:
        texts += facts.clangd
    requests = tuple(Request(text.split()[0], text) for text in texts)
    return CondaSolveRequest(
        requests + plan.requests.tools,
        (),
        ("conda-forge",),
        plan.glibc,
        shared_with_pip=False,
        platform=plan.project.platform,
        optional=(*facts.optional_tools, SANITIZER),
    )


def conda_solve_request(plan: Plan, extensions: Sequence[LockedExtension]) -> CondaSolveRequest:
    requests = _with_extensions(plan, extensions)
    pins = (pin for pin in requests.pip + requests.pip_constraints if pin.name not in requests.overruled)
    limits = filter(_limits_version, (*pins, *requests.overrides))
    channels = tuple(dict.fromkeys(requests.channels))
    return CondaSolveRequest(
        requests.conda,
        requests.conda_constraints,
        channels,
        plan.glibc,
        shared_with_pip=True,
        pip_limits=tuple(limits),
        cuda=plan.cuda.version if plan.cuda else None,
        in_base=requests.in_base,
        platform=plan.project.platform,
    )


def _limits_version(request: Request) -> bool:
    requirement = Requirement(request.text)
    return bool(requirement.specifier) and not requirement.marker


def pip_solve_request(plan: Plan, conda: CondaPins, extensions: Sequence[LockedExtension]) -> PipSolveRequest:
    python = next((package.version for package in conda.packages if package.name == "python"), plan.python)
    requests, compiled = _with_extensions(plan, extensions), compiled_versions(plan, extensions)
    if plan.source_build and (framework := plan.python_framework):
        compiled[framework.distribution] = framework.version
    wanted = {request.name for request in requests.pip if _applies(request, python, plan.project.platform)}
    return PipSolveRequest(
        requests=requests.pip,
        constraints=requests.pip_constraints,
        index_wheels=requests.index_wheels,
        python=python,
        glibc=plan.glibc,
        provided=conda.provided,
        routes=tuple(route for route in requests.routes if route.package in wanted),
        overrides=requests.overrides,
        left_out=(*requests.left_out, *(name for name, version in compiled.items() if not version)),
        compiled={name: version for name, version in compiled.items() if version},
        platform=plan.project.platform,
        computed=requests.computed,
        preferred=requests.preferred,
    )


def _applies(request: Request, python: str, platform: Platform) -> bool:
    marker = Requirement(request.text).marker
    return not marker or marker.evaluate(
        {**platform.markers, "python_version": minor(python), "python_full_version": python}
    )


def compiled_versions(plan: Plan, extensions: Sequence[LockedExtension]) -> dict[str, str | None]:
    """A local extension's version is left unknown, so that changing it does not touch the lock."""
    local = dict.fromkeys(extension.name for extension in plan.extensions if extension.is_local)
    return local | {name: pin.version for pin in extensions for name in (pin.name, pin.distribution) if name}


def _with_extensions(plan: Plan, extensions: Sequence[LockedExtension]) -> Requests:
    """What they need comes in, and any other request for them goes."""
    places, framework = {extension.name: extension.place for extension in plan.extensions}, plan.framework
    needed = [
        pip_request(text, places[pin.name])
        for pin in extensions
        if pin.name in places
        for text in pin.requires
    ]
    if framework:  # they are compiled against the one that is here, whichever they ask for
        aliases, companions = FRAMEWORKS[framework.name].aliases, companion_names(framework)
        needed = [request for request in needed if request.name not in aliases]
        needed = [request.without_version() if request.name in companions else request for request in needed]
    requests, compiled = plan.requests + Requests(pip=tuple(needed)), compiled_versions(plan, extensions)
    return reduce(without, compiled, requests)
