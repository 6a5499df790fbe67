"""Keeps the precompiled headers in the cache volume, and makes one when it is first needed."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ..common.jobs import fitting_cpp_jobs
from .first_include import NotPrecompilable
from .header import PrecompiledHeader, Record

# `exec` knows this program by its name, and replaces a container in which nothing else runs.
_BACKGROUND_PROGRAM = Path(__file__).with_name("envforge-pch")
_VOLUME = Path("/home/dev/.cache")
# One of gcc's precompiled headers takes a gigabyte.
_MAX_HEADERS = 4
_FREE_BYTES = 5 * 2**30
# A project that needs more headers than there is room for would otherwise make one for every file.
_IN_USE_SECONDS = 600


class NotReady(Exception):
    """The header is being made in the background."""


def header_in_cache(
    compiler: str, name: str, flags: tuple[str, ...], prelude: tuple[str, ...]
) -> PrecompiledHeader:
    return PrecompiledHeader(_cache_folder(compiler, name, flags, prelude), name, compiler, flags, prelude)


@contextlib.contextmanager
def using(header: PrecompiledHeader) -> Iterator[Record]:
    """Yields the record of the current header, which nothing replaces in the meantime.

    The record is empty if the header cannot be made.
    """
    if _can_work_in_background():
        record = _finished_record(header)
    else:
        record = _made(header, "once, so that edits compile faster")
    with _locked(header.folder / "using", fcntl.LOCK_SH):
        yield record


def _finished_record(header: PrecompiledHeader) -> Record:
    if header.record_path.exists():  # or the lock may be held for a minute
        with _locked(header.folder / "making", fcntl.LOCK_EX):
            if (record := header.current_record()) is not None:
                return record
            header.record_path.unlink(missing_ok=True)
    # The program inherits this lock, so only one is started.
    with (
        contextlib.suppress(BlockingIOError),
        _locked(header.folder / "background", fcntl.LOCK_EX | fcntl.LOCK_NB) as lock,
    ):
        _announce(header, "in the background, so that later edits compile faster")
        subprocess.Popen(
            [_BACKGROUND_PROGRAM, json.dumps([header.compiler, header.name, header.flags, header.prelude])],
            cwd=header.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
        )
    raise NotReady


def make_in_background() -> None:
    compiler, name, flags, prelude = json.loads(sys.argv[1])
    _made(PrecompiledHeader(Path.cwd(), name, compiler, tuple(flags), tuple(prelude)), None)


def _made(header: PrecompiledHeader, announcement: str | None) -> Record:
    with _locked(header.folder / "making", fcntl.LOCK_EX):
        if (record := header.current_record()) is None:
            if announcement:
                _announce(header, announcement)
            with _locked(header.folder / "using", fcntl.LOCK_EX):
                header.make()
            record = header.current_record()
    return record or {}


def _announce(header: PrecompiledHeader, how: str) -> None:
    # To the terminal alone: ninja would hold standard error back, and ccache would repeat it.
    with contextlib.suppress(OSError), Path("/dev/tty").open("w") as terminal:
        print(f"envforge: precompiling {header.name} {how}", file=terminal)


def _can_work_in_background() -> bool:
    """In a container that outlives this command, and has room for a second compiler."""
    return Path("/proc/1/cmdline").read_bytes().endswith(b"sleep\0infinity\0") and fitting_cpp_jobs() > 1


def has_cache_volume() -> bool:
    """Path.is_mount cannot tell, because the volume lies in the home volume, on the same device."""
    return b" %s " % bytes(_VOLUME) in Path("/proc/self/mountinfo").read_bytes()


def _cache_folder(*identity: object) -> Path:
    cache = _VOLUME / f"envforge-headers-{os.getuid()}"
    cache.mkdir(exist_ok=True)
    folder = cache / hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    with _locked(cache / "choosing", fcntl.LOCK_EX):
        if not (folder.exists() or _make_room(cache)):
            raise NotPrecompilable(
                f"{_MAX_HEADERS} other headers are in use, or less than 5 GB of disk is free"
            )
        folder.mkdir(exist_ok=True)
        os.utime(folder)
    return folder


@contextlib.contextmanager
def _locked(file: Path, how: int) -> Iterator[int]:
    with file.open("a") as lock:
        fcntl.flock(lock, how)
        yield lock.fileno()


def _make_room(cache: Path) -> bool:
    others = sorted(filter(Path.is_dir, cache.iterdir()), key=lambda folder: folder.stat().st_mtime)
    if len(others) >= _MAX_HEADERS:
        if time.time() - others[0].stat().st_mtime < _IN_USE_SECONDS:
            return False
        with _locked(others[0] / "using", fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(others[0])
    return shutil.disk_usage(cache).free > _FREE_BYTES
