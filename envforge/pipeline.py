"""The steps that the commands share, each of which joins several stages."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from envforge.build.builder import Image
from envforge.build.service import prepare_service, require_mount_sources
from envforge.common.files import remove_drafts, write_text
from envforge.common.git import would_be_committed
from envforge.common.progress import Progress
from envforge.errors import HostError
from envforge.host.check_containers import check_containers, remove_check_container
from envforge.host.engine import Engine, ready_engine
from envforge.host.folder_lock import locking
from envforge.host.gpus import ContainerGpus
from envforge.host.settings import Settings
from envforge.host.state import State
from envforge.lock.file import lock_text, read_lock
from envforge.lock.locker import NO_UPGRADE, Upgrade, plan_with_lock, require_fresh, stale_parts, update_lock
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.render.machine import Machine
from envforge.render.overrides import (
    FOLDER,
    IMAGE_FILE,
    LOCAL_FILE,
    image_override,
    last_verified,
    local_override,
)
from envforge.render.rendering import Rendering
from envforge.render.rendering import render as render_files
from envforge.render.workspace import pending_changes
from envforge.report.model import Environment, Report
from envforge.spec.project import PERSONAL_SPEC, Project, load_project
from envforge.verify.results import requiring_gpu


@contextmanager
def taking_turn(spec: Path, progress: Progress) -> Iterator[None]:
    """Keeps other runs out of the spec's folder. Load the spec inside, as the wait may have been long."""
    workspace = load_project(spec).workspace
    waiting = f"another envforge is at work in {workspace}; waiting for it to finish"
    try:
        with locking(workspace, before_waiting=lambda: progress.note(waiting)):
            yield
    except OSError as error:
        raise HostError.of(error) from None


def load(
    spec: Path, progress: Progress, upgrade: Upgrade = NO_UPGRADE
) -> tuple[Plan, LockedEnvironment | None]:
    project = load_project(spec)
    old = read_lock(project.lock_path)
    chosen = plan_with_lock(project, old, upgrade)
    for note in chosen.notes:
        progress.note(note)
    return chosen, old


def ready_host(project: Project) -> tuple[Engine, Machine]:
    require_mount_sources(project)
    engine = ready_engine()
    State.of(project).remember_spec(project)
    return engine, Machine.of(project, engine)


def clear_leftovers(project: Project, engine: Engine, progress: Progress) -> None:
    """Only in our turn, when whatever is there must be from a run that was killed."""
    remove_drafts(State.of(project).folder)
    for name, workspace in check_containers(engine).items():
        if workspace == project.workspace:
            remove_check_container(engine, name)
            progress.note(f"removed the container {name}, which an earlier run left behind")


@dataclass(frozen=True)
class Written:
    lock: LockedEnvironment
    rendering: Rendering
    paths: list[Path]


def write_files(
    chosen: Plan,
    old: LockedEnvironment | None,
    settings: Settings,
    *,
    force: bool,
    locked: bool,
    progress: Progress,
) -> Written:
    """Nothing is written, not even the lock, until all of it is known to be safe."""
    new = require_fresh(chosen, old) if locked else update_lock(chosen, old, settings, progress=progress)
    rendering = render_files(chosen, new)
    changes = pending_changes(chosen.project, rendering)
    if not force:
        changes.require_no_conflict()
    if new != old:
        changes.writes = {chosen.project.lock_path: lock_text(new), **changes.writes}
    changes.apply()
    for note in changes.notes:
        progress.note(note)
    workspace = chosen.project.workspace
    if (workspace / PERSONAL_SPEC).exists() and would_be_committed(workspace, PERSONAL_SPEC):
        progress.note(f"{PERSONAL_SPEC} is yours alone: add it to .gitignore")
    return Written(new, rendering, changes.paths)


def write_local_override(project: Project, machine: Machine, base: str | None) -> None:
    machine.state.remember_spec(project)
    machine.write_secrets()
    write_text(project.workspace / FOLDER / LOCAL_FILE, local_override(project, machine, base), private=True)


def note_if_outdated(
    chosen: Plan, pinned: LockedEnvironment | None, image: Image, progress: Progress
) -> None:
    if pinned is None or stale_parts(chosen, pinned) or render_files(chosen, pinned).inputs != image.inputs:
        progress.note(
            f"the spec or lock has changed since {image.name} was built; `envforge build` catches up"
        )


def verify_image(
    chosen: Plan,
    pinned: LockedEnvironment,
    image: Image,
    engine: Engine,
    machine: Machine,
    gpus: ContainerGpus,
    progress: Progress,
    *,
    reuse: bool,
    require_gpu: bool,
) -> Report:
    from envforge.verify.verifier import Verifier  # testcontainers is slow to import, and only needed here

    service = prepare_service(chosen.project, image.name, machine)
    checks = Verifier(chosen, pinned, image, service, engine, machine, gpus, progress, reuse).run()
    # One of the user's own checks failing is a reason to open the container, not to distrust it.
    is_sound = all(
        check.status != "failed" or check.id.startswith(("test:", "launch:", "import:")) for check in checks
    )
    _record_verdict(chosen.project, image, is_sound, engine, progress)
    checks = requiring_gpu(checks, chosen) if require_gpu else checks
    return Report((Environment.of(chosen, pinned, image.name, tuple(checks)),))


def _record_verdict(
    project: Project, image: Image, is_sound: bool, engine: Engine, progress: Progress
) -> None:
    """An image that fails takes back its own pass, and never another's."""
    earlier = last_verified(project.workspace)
    if not is_sound and earlier and earlier != image.name and engine.image(earlier):
        progress.note(
            f"{earlier} stays the verified image; the editor opens it with the files it was built from"
        )
    elif (folder := project.workspace / FOLDER).is_dir():
        write_text(folder / IMAGE_FILE, image_override(image.name if is_sound else None))
