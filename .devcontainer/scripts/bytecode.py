"""Compiles what has no bytecode of ours in this Python's site-packages, to the same bytes in every build.

Bytecode usually holds its source's time, so it is checked by hash here. And what a process writes depends
on which strings it has seen before, so the files go in fixed batches, each in a new process.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import py_compile
import sysconfig
import warnings
from importlib.util import cache_from_source, source_hash
from pathlib import Path

_BATCH = 100
_CHECKED_BY_HASH = b"\x03\0\0\0"


def is_compiled(source: Path) -> bool:
    try:
        with Path(cache_from_source(str(source))).open("rb") as file:
            return file.read(16)[4:] == _CHECKED_BY_HASH + source_hash(source.read_bytes())
    except OSError:
        return False


def compile_all(sources: list[Path]) -> None:
    warnings.simplefilter("ignore")
    for source in sources:
        # Some packages ship files that are meant not to compile.
        with contextlib.suppress(py_compile.PyCompileError, OSError):
            mode = py_compile.PycInvalidationMode.CHECKED_HASH
            py_compile.compile(str(source), doraise=True, invalidation_mode=mode)


def main() -> None:
    root = Path(sysconfig.get_path("purelib"))
    # A package's own tests are seldom imported, and are a third of the work.
    everything = sorted(path for path in root.rglob("*.py") if "tests" not in path.relative_to(root).parts)
    sources = [path for path in everything if not path.is_symlink() and not is_compiled(path)]
    batches = [sources[start : start + _BATCH] for start in range(0, len(sources), _BATCH)]
    processes = multiprocessing.get_context("fork")
    with processes.Pool(len(os.sched_getaffinity(0)), maxtasksperchild=1) as pool:
        pool.map(compile_all, batches, chunksize=1)


if __name__ == "__main__":
    main()
