"""Runs several verifications or checks at once, as far as the engine's cores and memory allow."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from envforge.common import layout
from envforge.engine.base import Engine
from envforge.verify.probe import Probe
from envforge.verify.results import CheckResult
from envforge.verify.sandbox import Sandbox, check_containers

T = TypeVar("T")
# Compiling an extension is the most that a built-in check takes.
_BYTES_EACH = 4 * 2**30


@dataclass(frozen=True)
class Scheduler:
    """What the verifications of one run share."""

    stopping: threading.Event = field(default_factory=threading.Event)
    shared_resources: threading.Lock = field(default_factory=threading.Lock)
    """For checks that could meet: on the host's ports, in a mounted folder or on a GPU."""
    workspace: threading.Lock = field(default_factory=threading.Lock)
    """So that one variant's copy of the workspace never has the file that another's check is writing."""
    has_spare_core: bool = False


def workers(engine: Engine) -> int:
    return max(1, min(engine.cores, engine.memory // _BYTES_EACH))


def side_by_side(jobs: Sequence[Callable[[Scheduler], T]], engine: Engine, workspace: Path) -> list[T]:
    scheduler = Scheduler(has_spare_core=len(jobs) == 1 and workers(engine) > 1)
    return at_once([partial(job, scheduler) for job in jobs], scheduler, engine, workspace)


def at_once(
    jobs: Sequence[Callable[[], T]], scheduler: Scheduler, engine: Engine, workspace: Path
) -> list[T]:
    if len(jobs) <= 1:
        return [job() for job in jobs]
    with ThreadPoolExecutor(workers(engine)) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            return [future.result() for future in futures]
        except BaseException:
            # Only this thread hears of Ctrl-C. The others wait for their commands, so those are ended.
            scheduler.stopping.set()
            running = [future for future in futures if not future.cancel()]
            while wait(running, timeout=0.2).not_done:
                for name, folder in check_containers(engine).items():
                    if folder == workspace:
                        engine.runner.remove(name)
            raise


def in_two_lanes(
    probes: Sequence[Probe],
    sandboxes: tuple[Sandbox, Sandbox],
    run: Callable[[Probe, Sandbox], CheckResult],
    at_once: Callable[[Sequence[Callable[[], None]]], object],
) -> list[CheckResult]:
    results: dict[str, CheckResult] = {}

    def lane(waiting: Iterable[Probe], sandbox: Sandbox) -> None:
        for probe in waiting:
            results[probe.id] = run(probe, sandbox)

    first, second = sandboxes
    compiling = [probe for probe in probes if probe.compiles_op]
    others = [probe for probe in probes if not probe.compiles_op and not probe.loads_op]
    at_once([partial(lane, compiling, first), partial(lane, others, second)])

    # Each lane takes the next that is left; but the op is never compiled in both.
    # The slowest are last in the list, and one that started last would keep the other lane waiting.
    loading = iter([probe for probe in reversed(probes) if probe.loads_op])
    compiled = results[compiling[0].id]
    if compiled.status == "passed" and not compiled.reused:
        first.copy_to(second, layout.BUILDS)
        at_once([partial(lane, loading, sandbox) for sandbox in sandboxes])
    lane(loading, first)
    return [results[probe.id] for probe in probes]
