"""The files of the local extensions, as a context for the build. What git ignores stays out of it."""

import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from envforge.build.wheels import link_or_copy
from envforge.common.workspace_files import workspace_digest, workspace_files
from envforge.errors import InputError
from envforge.plan.model import Plan
from envforge.render.overrides import FOLDER
from envforge.render.vscode.shared_file import FOLDER as EDITORS_FOLDER
from envforge.spec.project import PERSONAL_SPEC


@dataclass(frozen=True)
class LocalSources:
    workspace: Path
    files: list[PurePosixPath]

    @classmethod
    def of(cls, plan: Plan) -> "LocalSources | None":
        project, local = plan.project, [extension for extension in plan.extensions if extension.is_local]
        if not local:
            return None
        # A new launch entry is no reason to compile again; and a .dockerignore is meant for another build.
        ours = (
            FOLDER,
            EDITORS_FOLDER,
            PERSONAL_SPEC,
            project.path.name,
            project.lock_path.name,
            ".dockerignore",
        )
        files = [file for file in workspace_files(project.workspace) if file.parts[0] not in ours]
        wanted: set[PurePosixPath] = set()
        for extension in local:
            folder = extension.source.location
            if folder != "." and PurePosixPath(folder) not in files:
                raise InputError(f"git ignores {folder}", "Take it out of .gitignore.", place=extension.place)
            wanted |= {file for file in files if file.is_relative_to(folder)}
        return cls(project.workspace, sorted(wanted))

    @property
    def digest(self) -> str:
        return workspace_digest(self.workspace, self.files)

    def stage(self, context: Path) -> Path:
        shutil.rmtree(context, ignore_errors=True)
        context.mkdir()
        (context / ".envforge-filtered").touch()  # so that a tracked file is kept, whatever .gitignore says
        for file in self.files:
            source, target = self.workspace / file, context / file
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink():
                target.symlink_to(source.readlink())
            elif source.is_file():
                link_or_copy(source, target)
        return context
