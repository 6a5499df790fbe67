"""The public API has a function for each command. Names outside `__all__` may change in any release."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from packaging.utils import canonicalize_name

from envforge.build.images import RegistryOptions
from envforge.commands.build import BuildOptions, build_all
from envforge.commands.dap import serve_editor
from envforge.commands.debug import DebugRequest, debug_entry
from envforge.commands.dev_container import exec_command, stop_containers
from envforge.commands.project import require_single, resolve_project, workspace_lock
from envforge.commands.render import outdated_files, pinned, write_files, write_local_override
from envforge.commands.run import run_command
from envforge.commands.verify import verify_again
from envforge.common.encoding import noting_encodings
from envforge.common.files import recording_reads, write_text
from envforge.common.progress import SILENT, Progress
from envforge.common.text import printable
from envforge.errors import BuildError, EnvforgeError, HostError, InputError
from envforge.host.machine import Machine
from envforge.host.settings import load_settings
from envforge.importer.report import ImportReport
from envforge.lock.base_image import replacement_for
from envforge.lock.file import lock_text
from envforge.lock.update import NO_UPGRADE, Upgrade, update_lock
from envforge.report.model import Environment, Report
from envforge.report.sbom import cyclonedx
from envforge.spec.project import DEFAULT_SPEC, new_spec_path

__all__ = [
    "BuildError",
    "EnvforgeError",
    "HostError",
    "ImportReport",
    "InputError",
    "Progress",
    "Report",
    "add",
    "build",
    "dap",
    "debug",
    "exec",
    "export",
    "import_files",
    "lock",
    "plan",
    "render",
    "run",
    "sbom",
    "shell",
    "stop",
    "verify",
]

SpecPath = str | PathLike[str]
Only = str | Sequence[str]
"""Names of variants, or patterns such as py3.11-*. An empty sequence selects every variant."""


def import_files(files: SpecPath | Iterable[SpecPath] = (), spec: SpecPath = DEFAULT_SPEC) -> ImportReport:
    """Create or extend the spec from `files`.

    Without `files`, envforge chooses among the project's files. No file is executed.
    """
    from envforge.importer.importer import import_into  # slow to import

    paths = [files] if isinstance(files, str | PathLike) else files
    encodings: list[str] = []
    with noting_encodings(encodings.append):
        report = import_into(new_spec_path(Path(spec)), map(Path, paths))
    return replace(report, guessed=(*map(printable, encodings), *report.guessed))


def plan(spec: SpecPath = DEFAULT_SPEC, *, only: Only = (), progress: Progress = SILENT) -> Report:
    """Return the resolved versions, and the reason for each version.

    This needs a package index only for a framework build that envforge's data does not list.
    """
    with noting_encodings(progress.note):
        resolved = resolve_project(Path(spec), only, progress)
    environments = tuple(Environment.of(one, resolved.fresh_lock(one)) for one in resolved.chosen)
    return Report(environments, () if only else resolved.matrix.dropped)


def lock(
    spec: SpecPath = DEFAULT_SPEC,
    *,
    upgrade: bool | Iterable[str] = False,
    locked: bool = False,
    only: Only = (),
    progress: Progress = SILENT,
) -> bool:
    """Update the lock file, and return whether it changed.

    Set `upgrade` to True to upgrade all packages, or to the names of the packages to upgrade.
    """
    if isinstance(upgrade, str):
        upgrade = [upgrade]
    names = () if isinstance(upgrade, bool) else upgrade
    moves = Upgrade(upgrade is True, frozenset(map(canonicalize_name, names)))
    if locked and moves != NO_UPGRADE:
        raise InputError("--locked and --upgrade cannot be used together", "Remove one of the two options.")
    with noting_encodings(progress.note), workspace_lock(Path(spec), progress):
        resolved = resolve_project(Path(spec), only, progress, moves)
        if locked:
            resolved.require_fresh()
            return False
        matrix, old = resolved.matrix, resolved.lock
        new = update_lock(matrix, resolved.chosen, old, load_settings(), progress, moves, seek_digest=True)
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
    """Write the container and editor files, and return the paths that changed.

    The lock file is updated first if needed. With `check`, nothing is written, and the result lists the
    files that would change.
    """
    if check:
        with noting_encodings(progress.note):
            return outdated_files(resolve_project(Path(spec), only, progress))
    with noting_encodings(progress.note), workspace_lock(Path(spec), progress):
        resolved, settings = resolve_project(Path(spec), only, progress), load_settings()
        written = write_files(resolved, settings, force=force, locked=locked, progress=progress)
        for one in resolved.chosen:
            base = replacement_for(pinned(written.lock, one).base, settings)
            write_local_override(one.project, Machine.load(one.project, None), base, progress)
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
    """Lock the packages, write the files, and build and verify the image.

    A failed check, push or variant does not raise an exception. The report describes the failure.
    """
    options = BuildOptions(
        verify, force, locked, require_gpu, builder, RegistryOptions(push, cache_from, cache_to)
    )
    with noting_encodings(progress.note), workspace_lock(Path(spec), progress):
        return build_all(resolve_project(Path(spec), only, progress), options, progress)


def add(
    packages: str | Sequence[str],
    spec: SpecPath = DEFAULT_SPEC,
    *,
    kind: Literal["pip", "conda", "apt"] = "pip",
    verify: bool = True,
    progress: Progress = SILENT,
) -> Report:
    """Add packages to the spec, and then build. On failure, the spec and the lock file are restored."""
    from envforge.commands.add import add_packages  # slow to import

    def build_again() -> Report:
        options = BuildOptions(verify, False, False, False, None, RegistryOptions(False, None, None))
        return build_all(resolve_project(Path(spec), (), progress), options, progress)

    names = [packages] if isinstance(packages, str) else packages
    with noting_encodings(progress.note), workspace_lock(Path(spec), progress):
        return add_packages(Path(spec), kind, names, build_again, progress)


def verify(
    spec: SpecPath = DEFAULT_SPEC,
    *,
    checks: str | Sequence[str] = (),
    require_gpu: bool = False,
    only: Only = (),
    progress: Progress = SILENT,
) -> Report:
    """Run the checks again in the most recently built image.

    `checks` selects checks by id or by pattern. By default, all checks run.
    """
    selection = [checks] if isinstance(checks, str) else checks
    with noting_encodings(progress.note), workspace_lock(Path(spec), progress):
        resolved = resolve_project(Path(spec), only, progress)
        return verify_again(resolved, progress, require_gpu=require_gpu, selection=selection)


def export(
    spec: SpecPath, output: SpecPath, *, force: bool = False, only: Only = (), progress: Progress = SILENT
) -> list[Path]:
    """Write the verified image to the SIF file `output`, with a script that runs it. Return both paths."""
    from envforge.commands.export import export_image  # slow to import

    with noting_encodings(progress.note), workspace_lock(Path(spec), progress):
        return export_image(resolve_project(Path(spec), only, SILENT), Path(output), progress, force=force)


def sbom(spec: SpecPath = DEFAULT_SPEC, *, only: Only = (), progress: Progress = SILENT) -> dict[str, Any]:
    """Return a CycloneDX document that lists the locked packages."""
    with noting_encodings(progress.note):
        resolved = resolve_project(Path(spec), only, progress)
    chosen = require_single(resolved.chosen)
    if (environment := resolved.fresh_lock(chosen)) is None:
        raise InputError("the lock is missing or stale", "Run `envforge lock`.")
    return cyclonedx(chosen, environment)


def run(
    spec: SpecPath = DEFAULT_SPEC,
    command: Sequence[str] = (),
    *,
    asan: bool = False,
    only: Only = (),
    progress: Progress = SILENT,
) -> int:
    """Run a command or a shell in a new container of the last built image. Return the exit status."""
    with noting_encodings(progress.note):
        resolved = resolve_project(Path(spec), only, SILENT)
    return run_command(resolved, command, progress, asan=asan)


def exec(
    spec: SpecPath,
    command: Sequence[str],
    *,
    asan: bool = False,
    only: Only = (),
    progress: Progress = SILENT,
) -> int:
    """Run a command in the long-lived container, which is started if needed. Return the exit status."""
    if not command:
        raise InputError(
            "there is no command to run", "Write the command after `--`, or use `envforge shell`."
        )
    return _in_dev_container(spec, command, asan, only, progress)


def shell(
    spec: SpecPath = DEFAULT_SPEC, *, asan: bool = False, only: Only = (), progress: Progress = SILENT
) -> int:
    """Open a shell in the long-lived container, which is started if needed. Return the exit status."""
    return _in_dev_container(spec, (), asan, only, progress)


def _in_dev_container(
    spec: SpecPath, command: Sequence[str], asan: bool, only: Only, progress: Progress
) -> int:
    started = time.time_ns()
    with noting_encodings(progress.note), recording_reads() as inputs:
        resolved = resolve_project(Path(spec), only, SILENT)
    return exec_command(resolved, command, progress, asan=asan, inputs=inputs, read_at_ns=started)


def dap(spec: SpecPath = DEFAULT_SPEC, *, only: Only = (), progress: Progress = SILENT) -> int:
    """Serve the Debug Adapter Protocol on standard input and output, until the editor disconnects."""
    with noting_encodings(progress.note):
        resolved = resolve_project(Path(spec), only, SILENT)
    return serve_editor(resolved, Path(spec), progress)


def stop(spec: SpecPath = DEFAULT_SPEC, *, only: Only = (), progress: Progress = SILENT) -> list[str]:
    """Remove each variant's long-lived container, and return the containers' names. Volumes are kept."""
    with noting_encodings(progress.note):
        return stop_containers(resolve_project(Path(spec), only, SILENT))


def debug(
    spec: SpecPath,
    name: str | None = None,
    *,
    args: Sequence[str] = (),
    breakpoints: Sequence[str] = (),
    core: SpecPath | None = None,
    asan: bool = False,
    pid: int | None = None,
    only: Only = (),
    progress: Progress = SILENT,
) -> int:
    """Run a program under gdb, and return gdb's exit status.

    `name` is a launch entry or a file, and `args` are its arguments. Without `name`, `args` is the command.
    """
    with noting_encodings(progress.note):
        resolved = resolve_project(Path(spec), only, SILENT)
    request = DebugRequest(name, args, breakpoints, None if core is None else Path(core), asan, pid)
    return debug_entry(resolved, request, progress)
