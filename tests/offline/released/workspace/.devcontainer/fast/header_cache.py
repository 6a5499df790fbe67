"""The folders that precompiled headers are kept in. One of gcc's takes a gigabyte, so they are few."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

_VOLUME = Path("/home/dev/.cache")
_MOST = 4
_FREE_BYTES = 5 * 2**30
# A project that needs more headers than there is room for would otherwise make one for every file.
_IN_USE_SECONDS = 600


def folder_for(*identity: object) -> Path | None:
    """None where the header would go with its container, or into an image; or where there is no room."""
    if not _VOLUME.is_mount():
        return None
    cache = _VOLUME / f"envforge-headers-{os.getuid()}"
    cache.mkdir(exist_ok=True)
    folder = cache / hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    with locked(cache / "choosing", fcntl.LOCK_EX):
        if not (folder.exists() or _make_room(cache)):
            return None
        folder.mkdir(exist_ok=True)
        os.utime(folder)
    return folder


@contextlib.contextmanager
def locked(file: Path, how: int) -> Iterator[None]:
    with file.open("a") as lock:
        fcntl.flock(lock, how)
        yield


def _make_room(cache: Path) -> bool:
    others = sorted(filter(Path.is_dir, cache.iterdir()), key=lambda folder: folder.stat().st_mtime)
    if len(others) >= _MOST:
        if time.time() - others[0].stat().st_mtime < _IN_USE_SECONDS:
            return False
        with locked(others[0] / "using", fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(others[0])
    return shutil.disk_usage(cache).free > _FREE_BYTES
