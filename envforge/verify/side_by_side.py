"""Verifies several images, or runs several checks, at once, as far as the engine's cores and memory allow."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from envforge.host.check_containers import check_containers, remove_check_container
from envforge.host.engine import Engine

T = TypeVar("T")
# Compiling an extension is the most that a built-in check takes.
_BYTES_EACH = 4 * 2**30


@dataclass(frozen=True)
class Neighbours:
    """What the verifications of one run share."""

    stopping: threading.Event = field(default_factory=threading.Event)
    turn: threading.Lock = field(default_factory=threading.Lock)
    """For checks that could meet: on the host's ports, in a mounted folder or on a GPU."""
    workspace: threading.Lock = field(default_factory=threading.Lock)
    """So that one variant's copy of the workspace never has the file that another's check is writing."""
    has_spare_core: bool = False


def workers(engine: Engine) -> int:
    return max(1, min(engine.cores, engine.memory // _BYTES_EACH))


def side_by_side(jobs: Sequence[Callable[[Neighbours], T]], engine: Engine, workspace: Path) -> list[T]:
    neighbours = Neighbours(has_spare_core=len(jobs) == 1 and workers(engine) > 1)
    return at_once([partial(job, neighbours) for job in jobs], neighbours, engine, workspace)


def at_once(
    jobs: Sequence[Callable[[], T]], neighbours: Neighbours, engine: Engine, workspace: Path
) -> list[T]:
    if len(jobs) <= 1:
        return [job() for job in jobs]
    with ThreadPoolExecutor(workers(engine)) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            return [future.result() for future in futures]
        except BaseException:
            # Only this thread hears of Ctrl-C. The others wait for their commands, so those are ended.
            neighbours.stopping.set()
            running = [future for future in futures if not future.cancel()]
            while wait(running, timeout=0.2).not_done:
                for name, folder in check_containers(engine).items():
                    if folder == workspace:
                        remove_check_container(engine, name)
            raise
