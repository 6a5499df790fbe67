"""One lock for all the variants of a spec."""

from collections.abc import Sequence
from functools import cache

from packaging.utils import canonicalize_name

from envforge.common.progress import Progress
from envforge.common.text import suggest
from envforge.errors import InputError
from envforge.host.settings import Settings
from envforge.lock.base_image import may_ask_registry, pin_base
from envforge.lock.locker import NO_UPGRADE, Answers, Upgrade, update_lock
from envforge.lock.model import Lock, LockedBase, LockedEnvironment
from envforge.plan.matrix import MatrixPlan, naming
from envforge.plan.model import Plan


def update_whole_lock(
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
    answers = _answers_in(old) if upgrade == NO_UPGRADE else {}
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
            updated[plan.project.label] = update_lock(
                plan, earlier, settings, upgrade, progress, answers, base_of(plan, earlier)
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


def _answers_in(lock: Lock) -> Answers:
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
