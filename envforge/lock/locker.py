"""Brings a lock up to date with its spec, moving as little as it can."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from packaging.utils import canonicalize_name

from envforge.common import layout
from envforge.common.files import shown
from envforge.common.progress import SILENT, Progress
from envforge.common.words import listed, suggest
from envforge.errors import InputError
from envforge.explain.explaining import explaining
from envforge.host.settings import Settings, load_settings
from envforge.lock.base_image import pin_base
from envforge.lock.catalog import WheelCatalog
from envforge.lock.conda import CondaQuestion, solve_conda
from envforge.lock.extensions import pin_extensions, remote_extensions
from envforge.lock.model import (
    CondaPackage,
    CondaPins,
    LockedEnvironment,
    LockedFramework,
    Pins,
    PipPackage,
    PipPins,
)
from envforge.lock.pip import PipQuestion, solve_pip
from envforge.lock.questions import environment_question, pip_question, tools_question
from envforge.lock.rivals import refuse_rivals
from envforge.lock.source_build import is_source_stale, locked_source, packages_for_build, pin_commit
from envforge.plan.frameworks import FRAMEWORKS
from envforge.plan.model import Held, Plan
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
        return self.covers(package.name, *(package.provides if isinstance(package, CondaPackage) else ()))


NO_UPGRADE = Upgrade()


def plan_with_lock(project: Project, old: LockedEnvironment | None, upgrade: Upgrade = NO_UPGRADE) -> Plan:
    held = old.held if old else Held()
    if upgrade.covers("python"):
        held = replace(held, python=None)
    if held.framework and (framework := FRAMEWORKS.get(held.framework[0])):
        # A nightly's companions can move only together with it.
        names = (framework.name, *framework.aliases, *(held.found.wheels if held.found else ()))
        held = replace(held, framework=None, found=None) if upgrade.covers(*names) else held
    return make_plan(project, held, WheelCatalog(load_settings))


def stale_parts(plan: Plan, lock: LockedEnvironment) -> list[str]:
    """What the spec now asks for differently. It needs no index."""
    extensions = lock.pins.extensions
    differs = {
        "the extensions": {pin.asked for pin in extensions} != remote_extensions(plan).keys(),
        "the source": is_source_stale(plan, lock.pins.source, lock.pins.pip),
        "the base": lock.base.image != plan.base,
        "the tools": lock.pins.tools.inputs != tools_question(plan).inputs,
        "the conda packages": lock.pins.conda.inputs != environment_question(plan, extensions).inputs,
        "the pip packages": lock.pins.pip.inputs != pip_question(plan, lock.pins.conda, extensions).inputs,
    }
    return [part for part in differs if differs[part]]


def cudnn_version(plan: Plan, lock: LockedEnvironment | None) -> str | None:
    """The lock's, which is exact, or else the plan's."""
    if not (plan.cuda and plan.cuda.cudnn):
        return None
    return next(iter(lock.pins.cudnns.values() if lock else ()), plan.cuda.cudnn.version)


def require_fresh(plan: Plan, lock: LockedEnvironment | None) -> LockedEnvironment:
    name, remedy = shown(plan.project.lock_path), "Run `envforge lock`, and commit the lock."
    if lock is None:
        raise InputError(f"--locked needs {name}, which does not exist", remedy)
    if stale := stale_parts(plan, lock):
        raise InputError(f"{name} is stale: the spec has changed {listed(stale)}", remedy)
    return lock


@explaining()
def update_lock(
    plan: Plan,
    old: LockedEnvironment | None,
    settings: Settings,
    upgrade: Upgrade = NO_UPGRADE,
    progress: Progress = SILENT,
    *,
    seek_digest: bool = False,
) -> LockedEnvironment:
    """A missing base digest is sought only with `seek_digest`, or every build would wait for a registry."""
    before = old.pins if old else None

    def section(
        what: str, solve: Callable[..., PinsT], question: CondaQuestion | PipQuestion, pins: PinsT | None
    ) -> PinsT:
        keep = [package for package in pins.packages if not upgrade.moves(package)] if pins else []
        if pins and pins.inputs == question.inputs and len(keep) == len(pins.packages):
            return pins
        with progress.step(f"lock {what}"):
            try:
                return solve(question, keep, settings)
            except InputError as error:
                error.place = error.place or plan.project.place("packages")
                raise

    kept = [pin for pin in before.extensions if not upgrade.moves(pin)] if before else []
    extensions = pin_extensions(plan, kept, settings, progress)
    commit = None
    if plan.source_build and plan.framework:
        is_moved = upgrade.covers(plan.framework.name, *FRAMEWORKS[plan.framework.name].aliases)
        commit = pin_commit(
            plan, plan.source_build, before.source if before and not is_moved else None, settings
        )
    tools = section("the tools", solve_conda, tools_question(plan), before.tools if before else None)
    conda = section(
        "conda packages",
        solve_conda,
        environment_question(plan, extensions),
        before.conda if before else None,
    )
    for_pip = pip_question(plan, conda, extensions)
    pip = section("pip packages", solve_pip, for_pip, before.pip if before else None)
    source = None
    if plan.source_build:
        earlier = before.source if before and before.pip == pip else None
        is_kept = earlier and not is_source_stale(plan, earlier, pip)
        built_with = (
            earlier.built_with if earlier and is_kept else packages_for_build(plan, for_pip, pip, settings)
        )
        source = locked_source(plan.source_build, commit, built_with)
    pins = Pins(tools=tools, conda=conda, pip=pip, extensions=extensions, source=source)
    refuse_rivals(plan, pins)
    _refuse_unknown_upgrades(upgrade, plan, pins)
    for request in plan.requests.overrides:
        if request.name not in pins.names:
            progress.note(f"{request.place}: nothing requires {request.name}, so its override does nothing")

    base = old.base if old and old.base.image == plan.base else None
    if base is None or upgrade.covers("base") or (base.digest is None and seek_digest):
        fresh = pin_base(plan, settings)
        base = fresh if fresh.digest or base is None else base
    planned = plan.framework
    framework = planned and LockedFramework(name=planned.name, version=planned.version, found=planned.found)
    return LockedEnvironment(
        python=plan.python_minor, framework=framework, base=base, platforms={layout.PLATFORM: pins}
    )


def _refuse_unknown_upgrades(upgrade: Upgrade, plan: Plan, pins: Pins) -> None:
    known = {*pins.names, *(canonicalize_name(package.name) for package in pins.tools.packages), "base"}
    known |= {plan.framework.name} if plan.framework else set()
    if unknown := sorted(upgrade.names - known):
        raise InputError(
            f"there is no package `{unknown[0]}` in the lock", suggest(unknown[0], sorted(known))
        )
