"""Brings a lock up to date with its spec, moving as little as it can."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from packaging.utils import canonicalize_name

from envforge.common.files import display_path
from envforge.common.progress import Progress
from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.explain.explaining import explaining
from envforge.host.settings import Settings, load_settings
from envforge.lock.catalog import WheelCatalog
from envforge.lock.damage import damage_in
from envforge.lock.extensions import pin_extensions, remote_extensions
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
from envforge.lock.pip import solve_pip
from envforge.lock.questions import (
    CondaQuestion,
    PipQuestion,
    environment_question,
    pip_question,
    tools_question,
)
from envforge.lock.rivals import refuse_rivals
from envforge.lock.source_build import (
    blas_notes,
    is_source_stale,
    locked_source,
    packages_for_build,
    pin_commit,
)
from envforge.plan.frameworks import FRAMEWORKS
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
        return self.covers(package.name, *(package.provides if isinstance(package, CondaPackage) else ()))


NO_UPGRADE = Upgrade()
Answers = dict[tuple[str, str], Any]
"""Pins, by platform and question. Variants that ask the same get the same, and so share a layer."""


def plan_with_lock(project: Project, old: Lock = NO_LOCK, upgrade: Upgrade = NO_UPGRADE) -> Plan:
    held = old.held(project)
    if upgrade.covers("python"):
        held = replace(held, python=None)
    if held.framework and (framework := FRAMEWORKS.get(held.framework[0])):
        # A nightly's companions can move only together with it.
        names = (framework.name, *framework.aliases, *(held.found.wheels if held.found else ()))
        held = replace(held, framework=None, found=None) if upgrade.covers(*names) else held
    return make_plan(project, held, WheelCatalog(load_settings, project.platform))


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
    name, remedy = display_path(plan.project.lock_path), "Run `envforge lock`, and commit the lock."
    if not plan.project.lock_path.exists():
        raise InputError(f"--locked needs {name}, which does not exist", remedy)
    if lock is None:
        raise InputError(
            f"{name} is stale: it lacks {plan.project.label} for {plan.project.platform}", remedy
        )
    if stale := stale_parts(plan, lock):
        raise InputError(f"{name} is stale: the spec has changed {join_words(stale)}", remedy)
    return lock


def _solve_conda(question: CondaQuestion, keep: list[CondaPackage], settings: Settings) -> CondaPins:
    from envforge.lock.conda import solve_conda  # rattler is slow to import

    return solve_conda(question, keep, settings)


@explaining()
def update_lock(
    plan: Plan,
    old: LockedEnvironment | None,
    settings: Settings,
    upgrade: Upgrade,
    progress: Progress,
    answers: Answers,
    base: LockedBase,
) -> LockedEnvironment:
    before, platform = old.pins if old else None, str(plan.project.platform)
    if old and (damage := damage_in(plan, old)):
        progress.note(f"{damage}; locking again, and keeping the pins that are left")

    def section(
        what: str, solve: Callable[..., PinsT], question: CondaQuestion | PipQuestion, pins: PinsT | None
    ) -> PinsT:
        keep = [package for package in pins.packages if not upgrade.moves(package)] if pins else []
        if pins and pins.inputs == question.inputs and len(keep) == len(pins.packages):
            return pins
        if (platform, question.inputs) not in answers:
            with progress.step(
                f"lock {what}" + (f" of {plan.project.variant}" if plan.project.variant else "")
            ):
                try:
                    answers[platform, question.inputs] = solve(question, keep, settings)
                except InputError as error:
                    error.place = error.place or plan.project.place("packages")
                    raise
        answer: PinsT = answers[platform, question.inputs]
        return answer

    kept = [pin for pin in before.extensions if not upgrade.moves(pin)] if before else []
    extensions = pin_extensions(plan, kept, settings, progress)
    commit = None
    if plan.source_build and plan.framework:
        is_moved = upgrade.covers(plan.framework.name, *FRAMEWORKS[plan.framework.name].aliases)
        commit = pin_commit(
            plan, plan.source_build, before.source if before and not is_moved else None, settings
        )
    tools = section("the tools", _solve_conda, tools_question(plan), before.tools if before else None)
    conda = section(
        "conda packages",
        _solve_conda,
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
