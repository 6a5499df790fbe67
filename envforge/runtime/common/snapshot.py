"""The files that a build reads, with their digests. With no change, this costs one stat for each."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import time
from pathlib import Path
from typing import Any

_NATIVE = re.compile(
    r"\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|def|s|S|pyx|pxd|pxi|rs|cmake|in|j2|jinja2?)$"
    r"|(^|/)(setup\.(py|cfg)|pyproject\.toml|CMakeLists\.txt|Makefile|meson\.build|native_functions\.yaml)$"
)
# A build in the source folder leaves these, and a project may not have git ignore them.
_OUTPUT = re.compile(r"(^|/)(\.[^/]+|[^/]*\.egg-info|CMakeFiles|__pycache__|build/(temp\.|lib)[^/]*)/")
# A file's times are too coarse to tell two writes apart that are closer than this.
_SETTLED_NS = 10**8


def is_native(name: str) -> bool:
    return _NATIVE.search(name) is not None


def snapshot(root: Path, under: str = ".", cache: Path | None = None) -> dict[str, str]:
    """The native sources and build files that git does not ignore, by their paths from `root`.

    Python files are listed too, with an empty digest. `cache` is a file that makes the next call quick.
    """
    known: dict[str, Any] = {"files": {}, "folders": {}}
    if cache:
        with contextlib.suppress(OSError, ValueError):
            known = json.loads(cache.read_bytes())
    folders = {name: _folder_record(f"{root}/{name}", old) for name, old in known["folders"].items()}
    names = list(known["files"])
    if not folders or any(folders[name][1] != old[1] for name, old in known["folders"].items()):
        names, folders = _list(root, under)
    files = {name: _file_record(root, name, known["files"].get(name)) for name in names}
    if cache and (files != known["files"] or folders != known["folders"]):
        with contextlib.suppress(OSError):  # the next call is then slower, and no less right
            write_json(cache, {"files": files, "folders": folders})
    return {name: digest for name, (_, digest) in files.items() if digest is not None}


def changed_files(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return sorted(name for name in {*old, *new} if old.get(name) != new.get(name))


def write_json(path: Path, content: object) -> None:
    """In one step, since several ranks may read and write it at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    draft.write_text(json.dumps(content))
    draft.replace(path)


def _list(root: Path, under: str) -> tuple[list[str], dict[str, list[Any]]]:
    from .copy_rule import unignored_files  # slow to import

    prefix = "" if under == "." else f"{under}/"
    listed = [name for name in unignored_files(root) if name.startswith(prefix)]
    listed = [name for name in listed if not _OUTPUT.search(name[len(prefix) :])]
    parents = {Path(under)}
    for folder in {Path(name).parent for name in listed}:
        while folder not in parents:
            parents.add(folder)
            folder = folder.parent
    folders = {str(folder): _folder_record(f"{root}/{folder}", None) for folder in parents}
    # git lists no folder that is still empty.
    for folder in parents:
        for entry in folders[str(folder)][1]:
            if entry.endswith("/") and folder / entry not in parents:
                folders[str(folder / entry)] = _folder_record(f"{root}/{folder}/{entry}", None)
    return [name for name in listed if _is_watched(name)], folders


def _is_watched(name: str) -> bool:
    return name.endswith(".py") or is_native(name)


def _folder_record(path: str, old: list[Any] | None) -> list[Any]:
    """Its stamp, and those of its entries that could be or hold a source."""
    stamp = _stamp(path)
    if old and stamp and stamp == old[0]:
        return old
    entries = []
    with contextlib.suppress(OSError):
        for entry in os.scandir(path):
            if entry.is_dir(follow_symlinks=False):
                if not _OUTPUT.search(f"{entry.name}/"):
                    entries.append(f"{entry.name}/")
            elif _is_watched(entry.name):
                entries.append(entry.name)
    return [stamp, sorted(entries)]


def _file_record(root: Path, name: str, old: list[Any] | None) -> list[Any]:
    """Its stamp and its digest. The digest is None if the file is gone."""
    stamp = _stamp(f"{root}/{name}")
    if old and stamp and stamp == old[0]:
        return old
    try:
        content = (root / name).read_bytes()
    except OSError:
        return [None, None]
    return [stamp, hashlib.sha256(content).hexdigest() if is_native(name) else ""]


def _stamp(path: str) -> list[int] | None:
    """None if the next change might leave it as it is."""
    try:
        status = os.stat(path)  # noqa: PTH116 - pathlib would double the time
    except OSError:
        return None
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_NS:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
