"""What git says of a local folder, for the editor's build: only the host knows all that git ignores."""

import re
import shlex
from pathlib import Path

from envforge.plan.extensions.sources import parse_source
from envforge.plan.source.origin import local_folder
from envforge.render.vscode.shared_file import FOLDER as EDITORS_FOLDER
from envforge.spec.project import DEVCONTAINER, Project

LISTINGS = "listings"
"""Beside initialize.sh, which writes them. Each is a folder, since it is a context of the build."""


def listed_folders(project: Project) -> dict[str, str]:
    """By the names of their contexts, as the spec has them."""
    folders = {}
    if any(parse_source(e.source, project.workspace).kind == "folder" for e in project.spec.extensions):
        folders["workspace"] = "."
    if source := local_folder(project):
        folders["source"] = source.typed
    return folders


def as_shell_path(folder: str) -> str:
    """One word for `cd`, in which only a leading `~` has a meaning."""
    home, _, rest = folder.partition("/")
    if re.fullmatch(r"~[\w.-]*", home):
        return f"{home}/{shlex.quote(rest)}"
    return shlex.quote(folder if folder.startswith(("/", ".")) else f"./{folder}")


def listing_folder(project: Project, context: str) -> Path:
    return project.workspace / project.folder / LISTINGS / context


def our_files(project: Project) -> tuple[str, ...]:
    """In the workspace. None of them is copied into an image."""
    return DEVCONTAINER, EDITORS_FOLDER, ".clangd", project.path.name, project.lock_path.name
