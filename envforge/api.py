"""The public API: each command as a function. What `__all__` does not name may change in any release."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from packaging.utils import canonicalize_name

from envforge import pipeline
from envforge.build.base import find_base
from envforge.build.builder import build_image, last_built
from envforge.build.gpu_fit import require_named_gpus, warn_of_misfits
from envforge.build.service import prepare_service
from envforge.common.files import write_text
from envforge.common.progress import SILENT, Progress
from envforge.debug import attach, find_launch, gdb_script
from envforge.errors import BuildError, EnvforgeError, HostError, InputError
from envforge.host.engine import engine_errors, ready_engine
from envforge.host.gpus import host_gpus
from envforge.host.settings import load_settings
from envforge.importing.importer import import_into
from envforge.importing.report import ImportReport
from envforge.lock.base_image import replacement_for
from envforge.lock.file import lock_text
from envforge.lock.locker import NO_UPGRADE, Upgrade, require_fresh, stale_parts, update_lock
from envforge.render.machine import Machine
from envforge.render.rendering import render as render_files
from envforge.render.workspace import pending_changes
from envforge.report.model import Environment, Report
from envforge.run import run_in_container
from envforge.spec.project import DEFAULT_SPEC, new_spec_path

__all__ = [
    "BuildError",
    "EnvforgeError",
    "HostError",
    "ImportReport",
    "InputError",
    "Progress",
    "Report",
    "build",
    "debug",
    "import_files",
    "lock",
    "plan",
    "render",
    "run",
    "verify",
]

SpecPath = str | PathLike[str]


def import_files(files: SpecPath | Iterable[SpecPath], spec: SpecPath = DEFAULT_SPEC) -> ImportReport:
    """Create the spec, or extend it, from requirements, conda, shell or launch files. None is executed."""
    paths = [files] if isinstance(files, str | PathLike) else files
    return import_into(new_spec_path(Path(spec)), map(Path, paths))


def plan(spec: SpecPath = DEFAULT_SPEC, *, progress: Progress = SILENT) -> Report:
    """The versions that the spec comes to, and why. Only a build that the data lacks needs an index."""
    chosen, pinned = pipeline.load(Path(spec), progress)
    return Report(
        (Environment.of(chosen, None if pinned is None or stale_parts(chosen, pinned) else pinned),)
    )


def lock(
    spec: SpecPath = DEFAULT_SPEC,
    *,
    upgrade: bool | Iterable[str] = False,
    locked: bool = False,
    progress: Progress = SILENT,
) -> bool:
    """Bring the lock up to date, and tell whether it changed. `upgrade` is True for all pins, or names."""
    names = () if isinstance(upgrade, bool) else [upgrade] if isinstance(upgrade, str) else upgrade
    moves = Upgrade(upgrade is True, frozenset(map(canonicalize_name, names)))
    if locked and moves != NO_UPGRADE:
        raise InputError("--locked forbids what --upgrade asks for", "Give one of them.")
    with pipeline.taking_turn(Path(spec), progress):
        chosen, old = pipeline.load(Path(spec), progress, moves)
        new = (
            require_fresh(chosen, old)
            if locked
            else update_lock(chosen, old, load_settings(), moves, progress, seek_digest=True)
        )
        return new != old and write_text(chosen.project.lock_path, lock_text(new))


def render(
    spec: SpecPath = DEFAULT_SPEC,
    *,
    check: bool = False,
    force: bool = False,
    locked: bool = False,
    progress: Progress = SILENT,
) -> list[Path]:
    """Write the files, locking first if needed, and return those that changed. `check` only finds them."""
    if check:
        chosen, old = pipeline.load(Path(spec), progress)
        if old is None or stale_parts(chosen, old):
            return [chosen.project.lock_path]
        return pending_changes(chosen.project, render_files(chosen, old)).paths
    with pipeline.taking_turn(Path(spec), progress):
        chosen, old = pipeline.load(Path(spec), progress)
        machine = Machine.of(chosen.project, None)
        written = pipeline.write_files(
            chosen, old, machine.settings, force=force, locked=locked, progress=progress
        )
        pipeline.write_local_override(
            chosen.project, machine, replacement_for(written.lock.base, machine.settings)
        )
    return written.paths


def build(
    spec: SpecPath = DEFAULT_SPEC,
    *,
    verify: bool = True,
    force: bool = False,
    locked: bool = False,
    require_gpu: bool = False,
    progress: Progress = SILENT,
) -> Report:
    """Lock, render, build and verify. A failed check is in the report; any other failure is raised."""
    if require_gpu and not verify:
        raise InputError("--no-verify leaves out the check that --require-gpu asks for", "Give one of them.")
    with pipeline.taking_turn(Path(spec), progress), engine_errors():
        chosen, old = pipeline.load(Path(spec), progress)
        project = chosen.project
        if locked:
            require_fresh(chosen, old)
        engine, machine = pipeline.ready_host(project)
        pipeline.clear_leftovers(project, engine, progress)
        # Before the base is pulled, which may take long too.
        warned = warn_of_misfits(chosen, host_gpus() if chosen.cuda else (), progress)
        written = pipeline.write_files(
            chosen, old, machine.settings, force=force, locked=locked, progress=progress
        )
        base = find_base(project, written.lock.base, engine, machine.settings, progress)
        machine, gpus = machine.with_gpus(project, engine, base.id)
        warn_of_misfits(chosen, gpus.gpus, progress, warned)
        pipeline.write_local_override(
            project, machine, None if base.reference == written.lock.base.reference else base.reference
        )
        if verify:
            require_named_gpus(project, gpus, progress)
        image = build_image(chosen, written.lock, written.rendering.inputs, base, engine, machine, progress)
        if not verify:
            return Report((Environment.of(chosen, written.lock, image.name),))
        return pipeline.verify_image(
            chosen, written.lock, image, engine, machine, gpus, progress, reuse=True, require_gpu=require_gpu
        )


def verify(
    spec: SpecPath = DEFAULT_SPEC, *, require_gpu: bool = False, progress: Progress = SILENT
) -> Report:
    """Run every check again, in the image last built."""
    with pipeline.taking_turn(Path(spec), progress), engine_errors():
        chosen, pinned = pipeline.load(Path(spec), progress)
        engine, machine = pipeline.ready_host(chosen.project)
        pipeline.clear_leftovers(chosen.project, engine, progress)
        image = last_built(chosen.project, engine)
        if pinned is None:
            raise InputError("there is no lock to check the image against", "Run `envforge build`.")
        pipeline.note_if_outdated(chosen, pinned, image, progress)
        machine, gpus = machine.with_gpus(chosen.project, engine, image.id)
        require_named_gpus(chosen.project, gpus, progress)
        warn_of_misfits(chosen, gpus.gpus, progress)
        return pipeline.verify_image(
            chosen, pinned, image, engine, machine, gpus, progress, reuse=False, require_gpu=require_gpu
        )


def run(spec: SpecPath = DEFAULT_SPEC, command: Sequence[str] = (), *, progress: Progress = SILENT) -> int:
    """Run a command, or a shell, in the image last built, and return its exit status."""
    chosen, pinned = pipeline.load(Path(spec), SILENT)
    with engine_errors():
        engine, machine = pipeline.ready_host(chosen.project)
        image = last_built(chosen.project, engine)
        machine, gpus = machine.with_gpus(chosen.project, engine, image.id)
    require_named_gpus(chosen.project, gpus, progress)
    pipeline.note_if_outdated(chosen, pinned, image, progress)
    service = prepare_service(chosen.project, image.name, machine)
    status = run_in_container(chosen.project, service, command, progress)
    if status:
        engine.require_answer()
    return status


def debug(spec: SpecPath, name: str, *, pid: int | None = None, progress: Progress = SILENT) -> int:
    """Run a launch entry, or a file of the workspace, under the terminal's gdb; return its exit status."""
    chosen, _ = pipeline.load(Path(spec), SILENT)
    launch = find_launch(chosen, name)
    if launch.kind == "attach":
        with engine_errors():
            ready_engine()
        return attach(chosen.project, launch, pid)
    if pid is not None:
        raise InputError(f"`{name}` starts its own process", "Remove --pid, or name an entry with `attach`.")
    return run(spec, ["bash", "-ec", gdb_script(launch)], progress=progress)
