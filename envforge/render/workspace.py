"""Puts a rendering in the workspace without losing anyone's work."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from envforge.common.files import display_path, remove_drafts, remove_file, write_text
from envforge.common.hashing import digest
from envforge.errors import InputError
from envforge.plan.matrix import MatrixPlan
from envforge.plan.model import Plan
from envforge.render.clangd import CLANGD_FILE, clangd_settings, is_generated
from envforge.render.compose_overrides import IMAGE_DOCKERFILE, IMAGE_FILE, LOCAL_FILE, is_untouched
from envforge.render.git_listings import LISTINGS
from envforge.render.manifest import MANIFEST, PENDING, Manifest, current_text
from envforge.render.rendering import Rendering, editor_members
from envforge.render.tool_settings import tool_settings
from envforge.render.vscode import shared_file
from envforge.render.vscode.merge import merge_members
from envforge.spec.model import SCHEMA_FILE
from envforge.spec.project import DEVCONTAINER, Project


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
            remove_file(path)
        for path, text in self.writes.items():
            write_text(path, text)
        for folder in sorted({folder for path in self.removals for folder in path.parents}, reverse=True):
            if workspace / DEVCONTAINER in folder.parents:
                with contextlib.suppress(OSError):  # it still holds something
                    folder.rmdir()
        if (workspace / PENDING).exists():
            (workspace / PENDING).unlink()

    def _remove_drafts(self) -> None:
        workspace = self.project.workspace
        remove_drafts(workspace, self.project.lock_path.name)
        ours = workspace / DEVCONTAINER
        for folder in (ours, *ours.glob("*/"), *ours.glob("*/*/"), workspace / shared_file.FOLDER):
            remove_drafts(folder)


def pending_changes(matrix: MatrixPlan, renderings: Mapping[str, Rendering]) -> Changes:
    """The renderings are by label. The files of a variant that has none stay as they are."""
    project = matrix.project
    workspace, changes = project.workspace, Changes(project)
    folder, before = workspace / DEVCONTAINER, _read_manifest(workspace / MANIFEST, changes)
    if (workspace / PENDING).exists():
        pending = _read_manifest(workspace / PENDING, changes)
        before = changes.recovered = before.with_what_was_written(pending, workspace)
    if before.spec not in (None, project.path.name):
        changes.conflicts.append(f"{display_path(folder)} belongs to the spec {before.spec}")

    prefixes = {plan.project.label: _prefix_of(plan.project) for plan in matrix.plans}
    texts = _generated_texts(prefixes, renderings)
    left_alone = {prefixes[label] for label in prefixes.keys() - renderings.keys()}
    earlier = {name.removesuffix("Dockerfile") for name in before.files if name.endswith("Dockerfile")}
    files = {name: digest(text) for name, text in texts.items()}
    for name, written in before.files.items():
        top = name.partition("/")[0] + "/"
        prefix = top if top in earlier else ""
        if prefix in left_alone:
            files.setdefault(name, written)
    _change_files(folder, texts, before.files, changes)
    for name in sorted(before.files.keys() - files.keys()):
        if _is_inside(folder / name, folder):
            _remove_outdated(folder / name, before.files[name], changes)
    strays = {f"{path.parent.name}/" for path in folder.glob(f"*/{LOCAL_FILE}") if _is_ours(path)}
    for prefix in sorted({*earlier, *strays, *prefixes.values()} - left_alone):
        if _is_inside(folder / prefix, folder):
            _check_overrides(folder / prefix, changes, is_wanted=prefix in prefixes.values())

    _change_clangd_file(matrix.plans[0], changes)
    merge = merge_members(workspace, editor_members(matrix.plans), before.members)
    changes.writes |= merge.writes
    changes.conflicts += merge.conflicts
    changes.notes += merge.notes
    after = Manifest.of(project.path.name, dict(sorted(files.items())), merge.digests)
    if after != before or changes.recovered:
        changes.writes[workspace / MANIFEST] = after.text
    return changes


def _change_clangd_file(plan: Plan, changes: Changes) -> None:
    """A project's own .clangd stays."""
    path, text = plan.project.workspace / CLANGD_FILE, clangd_settings(plan)
    current = current_text(path)
    if current is None or (is_generated(current) and current != text):
        changes.writes[path] = text
    elif current != text and plan.project.spec.clangd:
        changes.notes.append(
            f"{display_path(path)} is your own file, so envforge does not change it; "
            "delete the file to get envforge's version"
        )


def _prefix_of(project: Project) -> str:
    return f"{project.variant}/" if project.variant else ""


def _generated_texts(prefixes: Mapping[str, str], renderings: Mapping[str, Rendering]) -> dict[str, str]:
    """By their paths in .devcontainer/."""
    schema = {SCHEMA_FILE.name: SCHEMA_FILE.read_text(encoding="utf-8")}
    shared = [*schema, Path(MANIFEST).name]
    texts = {}
    for label, rendering in renderings.items():
        prefix = prefixes[label]
        generated = [*rendering.files] if prefix else [*rendering.files, *shared]
        for name, text in (rendering.files | tool_settings(generated)).items():
            texts[prefix + name] = text
    if "" not in prefixes.values():
        texts |= tool_settings(shared)
    return texts | schema


def _is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _remove_outdated(path: Path, written_digest: str, changes: Changes) -> None:
    if digest(current_text(path)) == written_digest:
        changes.removals.append(path)
    elif path.exists():
        changes.notes.append(
            f"{display_path(path)} is no longer rendered, but it is kept because it was edited"
        )


def _change_files(folder: Path, texts: dict[str, str], written: dict[str, str], changes: Changes) -> None:
    for name, text in texts.items():
        current = current_text(folder / name)
        if current is not None and current != text and digest(current) != written.get(name):
            fault = "was edited since envforge wrote it" if name in written else "was not written by envforge"
            changes.conflicts.append(f"{display_path(folder / name)} {fault}")
        # A script saved with CRLF reads the same, but does not run.
        if current != text or b"\r" in (folder / name).read_bytes():
            changes.writes[folder / name] = text


def _check_overrides(folder: Path, changes: Changes, *, is_wanted: bool) -> None:
    """Those of a variant that is gone go too, as git would no longer ignore them."""
    for path in (folder / LOCAL_FILE, folder / IMAGE_FILE):
        if current := current_text(path):
            if not os.access(path, os.R_OK):
                cause = (
                    "you do not have permission to read it; "
                    "another user, such as root, has probably run envforge here"
                )
                changes.conflicts.append(f"{display_path(path)} would be replaced, but {cause}")
            elif not is_untouched(current):
                changes.conflicts.append(f"{display_path(path)} differs from what envforge wrote")
            if not (is_wanted and is_untouched(current)):
                changes.removals.append(path)
    if not is_wanted:
        changes.removals += folder.glob(IMAGE_DOCKERFILE)
        for name in ("files", ".gitignore"):
            listings = (folder / LISTINGS).glob(f"*/{name}")
            changes.removals += [path for path in listings if _is_inside(path, folder)]


def _is_ours(override: Path) -> bool:
    return is_untouched(current_text(override) or "")


def _read_manifest(path: Path, changes: Changes) -> Manifest:
    try:
        return Manifest.read(path)
    except InputError as error:
        changes.conflicts.append(f"{display_path(path)} cannot be read ({error.cause})")
        return Manifest()
