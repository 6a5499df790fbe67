"""What builds have left in the tree, as against its sources."""

from __future__ import annotations

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from .recipe import TREE, read_record, write_record

_SOURCE_SUFFIXES = (".h", ".hpp", ".inc", ".inl", ".c", ".cc", ".cpp", ".cu", ".cuh")


@contextmanager
def recording_outputs() -> Iterator[None]:
    known = set(read_record("outputs"))
    before = set(_entries(TREE, known))
    try:
        yield
    finally:
        new = set(_entries(TREE, known)) - before
        write_record("outputs", sorted(known | {path for path in new if str(Path(path).parent) not in new}))


def _entries(folder: Path, left_out: set[str]) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.name != ".git" and entry.path not in left_out:
            yield entry.path
            if entry.is_dir(follow_symlinks=False):
                yield from _entries(Path(entry), left_out)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_outputs() -> None:
    for path in read_record("outputs"):
        remove(Path(path))
    write_record("outputs", [])


def keep_only_sources() -> None:
    """gdb shows generated sources too, so those stay."""
    for output in map(Path, read_record("outputs")):
        for path in [output, *output.rglob("*")]:
            if not path.is_dir() and path.suffix not in _SOURCE_SUFFIXES:
                path.unlink(missing_ok=True)
    remove(TREE / ".git")
