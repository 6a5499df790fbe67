"""Usage: bytecode.py [LIST]

Compiles what has no bytecode of ours in this Python's site-packages, to the same bytes in every build.
LIST is a file that names the only files and folders of site-packages to look at.

Bytecode usually holds its source's time, so it is checked by hash here. And what a process writes depends
on which strings it has seen before, so the files go in fixed batches, each in a new process. A batch that an
earlier build has compiled comes from the build's cache, so adding a package compiles only that one.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import marshal
import multiprocessing
import os
import py_compile
import sys
import sysconfig
import tempfile
import warnings
from collections.abc import Iterator
from importlib.util import cache_from_source, source_hash
from pathlib import Path

_CACHE = Path("/var/cache/envforge/bytecode")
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


def compile_or_restore(batch: list[str]) -> None:
    sources, key = list(map(Path, batch)), hashlib.sha256(sys.version.encode())
    for source in sources:
        key.update(bytes(source) + hashlib.sha256(source.read_bytes()).digest())
    kept, targets = _CACHE / key.hexdigest(), [Path(cache_from_source(str(source))) for source in sources]
    try:
        for number, content in marshal.loads(kept.read_bytes()).items():
            targets[number].parent.mkdir(exist_ok=True)
            targets[number].unlink(missing_ok=True)
            targets[number].write_bytes(content)
            targets[number].chmod(sources[number].stat().st_mode & 0o644 | 0o200)
    except (OSError, EOFError, ValueError):
        compile_all(sources)
        if os.path.ismount(_CACHE.parent):
            contents = {number: path.read_bytes() for number, path in enumerate(targets) if path.exists()}
            _CACHE.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=_CACHE, delete=False) as draft:
                draft.write(marshal.dumps(contents))
            Path(draft.name).replace(kept)


def sources_under(root: str, only: set[str] | None = None) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        if folder == root and only is not None:
            folders[:], files[:] = only.intersection(folders), only.intersection(files)
        # A package's own tests are seldom imported, and are a third of the work.
        folders[:] = sorted(set(folders) - {"tests", "__pycache__"})
        paths = (Path(folder, name) for name in sorted(files) if name.endswith(".py"))
        yield from (path for path in paths if not path.is_symlink() and not is_compiled(path))


def batches() -> list[list[str]]:
    """As text, since a path's parts would be strings that every later process has seen."""
    root, found = sysconfig.get_path("purelib"), []
    only = set(os.fsdecode(Path(sys.argv[1]).read_bytes()).splitlines()) if sys.argv[1:] else None
    waiting = sources_under(root, only)
    for _, package in itertools.groupby(waiting, lambda path: path.relative_to(root).parts[0]):
        sources = list(map(str, package))
        found += [sources[start : start + _BATCH] for start in range(0, len(sources), _BATCH)]
    return found


def main() -> None:
    processes = multiprocessing.get_context("fork")
    with processes.Pool(len(os.sched_getaffinity(0)), maxtasksperchild=1) as pool:
        pool.map(compile_or_restore, pool.apply(batches), chunksize=1)


if __name__ == "__main__":
    main()
