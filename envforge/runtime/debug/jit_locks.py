#!/opt/envforge/conda/bin/python -I
"""Lists the locks of torch's JIT builds. One that a killed build left makes every later load wait."""

import argparse
import contextlib
import fcntl
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

STALE = "stale, as no build holds it; `jit-locks --remove` removes it"


def locks_in(folder: Path) -> Iterator[Path]:
    for lock in sorted(folder.rglob("lock")):
        is_torchs = (lock.parent / "build.ninja").exists() or "torch_extensions" in lock.parts
        if is_torchs and lock.is_file() and not lock.is_symlink() and lock.stat().st_size == 0:
            yield lock


def ninja_runs_in(folder: Path) -> bool:
    """It outlives a Python that was killed."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "comm").read_text() == "ninja\n" and (process / "cwd").samefile(folder):
                return True
    return False


def examine(lock: Path, *, remove: bool) -> str:
    """A builder keeps its lock open, and the kernel leases only a file that nobody else has open.

    Unlike a list of processes, that also finds a builder in another container which shares the cache.
    """
    try:
        with lock.open() as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            if ninja_runs_in(lock.parent) or not os.path.samestat(os.fstat(file.fileno()), lock.stat()):
                raise BlockingIOError
            if remove:
                lock.unlink()
    except BlockingIOError:
        return "held by a build that is still running"
    except OSError as error:
        return f"left alone, as it is not known whether a build holds it ({error.strerror})"
    return "removed" if remove else STALE


def main() -> None:
    parser = argparse.ArgumentParser(prog="jit-locks", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="default: torch's own")
    parser.add_argument("--remove", action="store_true", help="remove those that no build holds")
    options = parser.parse_args()
    for folder in options.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    signal.signal(signal.SIGIO, signal.SIG_IGN)  # sent when another process opens a leased file
    folders = options.folders or [Path(os.environ.get("TORCH_EXTENSIONS_DIR") or os.environ["BUILD_DIR"])]
    states = {lock: examine(lock, remove=options.remove) for folder in folders for lock in locks_in(folder)}
    for lock, state in states.items():
        print(f"{lock}: {state}")
    if not states:
        print(f"There is no lock in {' or '.join(map(str, folders))}.")
    sys.exit(options.remove and any(state != "removed" for state in states.values()))


if __name__ == "__main__":
    main()
