"""Pins the commit that a framework is built from, and the packages that its build needs."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from envforge.common.git import commit_of
from envforge.errors import InputError
from envforge.host.settings import Settings
from envforge.lock.git_source import remote_commit
from envforge.lock.model import CondaPins, LockedSource, PipPins
from envforge.lock.pip import solve_pip
from envforge.lock.solve_requests import PipSolveRequest
from envforge.plan.model import Plan
from envforge.plan.source.model import Folder, Repository, SourcePlan


def is_source_stale(plan: Plan, pin: LockedSource | None, pip: PipPins) -> bool:
    """How it is compiled is no part of this."""
    if plan.source_build is None or pin is None:
        return bool(plan.source_build or pin)
    origin = plan.source_build.origin
    has_moved = isinstance(origin, Folder) and _local_commit(plan, origin) != pin.commit
    needed = set(plan.requests.for_source_build) & {package.name for package in pip.packages}
    return has_moved or (pin.url, pin.ref) != _asked(origin) or not needed <= set(pin.built_with)


def blas_notes(plan: Plan, conda: CondaPins) -> Iterator[str]:
    """An earlier release locked the pthreads build, and so does a solve that has no other choice."""
    is_asked = any(request.name == "openblas" and request.formerly for request in plan.requests.conda)
    if is_asked and any(pin.name == "openblas" and "pthreads" in pin.file for pin in conda.packages):
        yield (
            "the lock has the pthreads build of OpenBLAS, which can hang under torch's OpenMP; run "
            "`envforge lock --upgrade openblas`, and remove any conda package that asks for that build"
        )


def locked_source(source: SourcePlan, commit: str | None, built_with: tuple[str, ...]) -> LockedSource:
    url, ref = _asked(source.origin)
    return LockedSource(url=url, ref=ref, commit=commit, built_with=built_with)


def _asked(origin: Repository | Folder) -> tuple[str | None, str | None]:
    return (origin.url, origin.ref) if isinstance(origin, Repository) else (None, None)


def pin_commit(plan: Plan, source: SourcePlan, kept: LockedSource | None, settings: Settings) -> str | None:
    origin = source.origin
    if isinstance(origin, Folder):
        return _local_commit(plan, origin)
    if kept and kept.commit and (kept.url, kept.ref) == _asked(origin):
        return kept.commit
    try:
        return remote_commit(origin.url, origin.ref, settings)
    except InputError as error:
        error.place = origin.place
        raise


def packages_for_build(
    plan: Plan, solve_request: PipSolveRequest, pins: PipPins, settings: Settings
) -> tuple[str, ...]:
    """With their dependencies. The rest come after the build, so that adding one compiles nothing."""
    requests = tuple(
        request for request in solve_request.requests if request.name in plan.requests.for_source_build
    )
    part = solve_pip(replace(solve_request, requests=requests), pins.packages, settings)
    return tuple(package.name for package in part.packages)


def _local_commit(plan: Plan, folder: Folder) -> str | None:
    if not folder.is_checkout:
        return None
    head = commit_of(folder.path, "HEAD")
    if folder.ref and (head is None or commit_of(folder.path, folder.ref) != head):
        git = f"git -C {shlex.quote(str(folder.path))}"
        raise InputError(
            f"{folder.typed} is not at {folder.ref}",
            f"Run `{git} checkout --recurse-submodules {folder.ref}`, "
            "or remove `ref` to build the folder as it is.",
            place=folder.place,
        )
    # Committing a lock that is in the checkout would make it stale.
    return None if plan.project.workspace.is_relative_to(folder.path) else head
