"""The public API: each command as a function. What `__all__` does not name may change in any release."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from envforge.build.orders import Sharing
from envforge.common.encoding import noting_encodings
from envforge.common.files import write_text
from envforge.common.progress import SILENT, Progress
from envforge.common.words import printable
from envforge.container.service import prepare_service
from envforge.errors import BuildError, EnvforgeError, HostError, InputError
from envforge.host.engine import engine_errors, ready_engine
from envforge.host.machine import Machine
from envforge.host.settings import load_settings
from envforge.importing.report import ImportReport
from envforge.lock.base_image import replacement_for
from envforge.lock.file import lock_text
from envforge.lock.locker import NO_UPGRADE, Upgrade
from envforge.lock.whole import update_whole_lock
from envforge.pipeline.building import Options, build_all
from envforge.pipeline.hosting import as_last_built, ready_host
from envforge.pipeline.loading import load, taking_turn, the_one
from envforge.pipeline.verifying import verify_again
from envforge.pipeline.writing import outdated_files, pinned, write_files, write_local_override
from envforge.report.model import Environment, Report
from envforge.report.sbom import cyclonedx
from envforge.spec.project import DEFAULT_SPEC, new_spec_path
from envforge.terminal.debug import attach, find_launch, gdb_script
from envforge.terminal.run import run_in_container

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
    "sbom",
    "verify",
]

SpecPath = str | PathLike[str]
Only = str | Sequence[str]
"""Names of variants, or patterns such as py3.11-*. None at all stands for every variant."""


def import_files(files: SpecPath | Iterable[SpecPath], spec: SpecPath = DEFAULT_SPEC) -> ImportReport:
    """Create the spec, or extend it, from requirements, conda, shell or launch files. None is executed."""
    from envforge.importing.importer import import_into  # slow to import

    paths = [files] if isinstance(files, str | PathLike) else files
    encodings: list[str] = []
    with noting_encodings(encodings.append):
        report = import_into(new_spec_path(Path(spec)), map(Path, paths))
    return replace(report, guessed=(*map(printable, encodings), *report.guessed))


def plan(spec: SpecPath = DEFAULT_SPEC, *, only: Only = (), progress: Progress = SILENT) -> Report:
    """The versions that the spec comes to, and why. Only a build that the data lacks needs an index."""
    with noting_encodings(progress.note):
        loaded = load(Path(spec), only, progress)
    environments = tuple(Environment.of(one, loaded.fresh_lock(one)) for one in loaded.chosen)
    return Report(environments, () if only else loaded.matrix.dropped)


def lock(
    spec: SpecPath = DEFAULT_SPEC,
    *,
    upgrade: bool | Iterable[str] = False,
    locked: bool = False,
    only: Only = (),
    progress: Progress = SILENT,
) -> bool:
    """Bring the lock up to date, and tell whether it changed. `upgrade` is True for all pins, or names."""
    names = () if isinstance(upgrade, bool) else [upgrade] if isinstance(upgrade, str) else upgrade
    moves = Upgrade(upgrade is True, frozenset(map(canonicalize_name, names)))
    if locked and moves != NO_UPGRADE:
        raise InputError("--locked forbids what --upgrade asks for", "Give one of them.")
    with noting_encodings(progress.note), taking_turn(Path(spec), progress):
        loaded = load(Path(spec), only, progress, moves)
        if locked:
            loaded.require_fresh()
            return False
        matrix, old = loaded.matrix, loaded.lock
        new = update_whole_lock(
            matrix, loaded.chosen, old, load_settings(), progress, moves, seek_digest=True
        )
        return new != old and write_text(matrix.project.lock_path, lock_text(new))


def render(
    spec: SpecPath = DEFAULT_SPEC,
    *,
    check: bool = False,
    force: bool = False,
    locked: bool = False,
    only: Only = (),
    progress: Progress = SILENT,
) -> list[Path]:
    """Write the files, locking first if needed, and return those that changed. `check` only finds them."""
    if check:
        with noting_encodings(progress.note):
            return outdated_files(load(Path(spec), only, progress))
    with noting_encodings(progress.note), taking_turn(Path(spec), progress):
        loaded, settings = load(Path(spec), only, progress), load_settings()
        written = write_files(loaded, settings, force=force, locked=locked, progress=progress)
        for one in loaded.chosen:
            base = replacement_for(pinned(written.lock, one).base, settings)
            write_local_override(one.project, Machine.of(one.project, None), base, progress)
    return written.paths


def build(
    spec: SpecPath = DEFAULT_SPEC,
    *,
    verify: bool = True,
    force: bool = False,
    locked: bool = False,
    require_gpu: bool = False,
    only: Only = (),
    push: bool = False,
    builder: str | None = None,
    cache_from: str | None = None,
    cache_to: str | None = None,
    progress: Progress = SILENT,
) -> Report:
    """Lock, render, build and verify. A failed check, push or variant is in the report, and not raised."""
    options = Options(verify, force, locked, require_gpu, builder, Sharing(push, cache_from, cache_to))
    with noting_encodings(progress.note), taking_turn(Path(spec), progress), engine_errors():
        return build_all(load(Path(spec), only, progress), options, progress)


def verify(
    spec: SpecPath = DEFAULT_SPEC, *, require_gpu: bool = False, only: Only = (), progress: Progress = SILENT
) -> Report:
    """Run every check again, in the image last built."""
    with noting_encodings(progress.note), taking_turn(Path(spec), progress), engine_errors():
        return verify_again(load(Path(spec), only, progress), progress, require_gpu=require_gpu)


def sbom(spec: SpecPath = DEFAULT_SPEC, *, only: Only = (), progress: Progress = SILENT) -> dict[str, Any]:
    """A CycloneDX document of what the lock pins."""
    with noting_encodings(progress.note):
        loaded = load(Path(spec), only, progress)
    chosen = the_one(loaded.chosen)
    if (environment := loaded.fresh_lock(chosen)) is None:
        raise InputError("the lock is missing or stale", "Run `envforge lock`.")
    return cyclonedx(chosen, environment)


def run(
    spec: SpecPath = DEFAULT_SPEC,
    command: Sequence[str] = (),
    *,
    only: Only = (),
    progress: Progress = SILENT,
) -> int:
    """Run a command, or a shell, in the image last built, and return its exit status."""
    with noting_encodings(progress.note):
        loaded = load(Path(spec), only, SILENT)
    with engine_errors():
        engine = ready_host(loaded)
        chosen = the_one(loaded.for_engine(engine))
        image, machine, _ = as_last_built(loaded, chosen, engine, progress)
    service = prepare_service(chosen.project, image.name, machine)
    status = run_in_container(chosen.project, service, command, progress)
    if status:
        engine.require_answer()
    return status


def debug(
    spec: SpecPath, name: str, *, pid: int | None = None, only: Only = (), progress: Progress = SILENT
) -> int:
    """Run a launch entry, or a file of the workspace, under the terminal's gdb; return its exit status."""
    with noting_encodings(SILENT.note):  # `run` gives the notes
        loaded = load(Path(spec), only, SILENT)
    with engine_errors():
        chosen = the_one(loaded.for_engine(ready_engine()) if len(loaded.chosen) > 1 else loaded.chosen)
    launch = find_launch(chosen, name)
    if launch.kind == "attach":
        with engine_errors():
            ready_engine()
        return attach(chosen.project, launch, pid)
    if pid is not None:
        raise InputError(f"`{name}` starts its own process", "Remove --pid, or name an entry with `attach`.")
    return run(spec, ["bash", "-ec", gdb_script(launch)], only=only, progress=progress)
