"""Brings a lock up to date with its spec, and moves as few pins as possible."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from packaging.utils import canonicalize_name

from envforge.common.progress import Progress
from envforge.common.text import suggest
from envforge.errors import InputError
from envforge.explain.messages import explained_errors
from envforge.frameworks import FRAMEWORKS
from envforge.host.settings import Settings, load_settings
from envforge.lock.base_image import may_ask_registry, pin_base
from envforge.lock.catalog import WheelCatalog
from envforge.lock.conflicts import refuse_conflicts
from envforge.lock.extensions import pin_extensions
from envforge.lock.model import (
    NO_LOCK,
    CondaPackage,
    CondaPins,
    Lock,
    LockedBase,
    LockedEnvironment,
    LockedFramework,
    Pins,
    PipPackage,
    PipPins,
)
from envforge.lock.pip import solve_pip, who_needs
from envforge.lock.setup_py import with_computed
from envforge.lock.solve_requests import (
    CondaSolveRequest,
    PipSolveRequest,
    conda_solve_request,
    pip_solve_request,
    tools_solve_request,
)
from envforge.lock.source_build import (
    blas_notes,
    is_source_stale,
    locked_source,
    packages_for_build,
    pin_commit,
)
from envforge.lock.validation import damage_in
from envforge.plan.matrix import MatrixPlan, naming
from envforge.plan.model import Plan
from envforge.plan.planner import make_plan
from envforge.spec.project import Project

PinsT = TypeVar("PinsT", CondaPins, PipPins)


@dataclass(frozen=True)
class Upgrade:
    everything: bool = False
    names: frozenset[str] = frozenset()

    def covers(self, *names: str) -> bool:
        return self.everything or any(canonicalize_name(name) in self.names for name in names)

    def moves(self, package: CondaPackage | PipPackage) -> bool:
        provided = package.provides if isinstance(package, CondaPackage) else ()
        return self.covers(package.name, *provided)


NO_UPGRADE = Upgrade()
Solutions = dict[tuple[str, str], Any]
"""Pins, by platform and question. Variants that ask the same get the same, and so share a layer."""


def plan_with_lock(project: Project, old: Lock = NO_LOCK, upgrade: Upgrade = NO_UPGRADE) -> Plan:
    locked = old.locked(project)
    if upgrade.covers("python"):
        locked = replace(locked, python=None)
    if locked.framework and (framework := FRAMEWORKS.get(locked.framework[0])):
        # A nightly's companions can move only together with it.
        companions = locked.found.wheels if locked.found else ()
        if upgrade.covers(framework.name, *framework.aliases, *companions):
            locked = replace(locked, framework=None, found=None)
    return make_plan(project, locked, WheelCatalog(load_settings, project.platform))


def cudnn_version(plan: Plan, lock: LockedEnvironment | None) -> str | None:
    """The lock's, which is exact, or else the plan's."""
    if not (plan.cuda and plan.cuda.cudnn):
        return None
    return next(iter(lock.pins.cudnns.values() if lock else ()), plan.cuda.cudnn.version)


def _solve_conda(solve_request: CondaSolveRequest, keep: list[CondaPackage], settings: Settings) -> CondaPins:
    from envforge.lock.conda import solve_conda  # rattler is slow to import

    return solve_conda(solve_request, keep, settings)


@explained_errors()
def _update_environment(
    plan: Plan,
    old: LockedEnvironment | None,
    settings: Settings,
    upgrade: Upgrade,
    progress: Progress,
    solutions: Solutions,
    base: LockedBase,
) -> LockedEnvironment:
    before, platform = old.pins if old else None, str(plan.project.platform)
    if old and (damage := damage_in(plan, old)):
        progress.note(f"{damage}; locking again, and keeping the remaining pins")

    def section(
        what: str,
        solve: Callable[..., PinsT],
        solve_request: CondaSolveRequest | PipSolveRequest,
        pins: PinsT | None,
    ) -> PinsT:
        keep = [package for package in pins.packages if not upgrade.moves(package)] if pins else []
        if pins and pins.inputs == solve_request.inputs and len(keep) == len(pins.packages):
            return pins
        if (platform, solve_request.inputs) not in solutions:
            with progress.step(
                f"lock {what}" + (f" of {plan.project.variant}" if plan.project.variant else "")
            ):
                try:
                    solutions[platform, solve_request.inputs] = solve(solve_request, keep, settings)
                except InputError as error:
                    error.place = error.place or plan.project.place("packages")
                    raise
        solution: PinsT = solutions[platform, solve_request.inputs]
        return solution

    kept = [pin for pin in before.extensions if not upgrade.moves(pin)] if before else []
    extensions = pin_extensions(plan, kept, settings, progress)
    commit = None
    if plan.source_build and plan.framework:
        is_moved = upgrade.covers(plan.framework.name, *FRAMEWORKS[plan.framework.name].aliases)
        commit = pin_commit(
            plan, plan.source_build, before.source if before and not is_moved else None, settings
        )
    tools = section("the tools", _solve_conda, tools_solve_request(plan), before.tools if before else None)
    conda = section(
        "conda packages",
        _solve_conda,
        conda_solve_request(plan, extensions),
        before.conda if before else None,
    )
    for_pip = pip_solve_request(plan, conda, extensions)
    earlier_pip = before.pip if before else None
    if earlier_pip and earlier_pip.setup_py != for_pip.setup_py:
        earlier_pip = earlier_pip.model_copy(update={"inputs": "outdated"})
    if (known := solutions.get((platform, for_pip.inputs))) and known.setup_py != for_pip.setup_py:
        del solutions[platform, for_pip.inputs]
    complete = cache(lambda: with_computed(for_pip, plan, progress))

    def solve_complete(_: PipSolveRequest, keep: list[PipPackage], settings: Settings) -> PipPins:
        pins = solve_pip(complete(), keep, settings)
        return pins.model_copy(update={"inputs": for_pip.inputs, "setup_py": for_pip.setup_py})

    pip = section("pip packages", solve_complete, for_pip, earlier_pip)
    source = None
    if plan.source_build:
        earlier = before.source if before and before.pip == pip else None
        is_kept = earlier and not is_source_stale(plan, earlier, pip)
        built_with = (
            earlier.built_with if earlier and is_kept else packages_for_build(plan, for_pip, pip, settings)
        )
        source = locked_source(plan.source_build, commit, built_with)
    pins = Pins(tools=tools, conda=conda, pip=pip, extensions=extensions, source=source)
    refuse_conflicts(plan, pins, lambda name: who_needs(name, complete(), pip.packages, settings))
    for note in blas_notes(plan, conda):
        progress.note(note)
    for request in plan.requests.overrides:
        if request.name not in pins.names:
            progress.note(f"{request.place}: nothing requires {request.name}, so its override does nothing")
    planned = plan.framework
    framework = planned and LockedFramework(name=planned.name, version=planned.version, found=planned.found)
    return LockedEnvironment(
        python=plan.python_minor, framework=framework, base=base, platforms={platform: pins}
    )


def update_lock(
    matrix: MatrixPlan,
    chosen: Sequence[Plan],
    old: Lock,
    settings: Settings,
    progress: Progress,
    upgrade: Upgrade = NO_UPGRADE,
    *,
    seek_digest: bool = False,
) -> Lock:
    """The variants that are not chosen stay as they are; those that the spec no longer has go.

    A missing base digest is sought only with `seek_digest`, or every build would wait for a registry.
    """
    solutions = _solutions_in(old) if upgrade == NO_UPGRADE else {}
    bases = {environment.base.image: environment.base for environment in old.environments.values()}
    ask_registry = cache(lambda image: pin_base(image, settings, progress))
    unpinned: set[str] = set()

    def base_of(plan: Plan, earlier: LockedEnvironment | None) -> LockedBase:
        base = earlier.base if earlier and earlier.base.image == plan.base else bases.get(plan.base)
        if base is None or upgrade.covers("base") or (base.digest is None and seek_digest):
            fresh: LockedBase = ask_registry(plan.base)
            return fresh if fresh.digest or base is None else base
        # A base of the user's own may be in no registry.
        if base.digest is None and plan.project.spec.base is None and may_ask_registry(base.image, settings):
            unpinned.add(base.image)
        return base

    updated = {}
    for plan in chosen:
        earlier = old.nearest(plan.project)
        with naming(plan.project):
            updated[plan.project.label] = _update_environment(
                plan, earlier, settings, upgrade, progress, solutions, base_of(plan, earlier)
            )
    for image in sorted(unpinned):
        progress.note(f"the lock has no digest for {image}; run `envforge lock` to pin it")
    _refuse_unknown_upgrades(upgrade, list(updated.values()))

    environments: dict[str, LockedEnvironment] = {}
    for project in (plan.project for plan in matrix.plans):
        if part := updated.get(project.label) or old.of(project):
            first = environments.setdefault(project.environment, part)
            # What the platforms have in common comes from one that was just locked.
            common = part if project.label in updated else first
            platforms = first.platforms | part.platforms
            environments[project.environment] = common.model_copy(update={"platforms": platforms})
    new = Lock(environments=environments)
    if all(new.of(plan.project) for plan in matrix.plans):
        return new
    # One that is still to be locked may be an old one under a new name, and will want its pins.
    return Lock(environments=old.environments | environments)


def _solutions_in(lock: Lock) -> Solutions:
    return {
        (platform, section.inputs): section
        for environment in lock.environments.values()
        for platform, pins in environment.platforms.items()
        for section in (pins.tools, pins.conda, pins.pip)
    }


def _refuse_unknown_upgrades(upgrade: Upgrade, environments: Sequence[LockedEnvironment]) -> None:
    known = {"base"}
    for environment in environments if upgrade.names else ():
        known |= environment.pins.names
        known |= {canonicalize_name(package.name) for package in environment.pins.tools.packages}
        known |= {environment.framework.name} if environment.framework else set()
    if unknown := sorted(upgrade.names - known):
        raise InputError(
            f"there is no package `{unknown[0]}` in the lock", suggest(unknown[0], sorted(known))
        )
