"""The workspace's files that git does not ignore: what the user's tests and local extensions see."""

import os
import shutil
import tempfile
from pathlib import Path, PurePosixPath

from envforge.common.git import git, would_be_committed
from envforge.common.hashing import digest, file_sha256
from envforge.common.words import last_lines
from envforge.errors import HostError


def workspace_files(workspace: Path) -> list[PurePosixPath]:
    """Relative paths, each folder before what is in it."""
    if not shutil.which("git"):
        raise HostError("git is needed to tell which of the workspace's files to copy", "Install git.")
    files = set(_listed(workspace))
    return sorted({*files, *(parent for file in files for parent in file.parents[:-1])})


def every_file(folder: Path, *, but: tuple[str, ...]) -> list[PurePosixPath]:
    """Folders too, and whatever git says. `but` are names at the top."""
    tops = (top for top in folder.iterdir() if top.name not in but)
    paths = (path for top in tops for path in [top, *([] if top.is_symlink() else top.rglob("*"))])
    return sorted(PurePosixPath(path.relative_to(folder).as_posix()) for path in paths)


def workspace_digest(workspace: Path, files: list[PurePosixPath]) -> str:
    def content(path: Path) -> object:
        if path.is_symlink():
            return str(path.readlink())
        return path.is_file() and (file_sha256(path), os.access(path, os.X_OK))

    try:
        return digest([(str(file), content(workspace / file)) for file in files])
    except OSError as error:
        remedy = "Make it readable, or have git ignore it."
        raise HostError(f"cannot copy {error.filename}: {error.strerror}", remedy) from None


def _listed(folder: Path) -> list[PurePosixPath]:
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if (folder / ".git").exists() or would_be_committed(folder, "."):
        result = git(folder, *listing)
    else:
        with tempfile.TemporaryDirectory() as empty:
            git(Path(empty), "init", "--quiet", "--bare")
            result = git(folder, f"--git-dir={empty}", "--work-tree=.", *listing)
    if result.returncode:
        fault = last_lines(result.stderr.decode(errors="replace"), 5)
        raise HostError(f"git cannot list the files in {folder}", fault, "Mend the repository.")
    files = []
    for name in map(PurePosixPath, filter(None, os.fsdecode(result.stdout).split("\0"))):
        path = folder / name
        if path.is_symlink() or path.is_file():
            files.append(name)
        elif (path / ".git").exists():  # a submodule, or another repository
            files += [name / inner for inner in _listed(path)]
    return files
