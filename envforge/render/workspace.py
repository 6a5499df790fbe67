"""Puts a rendering in the workspace without losing anyone's work."""

from dataclasses import dataclass, field
from pathlib import Path

from envforge.common.files import remove_drafts, shown, write_text
from envforge.common.hashing import digest
from envforge.errors import InputError
from envforge.render.manifest import MANIFEST, PENDING, Manifest, current_text
from envforge.render.overrides import FOLDER, IMAGE_FILE, LOCAL_FILE, is_untouched
from envforge.render.rendering import Rendering
from envforge.render.vscode import shared_file
from envforge.render.vscode.merge import merge_members
from envforge.spec.project import Project


@dataclass
class Changes:
    project: Project
    writes: dict[Path, str | bytes] = field(default_factory=dict)
    removals: list[Path] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    """Why applying these changes would lose something."""
    notes: list[str] = field(default_factory=list)
    recovered: Manifest | None = None
    """What is on disk, if the last run was cut short."""

    @property
    def paths(self) -> list[Path]:
        return [*self.writes, *self.removals]

    def require_no_conflict(self) -> None:
        if self.conflicts:
            remedy = "Nothing was written. Move what you want to keep into the spec, then use --force."
            raise InputError(*self.conflicts, remedy)

    def apply(self) -> None:
        """Wherever this is cut short, one of the two manifests accounts for each file."""
        workspace = self.project.workspace
        self._remove_drafts()
        if self.recovered:
            write_text(workspace / MANIFEST, self.recovered.text)
        if next_manifest := self.writes.get(workspace / MANIFEST):
            write_text(workspace / PENDING, next_manifest)
        for path in self.removals:
            path.unlink()
        for path, text in self.writes.items():
            write_text(path, text)
        if (workspace / PENDING).exists():
            (workspace / PENDING).unlink()

    def _remove_drafts(self) -> None:
        workspace = self.project.workspace
        remove_drafts(workspace, self.project.lock_path.name)
        for folder in (workspace / FOLDER, *(workspace / FOLDER).glob("*/"), workspace / shared_file.FOLDER):
            remove_drafts(folder)


def pending_changes(project: Project, rendering: Rendering) -> Changes:
    workspace, changes = project.workspace, Changes(project)
    folder, before = workspace / FOLDER, _read_manifest(workspace / MANIFEST, changes)
    if (workspace / PENDING).exists():
        pending = _read_manifest(workspace / PENDING, changes)
        before = changes.recovered = before.with_what_was_written(pending, workspace)
    if before.spec not in (None, project.path.name):
        changes.conflicts.append(f"{shown(folder)} belongs to the spec {before.spec}")
    for name, text in rendering.files.items():
        current = current_text(folder / name)
        if current is not None and current != text and digest(current) != before.files.get(name):
            fault = (
                "was edited since envforge wrote it"
                if name in before.files
                else "was not written by envforge"
            )
            changes.conflicts.append(f"{shown(folder / name)} {fault}")
        # A script saved with CRLF reads the same, but does not run.
        if current != text or b"\r" in (folder / name).read_bytes():
            changes.writes[folder / name] = text
    for name in sorted(before.files.keys() - rendering.files.keys()):
        is_inside = (folder / name).resolve().is_relative_to(folder.resolve())
        if is_inside and digest(current_text(folder / name)) == before.files[name]:
            changes.removals.append(folder / name)
    for name in (LOCAL_FILE, IMAGE_FILE):
        if (current := current_text(folder / name)) and not is_untouched(current):
            changes.conflicts.append(f"{shown(folder / name)} is not as envforge wrote it")
            changes.removals.append(folder / name)
    merge = merge_members(workspace, rendering.members, before.members)
    changes.writes |= merge.writes
    changes.conflicts += merge.conflicts
    changes.notes += merge.notes

    files = {name: digest(text) for name, text in sorted(rendering.files.items())}
    after = Manifest.of(project.path.name, files, merge.digests)
    if after != before or changes.recovered:
        changes.writes[workspace / MANIFEST] = after.text
    return changes


def _read_manifest(path: Path, changes: Changes) -> Manifest:
    try:
        return Manifest.read(path)
    except InputError as error:
        changes.conflicts.append(f"{shown(path)} cannot be read ({error.cause})")
        return Manifest()
