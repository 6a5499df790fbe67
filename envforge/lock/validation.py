"""Whether a lock still matches its spec, and whether it has lost a package."""

import re
from collections.abc import Sequence

from packaging.utils import canonicalize_name

from envforge.common.files import display_path
from envforge.common.hashing import digest
from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.lock.extensions import remote_extensions
from envforge.lock.model import (
    FORMAT_VERSION,
    Lock,
    LockedEnvironment,
    Pins,
)
from envforge.lock.solve_requests import (
    CondaSolveRequest,
    PipSolveRequest,
    conda_solve_request,
    pip_solve_request,
    tools_solve_request,
)
from envforge.lock.source_build import (
    is_source_stale,
)
from envforge.plan.model import Plan


def stale_parts(plan: Plan, lock: LockedEnvironment) -> list[str]:
    """What the spec now asks for differently. It needs no index."""
    extensions = lock.pins.extensions
    for_pip, pip = pip_solve_request(plan, lock.pins.conda, extensions), lock.pins.pip
    differs = {
        "the extensions": {pin.asked for pin in extensions} != remote_extensions(plan).keys(),
        "the source": is_source_stale(plan, lock.pins.source, lock.pins.pip),
        "the base": lock.base.image != plan.base,
        "the tools": lock.pins.tools.inputs != tools_solve_request(plan).inputs,
        "the conda packages": lock.pins.conda.inputs != conda_solve_request(plan, extensions).inputs,
        # An earlier release did not run setup.py, and its lock stays good for --locked.
        "the pip packages": pip.inputs != for_pip.inputs or pip.setup_py not in (None, for_pip.setup_py),
    }
    return [part for part in differs if differs[part]]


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


SECTIONS = {"tools": "tools", "conda": "conda packages", "pip": "pip packages"}
DAMAGE_REMEDY = (
    "Restore the lock file from version control, or run `envforge lock`, which keeps the remaining pins."
)
_DAMAGED = "damaged"
"""Stands for a section's inputs. No question has that digest, so the section is solved again."""


def checksums(pins: Pins) -> dict[str, str]:
    """Of the names alone, so that two branches which upgrade different packages still merge."""
    names = {key: sorted(package.name for package in getattr(pins, key).packages) for key in SECTIONS}
    # These follow the pip packages in the file, so a cut may take them alone.
    names["pip"] += sorted(extension.name for extension in pins.extensions)
    names["pip"] += sorted(pins.source.built_with) if pins.source else []
    return {key: digest(names[key]) for key in SECTIONS}


def with_damage_marked(lock: Lock, plans: Sequence[Plan]) -> Lock:
    """The result keeps nothing of the file's format, so it equals a new lock with the same pins."""
    planned = {(plan.project.environment, str(plan.project.platform)): plan for plan in plans}
    environments = {}
    for name, environment in lock.environments.items():
        platforms = {}
        for platform, pins in environment.platforms.items():
            damaged = []
            if lock.version == FORMAT_VERSION:
                damaged = [key for key, own in checksums(pins).items() if getattr(pins, key).checksum != own]
            # A solver always pins some pip packages, so a lock with none was made by hand.
            elif pins.pip.packages and (plan := planned.get((name, platform))):
                damaged = list(_missing_requests(plan, pins))
            platforms[platform] = _marked(pins, damaged)
        environments[name] = environment.model_copy(update={"platforms": platforms})
    return Lock(environments=environments)


def damage_in(plan: Plan, lock: LockedEnvironment) -> str | None:
    """A sentence about the sections that `with_damage_marked` has marked."""
    damaged = [words for key, words in SECTIONS.items() if getattr(lock.pins, key).inputs == _DAMAGED]
    if not damaged:
        return None
    missing = [name for names in _missing_requests(plan, lock.pins).values() for name in names]
    fault = (
        f"it lacks {join_words(missing)}"
        if missing
        else f"its {join_words(damaged)} are not the packages that envforge pinned"
    )
    return f"{display_path(plan.project.lock_path)} is damaged: {fault}"


def _marked(pins: Pins, damaged: Sequence[str]) -> Pins:
    sections = {}
    for key in SECTIONS:
        section = getattr(pins, key)
        inputs = _DAMAGED if key in damaged else section.inputs
        sections[key] = section.model_copy(update={"inputs": inputs, "checksum": None})
    return pins.model_copy(update=sections)


def _missing_requests(plan: Plan, pins: Pins) -> dict[str, list[str]]:
    """By section, the packages that the spec asks for and the lock lacks. A stale section is left out."""
    # The spec need not name its compiler, and the `tools` check uses it.
    compiler = {canonicalize_name(re.split(r"[^\w.-]", text)[0]) for text in plan.compiler.conda}
    questions: dict[str, CondaSolveRequest | PipSolveRequest] = {
        "tools": tools_solve_request(plan),
        "conda": conda_solve_request(plan, pins.extensions),
        "pip": pip_solve_request(plan, pins.conda, pins.extensions),
    }
    missing = {}
    for key in SECTIONS:
        section, solve_request = getattr(pins, key), questions[key]
        present = {canonicalize_name(package.name) for package in section.packages} | compiler
        names = sorted(name for name in solve_request.required if canonicalize_name(name) not in present)
        if names and section.inputs in (solve_request.inputs, _DAMAGED):
            missing[key] = names
    return missing
