"""Brings the lock and the rendered files up to date."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from envforge.commands.project import ResolvedProject
from envforge.common.files import write_text
from envforge.common.git import would_be_committed
from envforge.common.progress import Progress
from envforge.host.machine import Machine
from envforge.host.settings import Settings
from envforge.lock.file import lock_text
from envforge.lock.model import Lock, LockedEnvironment
from envforge.lock.update import update_lock
from envforge.plan.model import Plan
from envforge.render.compose_overrides import LOCAL_FILE, is_another_folders, local_override
from envforge.render.git_listings import listed_folders, listing_folder
from envforge.render.manifest import current_text
from envforge.render.rendering import Rendering, render
from envforge.render.workspace import pending_changes
from envforge.spec.project import PERSONAL_SPEC, Project


@dataclass(frozen=True)
class RenderResult:
    lock: Lock
    renderings: dict[str, Rendering]
    paths: list[Path]


def pinned(lock: Lock, plan: Plan) -> LockedEnvironment:
    """From a lock that was just found or made fresh."""
    environment = lock.of(plan.project)
    assert environment
    return environment


def outdated_files(resolved: ResolvedProject) -> list[Path]:
    if not all(map(resolved.fresh_lock, resolved.chosen)) or (resolved.unused_pins and not resolved.only):
        return [resolved.matrix.project.lock_path]
    paths = pending_changes(resolved.matrix, _renderings(resolved.chosen, resolved.lock)).paths
    return list(dict.fromkeys([*paths, *_copied_overrides(resolved.chosen)]))


def _copied_overrides(plans: Iterable[Plan]) -> list[Path]:
    paths = [(plan.project, plan.project.workspace / plan.project.folder / LOCAL_FILE) for plan in plans]
    return [path for project, path in paths if is_another_folders(project, current_text(path) or "")]


def write_files(
    resolved: ResolvedProject, settings: Settings, *, force: bool, locked: bool, progress: Progress
) -> RenderResult:
    """Nothing is written, not even the lock, until all of it is known to be safe."""
    project, lock = resolved.matrix.project, resolved.lock
    if locked:
        resolved.require_fresh()
    else:
        lock = update_lock(resolved.matrix, resolved.chosen, lock, settings, progress)
    renderings = _renderings(resolved.chosen, lock)
    changes = pending_changes(resolved.matrix, renderings)
    if not force:
        changes.require_no_conflict()
    if lock != resolved.lock:
        changes.writes = {project.lock_path: lock_text(lock), **changes.writes}
    changes.apply()
    for note in changes.notes:
        progress.note(note)
    if (project.workspace / PERSONAL_SPEC).exists() and would_be_committed(project.workspace, PERSONAL_SPEC):
        progress.note(f"{PERSONAL_SPEC} holds your personal settings, so add it to .gitignore")
    return RenderResult(lock, renderings, [*changes.paths, *_copied_overrides(resolved.chosen)])


def _renderings(plans: Iterable[Plan], lock: Lock) -> dict[str, Rendering]:
    return {plan.project.label: render(plan, pinned(lock, plan)) for plan in plans}


def write_local_override(project: Project, machine: Machine, base: str | None, progress: Progress) -> None:
    machine.state.remember_spec(project)
    machine.write_secrets()
    if machine.has_unreachable_source:
        progress.note(
            "a proxy or mirror is on this machine's loopback address, which a rootless engine's builds and "
            "containers usually cannot reach; in your config, use another address of this machine"
        )
    for context in listed_folders(project):  # compose needs the folder, even before initialize.sh fills it
        write_text(listing_folder(project, context) / ".gitignore", "*\n")
    path = project.workspace / project.folder / LOCAL_FILE
    write_text(path, local_override(project, machine, base), private=True)
