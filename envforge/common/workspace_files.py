"""The workspace's files that git does not ignore: what the user's tests and local extensions see."""

import contextlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from envforge.common.git import git, require_trusted, would_be_committed
from envforge.common.hashing import digest, file_sha256
from envforge.common.text import last_lines
from envforge.errors import HostError
from envforge.runtime.common.copy_rule import is_exported

_REMEDY = "Make the file or folder readable, or have git ignore it."
# git only warns of these, and goes on without the folder's files.
_UNREADABLE_FOLDER = re.compile(
    r"^warning: could not open directory '(.*?)': ([^\n]*)$", re.MULTILINE | re.DOTALL
)


def workspace_files(workspace: Path) -> list[PurePosixPath]:
    """Relative paths, each folder before what is in it."""
    return with_folders(files_not_ignored(workspace))


def with_folders(names: Iterable[str]) -> list[PurePosixPath]:
    files = set(map(PurePosixPath, names))
    return sorted({*files, *(parent for file in files for parent in file.parents[:-1])})


def files_not_ignored(folder: Path) -> dict[str, bool]:
    """Whether git tracks each, by its relative path."""
    if not shutil.which("git"):
        raise HostError("git is needed to tell which of the workspace's files to copy", "Install git.")
    is_tracked = {}
    with reading():
        for record in _listing(folder):
            name = record[2:].rstrip("/")
            if record[0] == "?" and is_exported(folder / name):
                continue
            try:
                mode = (folder / name).lstat().st_mode
            except (FileNotFoundError, NotADirectoryError):  # tracked, but deleted
                continue
            if stat.S_ISLNK(mode) or stat.S_ISREG(mode):
                is_tracked[name] = record[0] != "?"
            elif stat.S_ISDIR(mode) and ".git" in os.listdir(folder / name):  # noqa: PTH208
                # A submodule, or another repository.
                inner = files_not_ignored(folder / name)
                is_tracked |= {f"{name}/{file}": tracked for file, tracked in inner.items()}
    return is_tracked


def every_file(folder: Path, *, but: tuple[str, ...] = ()) -> list[PurePosixPath]:
    """Folders too, and whatever git says. `but` are names at the top."""
    files = []
    with reading():
        for path in sorted(folder.iterdir()):
            if path.name not in but:
                files.append(PurePosixPath(path.name))
                if stat.S_ISDIR(path.lstat().st_mode):
                    files += [path.name / inner for inner in every_file(path)]
    return files


def workspace_digest(workspace: Path, files: list[PurePosixPath]) -> str:
    def content(path: Path) -> object:
        if path.is_symlink():
            return str(path.readlink())
        return path.is_file() and (file_sha256(path), os.access(path, os.X_OK))

    with reading():
        return digest([(str(file), content(workspace / file)) for file in files])


@contextlib.contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HostError(f"cannot copy {error.filename}: {error.strerror}", _REMEDY) from None


def _listing(folder: Path) -> list[str]:
    command = ("ls-files", "-zt", "--cached", "--others", "--exclude-standard")
    in_english = {"LC_ALL": "C"}
    require_trusted(folder)
    if (folder / ".git").exists() or would_be_committed(folder, "."):
        result = git(folder, *command, variables=in_english)
    else:
        with tempfile.TemporaryDirectory() as empty:
            git(Path(empty), "init", "--quiet", "--bare")
            result = git(folder, f"--git-dir={empty}", "--work-tree=.", *command, variables=in_english)
    said = os.fsdecode(result.stderr)
    if result.returncode:
        raise HostError(
            f"git cannot list the files in {folder}", last_lines(said, 5), "Repair the repository."
        )
    if unreadable := _UNREADABLE_FOLDER.search(said):
        top = git(folder, "rev-parse", "--show-cdup").stdout.decode().strip()  # git names it from there
        is_inner = top and would_be_committed(folder, ".")
        path = os.path.normpath((folder / top if is_inner else folder) / unreadable[1])
        raise HostError(f"cannot copy {path}: {unreadable[2]}", _REMEDY)
    return os.fsdecode(result.stdout).split("\0")[:-1]
