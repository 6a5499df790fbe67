"""Lets only one envforge at a time work in a folder."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from envforge.common.hashing import digest

# Not in the state folder or TMPDIR: `clean` and a run with sudo have to see another user's lock.
_LOCKS = Path("/tmp")


@contextlib.contextmanager
def locking(folder: Path, *, before_waiting: Callable[[], None] | None = None) -> Iterator[bool]:
    """Yields whether it has the lock. It waits for another holder only if given `before_waiting`."""
    import filelock  # slow to import, and the commands that only read take no lock

    status = folder.stat()
    lock = filelock.FileLock(_LOCKS / f"envforge-{digest(status.st_dev, status.st_ino)}.lock", mode=0o666)
    try:
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(blocking=False)
        if not lock.is_locked and before_waiting:
            before_waiting()
            lock.acquire()
        yield lock.is_locked
    finally:
        lock.release()
