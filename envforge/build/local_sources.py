"""Local extensions and a framework's local source, as contexts for the build, without what git ignores."""

import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from envforge.build.wheels import link_or_copy
from envforge.common.git import commit_of
from envforge.common.hashing import digest
from envforge.common.workspace_files import every_file, workspace_digest, workspace_files
from envforge.errors import InputError
from envforge.plan.model import Plan
from envforge.plan.source.model import Folder
from envforge.render.vscode.shared_file import FOLDER as EDITORS_FOLDER
from envforge.spec.project import DEVCONTAINER, PERSONAL_SPEC, Project


@dataclass(frozen=True)
class LocalSources:
    root: Path
    files: list[PurePosixPath]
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
        # So that a tracked file is kept, whatever .gitignore says.
        (context / ".envforge-filtered").write_text(self.commit or "")
        for file in (*self.files, *self.git_files):
            source, target = self.root / file, context / file
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink():
                target.symlink_to(source.readlink())
            elif source.is_file():
                link_or_copy(source, target)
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


def _without_ours(project: Project, root: Path, files: list[PurePosixPath]) -> list[PurePosixPath]:
    """A new launch entry is no reason to compile again; and a .dockerignore is meant for another build."""
    names = (DEVCONTAINER, EDITORS_FOLDER, PERSONAL_SPEC, project.path.name, project.lock_path.name)
    ours = [".dockerignore"]
    if project.workspace.is_relative_to(root):
        ours += [(project.workspace.relative_to(root) / name).as_posix() for name in names]
    prefixes = tuple(f"{path}/" for path in ours)
    return [file for file in files if not f"{file}/".startswith(prefixes)]


def _extensions(plan: Plan) -> LocalSources:
    project = plan.project
    files = _without_ours(project, project.workspace, workspace_files(project.workspace))
    wanted: set[PurePosixPath] = set()
    for extension in (extension for extension in plan.extensions if extension.is_local):
        folder = extension.source.location
        if folder != "." and PurePosixPath(folder) not in files:
            raise InputError(f"git ignores {folder}", "Take it out of .gitignore.", place=extension.place)
        wanted |= {file for file in files if file.is_relative_to(folder)}
    return LocalSources(project.workspace, sorted(wanted))


def _framework(project: Project, folder: Folder, keeps_git: bool) -> LocalSources:
    root = folder.path
    if not folder.is_checkout:
        # Its .gitignore may name files that the project tracks all the same.
        return LocalSources(root, _without_ours(project, root, every_file(root, but=("build",))))
    of_git = [file for file in every_file(root, but=("build",)) if ".git" in file.parts] if keeps_git else []
    files = _without_ours(project, root, workspace_files(root))
    return LocalSources(root, files, commit_of(root, "HEAD"), tuple(of_git))
