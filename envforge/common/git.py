"""Asking git about the workspace."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from envforge.errors import HostError

# A git hook that calls envforge has these set for its own repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def git(
    folder: Path, *arguments: str, variables: Mapping[str, str] | None = None, seconds: int | None = None
) -> subprocess.CompletedProcess[bytes]:
    inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    return subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env={**inherited, **(variables or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=seconds,
    )


def last_change(path: Path) -> int:
    """The time of the file's last commit, or 0."""
    try:
        return int(git(path.parent, "log", "-1", "--format=%ct", "--", path.name, seconds=20).stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return 0


def commit_of(checkout: Path, ref: str) -> str | None:
    if not shutil.which("git"):
        raise HostError(f"git is needed to read {checkout}", "Install git.")
    return (
        git(checkout, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}").stdout.decode().strip() or None
    )


def would_be_committed(folder: Path, name: str) -> bool:
    """Whether it is in a repository that does not ignore it."""
    return bool(shutil.which("git")) and git(folder, "check-ignore", "--quiet", "--", name).returncode == 1


def require_trusted(folder: Path) -> None:
    """git refuses a repository of another user's, and then cannot say what it ignores."""
    said = os.fsdecode(git(folder, "rev-parse", "--git-dir", variables={"LC_ALL": "C"}).stderr)
    if refused := re.search(r"(?:dubious ownership in repository at |unsafe repository \()'(.*)'", said):
        trust = f"git config --global --add safe.directory {shlex.quote(refused[1])}"
        raise HostError(
            f"the repository {refused[1]} belongs to another user, so git refuses to read it",
            f"Run envforge as that user. If you trust the repository, you can instead run `{trust}`.",
        )


def submodule_paths(folder: Path) -> list[str]:
    """The paths in the folder's .gitmodules. The list is empty on a machine without git."""
    file = folder.absolute() / ".gitmodules"
    if not file.is_file() or not shutil.which("git"):
        return []
    # Inside the folder, git would stop at a `.git` file that points to a missing repository.
    listed = git(Path(file.anchor), "config", "--file", str(file), "--null", "--list").stdout
    settings = (entry.partition("\n") for entry in os.fsdecode(listed).split("\0"))
    return [value for key, _, value in settings if key.rpartition(".")[2] == "path"]
