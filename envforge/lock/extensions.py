"""Pins the source of each extension that is not in the workspace, and reads what it needs."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from envforge.common.hashing import digest, file_sha256
from envforge.common.progress import Progress
from envforge.errors import EnvforgeError, HostError
from envforge.formats.python_project import read_declared
from envforge.host.settings import Settings
from envforge.lock.catalog import WheelCatalog
from envforge.lock.git_source import check_out
from envforge.lock.model import LockedExtension
from envforge.lock.source_packages import find_source_package, unpack_metadata
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.extensions.planner import needs
from envforge.plan.model import Plan


def remote_extensions(plan: Plan) -> dict[str, ExtensionPlan]:
    """Each by a digest of what is asked for. How it is compiled is no part of that."""
    return {
        digest(
            vars(extension.source), [vars(r) for r in plan.requests.routes if r.package == extension.name]
        ): extension
        for extension in plan.extensions
        if not extension.is_local
    }


def pin_extensions(
    plan: Plan, keep: Sequence[LockedExtension], settings: Settings, progress: Progress
) -> tuple[LockedExtension, ...]:
    pins = {pin.asked: pin for pin in keep}
    wanted = remote_extensions(plan)
    for asked, extension in wanted.items():
        if asked not in pins:
            with progress.step(f"lock {extension.name}"), tempfile.TemporaryDirectory() as folder:
                try:
                    pins[asked] = _pin(plan, extension, asked, Path(folder), settings, progress)
                except EnvforgeError as error:
                    error.place = extension.place  # not in our own temporary copy
                    raise
    return tuple(sorted((pins[asked] for asked in wanted), key=lambda pin: pin.name))


def _pin(
    plan: Plan, extension: ExtensionPlan, asked: str, folder: Path, settings: Settings, progress: Progress
) -> LockedExtension:
    source = extension.source
    if source.kind == "git":
        commit = check_out(source.location, source.ref, folder, settings)
        where = {"url": f"git+{source.location}@{commit}", "ref": source.ref}
    else:
        where = _fetch_archive(plan, extension, folder, settings)
    declared = read_declared(folder / source.subdir, source.extras, extension.place)
    needed = needs(extension, declared)
    for note in needed.notes:
        progress.note(note)
    return LockedExtension.model_validate(
        {
            "name": extension.name,
            "version": declared.version,
            **where,
            "asked": asked,
            "distribution": declared.name if declared.name != extension.name else None,
            "requires": sorted({request.text for request in needed.pip}),
        }
    )


def _fetch_archive(
    plan: Plan, extension: ExtensionPlan, folder: Path, settings: Settings
) -> dict[str, str | None]:
    catalog, source = WheelCatalog(lambda: settings), extension.source
    where: dict[str, str | None] = {"url": source.location}
    location, promised = source.location, None
    if source.kind == "index":
        found = find_source_package(plan, extension, catalog)
        where = {
            "version": str(found.version),
            "file": found.name,
            "index": plan.requests.index_of(source.name),
        }
        location, promised = found.location, found.sha256
    archive = folder / ".archive"
    catalog.download(location, archive)
    sha256 = file_sha256(archive)
    if promised not in (None, sha256):
        raise HostError(
            f"{where['file']} does not have the hash that its index gives", "Try again, or check the mirror."
        )
    unpack_metadata(archive, source.subdir, folder)
    return {**where, "sha256": sha256}
