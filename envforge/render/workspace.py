"""Puts a rendering in the workspace without losing anyone's work."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from envforge.common.files import read_text, shown, write_text
from envforge.common.hashing import digest
from envforge.errors import InputError
from envforge.render.overrides import FOLDER, IMAGE_FILE, LOCAL_FILE, is_untouched
from envforge.render.rendering import Rendering
from envforge.render.vscode.merge import Digests, merge_members
from envforge.render.vscode.shared_file import CONFIGURATIONS
from envforge.spec.project import Project
from envforge.spec.validation import Section, require_format_version, validate
from envforge.spec.yaml_tree import read_yaml

_MANIFEST = "envforge.json"
_MANIFEST_VERSION = 1


class _Manifest(Section):
    """What we wrote last, by digest, so that an edit can be told from an older rendering."""

    version: int = _MANIFEST_VERSION
    spec: str | None = None
    files: dict[str, str] = {}
    launch: dict[str, str] = {}
    editor: Digests = {}
    """Our other members of the files in .vscode/."""


@dataclass
class Changes:
    writes: dict[Path, str | bytes] = field(default_factory=dict)
    removals: list[Path] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    """Why applying these changes would lose something."""
    notes: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [*self.writes, *self.removals]

    def require_no_conflict(self) -> None:
        if self.conflicts:
            remedy = "Nothing was written. Move what you want to keep into the spec, then use --force."
            raise InputError(*self.conflicts, remedy)

    def apply(self) -> None:
        for path in self.removals:
            path.unlink()
        for path, text in self.writes.items():
            write_text(path, text)


def pending_changes(project: Project, rendering: Rendering) -> Changes:
    folder, changes = project.workspace / FOLDER, Changes()
    before = _read_manifest(folder / _MANIFEST, changes)
    if before.spec not in (None, project.path.name):
        changes.conflicts.append(f"{shown(folder)} belongs to the spec {before.spec}")
    for name, text in rendering.files.items():
        current = _current_text(folder / name)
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
        if is_inside and digest(_current_text(folder / name)) == before.files[name]:
            changes.removals.append(folder / name)
    for name in (LOCAL_FILE, IMAGE_FILE):
        if (current := _current_text(folder / name)) and not is_untouched(current):
            changes.conflicts.append(f"{shown(folder / name)} is not as envforge wrote it")
            changes.removals.append(folder / name)
    written = {**before.editor, str(CONFIGURATIONS): before.launch}
    merge = merge_members(project.workspace, rendering.members, written)
    changes.writes |= merge.writes
    changes.conflicts += merge.conflicts
    changes.notes += merge.notes

    after = _Manifest(
        spec=project.path.name,
        files={name: digest(text) for name, text in sorted(rendering.files.items())},
        launch=merge.digests.pop(str(CONFIGURATIONS)),
        editor=merge.digests,
    )
    if after != before:
        changes.writes[folder / _MANIFEST] = json.dumps(after.model_dump(), indent=2) + "\n"
    return changes


def _current_text(path: Path) -> str | None:
    if not path.exists():
        return None
    try:
        return read_text(path)
    except InputError:
        return "not a text that we wrote"


def _read_manifest(path: Path, changes: Changes) -> _Manifest:
    try:
        tree = read_yaml(path) if path.exists() else None
        if tree:
            require_format_version(tree, "manifest", _MANIFEST_VERSION)
        return validate(_Manifest, tree) if tree else _Manifest()
    except InputError as error:
        changes.conflicts.append(f"{shown(path)} cannot be read ({error.cause})")
        return _Manifest()
