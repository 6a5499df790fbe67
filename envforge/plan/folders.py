"""A project's folder in the workspace, as a requirement or an extension names it."""

import os
import re
from pathlib import Path

from envforge.formats.python_project import BUILD_FILES
from envforge.formats.validation import Invalid


class EmptyFolder(Invalid):
    def __init__(self, path: str) -> None:
        remedy = "If the folder is a submodule, run `git submodule update --init --recursive`."
        super().__init__(f"the folder {path} is empty", remedy)


def workspace_folder(path: str, workspace: Path, remedy: str) -> Path:
    """Raises Invalid, with the remedy if there is no better one."""
    folder = Path(os.path.realpath(workspace / path))
    refuse_empty(folder, workspace)
    if not folder.is_relative_to(workspace) or not os.path.isdir(folder):  # noqa: PTH112 - never raises
        meant = folder_meant(path, workspace)
        raise Invalid(f"`{path}` is not a folder in the workspace", f"Write {meant}." if meant else remedy)
    return folder


def refuse_empty(folder: Path, workspace: Path) -> None:
    """A clone without --recursive has each submodule's folder, and nothing below it."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110
    is_inner = workspace in nearest.parents and nearest.is_dir()
    if is_inner and all(path.name == ".git" for path in nearest.iterdir()):
        raise EmptyFolder(nearest.relative_to(workspace).as_posix())


def folder_meant(path: str, workspace: Path) -> str | None:
    """For a path in another letter case, with Windows' separators, or to a project's own file."""
    folder = workspace
    for part in (part for part in re.split(r"[/\\]", path) if part not in ("", ".")):
        alike = (p for p in sorted(folder.glob("*")) if p.name.lower() == part.lower())
        if not (found := min(alike, key=lambda p: p.name != part, default=None)):
            return None
        folder = found
    if folder.name in (*BUILD_FILES, "setup.cfg"):
        folder = folder.parent
    if not folder.is_dir() or path.startswith("/") or not folder.resolve().is_relative_to(workspace):
        return None
    return f"./{folder.relative_to(workspace).as_posix()}".removesuffix("/.")
