"""Shares the built-in checks between two containers, so that a second core works while the op compiles."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from envforge.common import layout
from envforge.verify.probe import Probe
from envforge.verify.results import CheckResult
from envforge.verify.sandbox import Sandbox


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
    compiling = [probe for probe in probes if probe.id == "extension"]
    others = [probe for probe in probes if probe.id != "extension" and not probe.loads_op]
    at_once([partial(lane, compiling, first), partial(lane, others, second)])

    # Each lane takes the next that is left; but the op is never compiled in both.
    loading, compiled = iter([probe for probe in probes if probe.loads_op]), results["extension"]
    if compiled.status == "passed" and not compiled.reused:
        first.copy_to(second, layout.BUILDS)
        at_once([partial(lane, loading, sandbox) for sandbox in sandboxes])
    lane(loading, first)
    return [results[probe.id] for probe in probes]
