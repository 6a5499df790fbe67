"""How many compilers fit on this machine at once."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

# A file that includes torch's headers takes up to 2 GiB; attention kernels are reported to take 8 to 12.
_GIB_FOR_CPP, _GIB_FOR_CUDA, _GIB_FOR_CUTLASS = 2, 4, 10


def fitting_jobs(source: Path, root: Path = Path("/")) -> int:
    gib = _GIB_FOR_CPP
    if shutil.which("nvcc") and any(source.rglob("*.cu")):
        gib = _GIB_FOR_CUTLASS if any(source.rglob("cutlass")) else _GIB_FOR_CUDA
    return _fitting(gib, root)


def fitting_cpp_jobs() -> int:
    return _fitting(_GIB_FOR_CPP, Path("/"))


def _fitting(gib: int, root: Path) -> int:
    return max(1, min(_cores(root), _memory(root) // (gib * 2**30)))


@contextlib.contextmanager
def builder_lock() -> Iterator[None]:
    """Each image build sizes its jobs for the whole builder, so those of a matrix compile one at a time."""
    with Path("/var/cache/envforge/turn").open("w") as turn:
        try:
            fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting while another image on this builder compiles.", flush=True)
            fcntl.flock(turn, fcntl.LOCK_EX)
        yield


def _numbers(root: Path, *names: str) -> list[int]:
    """Those in the cgroup's files. A limit that is not set reads `max` or -1."""
    files = (root / "sys/fs/cgroup" / name for name in names)
    return [
        int(word) for file in files if file.exists() for word in file.read_text().split() if word.isdigit()
    ]


def _cores(root: Path) -> int:
    quota = _numbers(root, "cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    cores = len(os.sched_getaffinity(0))
    return min(cores, -(-quota[0] // quota[1])) if len(quota) == 2 else cores


def _memory(root: Path) -> int:
    (available,) = re.findall(r"MemAvailable: +(\d+)", (root / "proc/meminfo").read_text())
    return min([int(available) * 1024, *_numbers(root, "memory.max", "memory/memory.limit_in_bytes")])
