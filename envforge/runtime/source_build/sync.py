"""Keeps the tree that is compiled in step with a local source, which the build itself never writes to."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from pathlib import Path
from typing import Iterable, Iterator

from .recipe import TREE, read_record, write_record

_NEVER = ("build", ".devcontainer", ".vscode")


def files_of(folder: Path) -> Iterator[str]:
    """All of an archive; of a checkout, what git does not ignore."""
    names = _tracked(folder) if (folder / ".git").exists() else _walked(folder, _NEVER)
    return (name for name in names if name.partition("/")[0] not in _NEVER)


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "-c", "safe.directory=*", *arguments]
    return os.fsdecode(subprocess.check_output(command, cwd=folder))


def _tracked(folder: Path) -> Iterator[str]:
    listing = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in filter(None, listing.split("\0")):
        path = folder / name
        if path.is_symlink() or path.is_file():
            yield name
        elif path.is_dir():  # a submodule
            inner = _tracked(path) if (path / ".git").exists() else _walked(path)
            yield from (f"{name.rstrip('/')}/{file}" for file in inner)


def _walked(folder: Path, left_out: tuple[str, ...] = ()) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.name not in (".git", *left_out):
            inner = _walked(Path(entry)) if entry.is_dir(follow_symlinks=False) else None
            yield from [entry.name] if inner is None else (f"{entry.name}/{file}" for file in inner)


def sync_tree(folder: Path, names: Iterable[str]) -> list[str]:
    """Copies what has changed there since the last time, so what `before` did to the rest is kept."""
    earlier, now, changed = read_record("mirrored"), {}, []
    for name in names:
        source, status = folder / name, (folder / name).lstat()
        stamp = [status.st_size, status.st_mtime_ns]
        old_stamp, old_digest = earlier.get(name, (None, None))
        now[name] = stamp, old_digest if stamp == old_stamp else _digest(source)
        if now[name][1] != old_digest:
            changed.append(name)
    gone = sorted(earlier.keys() - now.keys())
    for name in (*gone, *changed):
        if os.path.lexists(TREE / name) and not (TREE / name).is_dir():
            (TREE / name).unlink()
    for name in changed:
        (TREE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / name, TREE / name, follow_symlinks=False)
    write_record("mirrored", now)
    return changed + gone


def _digest(path: Path) -> str:
    return os.readlink(path) if path.is_symlink() else hashlib.sha256(path.read_bytes()).hexdigest()


def link_python(package: str, mount: Path, *, is_mounted: bool) -> None:
    """So that a change to the package's Python needs no rebuild, and a breakpoint in it binds."""
    for name, (_, digest) in read_record("mirrored").items():
        copy, original = TREE / name, mount / name
        is_python = name.startswith(f"{package}/") and name.endswith(".py")
        if is_python and copy.is_file() and not copy.is_symlink() and _digest(copy) == digest:
            if not is_mounted:  # for a container that does not have the mount
                original.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(copy, original)
            copy.unlink()
            copy.symlink_to(original)
