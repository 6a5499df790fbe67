"""What a built-in check is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from envforge.common import layout
from envforge.host.gpus import ContainerGpus
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.verify.probe import Probe

Expected = dict[str, Any]
"""What a probe should find in the image. The probe gets it as JSON."""


@dataclass(frozen=True)
class Target:
    """The image that is checked."""

    plan: Plan
    lock: LockedEnvironment
    gpus: ContainerGpus
    is_read_only: bool = False
    """As under Apptainer."""

    @property
    def framework(self) -> str | None:
        """The name of its Python package."""
        return self.plan.python_framework.name if self.plan.python_framework else None


@dataclass(frozen=True)
class Check:
    id: str
    expected: Callable[[Target], Expected]
    probe: str
    """A module of `envforge.runtime.checks`. `{framework}` stands for the framework's name."""
    seconds: int
    applies: Callable[[Plan], object] = lambda _: True
    """If it returns a false value, the check is not in the report."""
    why_impossible: Callable[[Target], str | None] = lambda _: None
    """If it returns a reason, the check is reported as skipped."""
    python: str = layout.PYTHON
    needs_gpu: bool = False
    needs_ptrace: bool = False
    compiles_op: bool = False
    loads_op: bool = False
    """Whether it uses the sample op that another check compiles."""

    def probe_for(self, target: Target) -> Probe:
        source_build = target.plan.source_build
        why_skipped = source_build.skips.get(self.id) if source_build else None
        why_skipped = why_skipped or self.why_impossible(target)
        if self.needs_gpu and not why_skipped:
            why_skipped = target.gpus.why_none or None
        return Probe(
            self.id,
            self.probe.format(framework=target.framework),
            self.expected(target),
            self.seconds,
            python=self.python,
            why_skipped=why_skipped,
            needs_gpu=self.needs_gpu,
            needs_ptrace=self.needs_ptrace,
            compiles_op=self.compiles_op,
            loads_op=self.loads_op,
        )


class CheckList(list[Check]):
    """The checks of one module, in the order in which they run."""

    def add(self, id: str, **fields: Any) -> Callable[[Callable[[Target], Expected]], None]:
        """Decorates the function that says what the probe should find. The fields are those of `Check`."""
        return lambda expected: self.append(Check(id, expected, **fields))
