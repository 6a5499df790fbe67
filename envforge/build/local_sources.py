"""Local extensions and a framework's local source, as contexts for the build, with only the files to copy."""

import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from envforge.build.wheels import link_or_copy
from envforge.common.dockerignore import Dockerignore
from envforge.common.git import commit_of
from envforge.common.hashing import digest
from envforge.common.workspace_files import (
    every_file,
    files_not_ignored,
    reading,
    with_folders,
    workspace_digest,
)
from envforge.errors import InputError
from envforge.plan.model import Plan
from envforge.plan.source.model import Folder
from envforge.render.git_listings import our_files
from envforge.runtime.common.copy_rule import FILTERED, choose, notes_on
from envforge.spec.project import Project


@dataclass(frozen=True)
class LocalSources:
    root: Path
    files: list[PurePosixPath]
    notes: list[str]
    commit: str | None = None
    git_files: tuple[PurePosixPath, ...] = ()
    """Sent too, but they change too often to count as an input."""

    @property
    def digest(self) -> str:
        content = workspace_digest(self.root, self.files)
        return digest(content, self.commit) if self.commit else content

    def stage(self, context: Path) -> Path:
        shutil.rmtree(context, ignore_errors=True)
        context.mkdir()
        (context / FILTERED).write_text(self.commit or "")
        for file in (*self.files, *self.git_files):
            source, target = self.root / file, context / file
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink():
                target.symlink_to(source.readlink())
            elif source.is_file() and ".git" in file.parts:
                link_or_copy(source, target)
            elif source.is_file():  # a link would let an edit during the build into the image
                shutil.copy2(source, target)
            elif source.is_dir():
                target.mkdir(exist_ok=True)
        return context


def local_contexts(plan: Plan) -> dict[str, LocalSources]:
    """By their names in the Dockerfile."""
    contexts = {}
    if any(extension.is_local for extension in plan.extensions):
        contexts["workspace"] = _extensions(plan)
    if plan.source_build and (folder := plan.source_build.folder):
        contexts["source"] = _framework(plan.project, folder, plan.source_build.keeps_git)
    return contexts


def _chosen(project: Project, root: Path, is_tracked: dict[str, bool]) -> tuple[list[str], list[str]]:
    """The files to copy, and the notes on them."""
    ours = []
    if project.workspace.is_relative_to(root):
        ours = [(project.workspace.relative_to(root) / name).as_posix() for name in our_files(project)]
    with reading():
        copied, secrets = choose(root, is_tracked, ours)
        return copied, notes_on(root, copied, secrets)


def _extensions(plan: Plan) -> LocalSources:
    root = plan.project.workspace
    is_tracked = files_not_ignored(root)
    with reading():
        dockerignore = Dockerignore.of(root)
    wanted: dict[str, bool] = {}
    for extension in (extension for extension in plan.extensions if extension.is_local):
        folder = extension.source.location
        names = [name for name in is_tracked if folder == "." or f"{name}/".startswith(f"{folder}/")]
        if not names and folder != ".":
            raise InputError(
                f"git ignores {folder}", "Remove the folder from .gitignore.", place=extension.place
            )
        kept = {name: is_tracked[name] for name in names if not dockerignore.lists(name)}
        if names and not kept:
            remedy = "Remove the folder from .dockerignore."
            raise InputError(f".dockerignore lists every file in {folder}", remedy, place=extension.place)
        wanted |= kept
    copied, notes = _chosen(plan.project, root, wanted)
    folders = [extension.source.location for extension in plan.extensions if extension.is_local]
    files = [file for file in with_folders(copied) if any(map(file.is_relative_to, folders))]
    return LocalSources(root, files, notes)


def _framework(project: Project, folder: Folder, keeps_git: bool) -> LocalSources:
    """The framework's own files are copied whatever its .dockerignore says: Paddle's lists third_party."""
    root = folder.path
    if folder.is_checkout:
        with reading():
            dockerignore = Dockerignore.of(root)
        listed = files_not_ignored(root).items()
        is_tracked = {name: tracked for name, tracked in listed if tracked or not dockerignore.lists(name)}
    else:  # its .gitignore may name files that the project tracks all the same
        paths = {
            str(file): root / file for file in every_file(root, but=("build",)) if ".git" not in file.parts
        }
        is_tracked = {name: False for name, path in paths.items() if path.is_symlink() or path.is_file()}
    copied, notes = _chosen(project, root, is_tracked)
    files = with_folders(copied)
    of_git = _git_files(root, files) if keeps_git else ()
    commit = commit_of(root, "HEAD") if folder.is_checkout else None
    return LocalSources(root, files, notes, commit, of_git)


def _git_files(root: Path, files: list[PurePosixPath]) -> tuple[PurePosixPath, ...]:
    """Of the checkout and its submodules."""
    found = []
    for marker in (folder / ".git" for folder in {file.parent for file in files}):
        if (root / marker).exists():
            inner = every_file(root / marker) if (root / marker).is_dir() else []
            found += [marker, *(marker / file for file in inner)]
    return tuple(found)
