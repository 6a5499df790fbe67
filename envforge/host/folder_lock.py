"""One envforge at a time in a workspace."""

import contextlib
import fcntl
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from envforge.common.files import try_lock


@contextlib.contextmanager
def locking(folder: Path, *, before_waiting: Callable[[], None] | None = None) -> Iterator[bool]:
    """Yields whether it has the lock. It waits for another holder only if given `before_waiting`.

    The lock is on the folder itself, so it needs no file, and the kernel frees it when its holder is killed.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        is_ours = try_lock(descriptor)
        if not is_ours and before_waiting:
            before_waiting()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            is_ours = True
        yield is_ours
    finally:
        os.close(descriptor)
