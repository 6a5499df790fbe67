"""What a check comes to."""

from dataclasses import dataclass, replace
from typing import Literal

from envforge.errors import EnvforgeError, Explanation
from envforge.explain.match import explain_text
from envforge.plan.model import Plan

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class CheckResult:
    id: str
    status: Status
    detail: str
    seconds: float = 0.0
    reused: bool = False
    output: str = ""
    """What a failed check printed."""
    explained: tuple[Explanation, ...] | None = None
    """Set where the output is an error of ours, which has its remedy in it."""

    @property
    def explanations(self) -> tuple[Explanation, ...]:
        """A probe's fault may be in its detail alone, which counts as the line after the output."""
        if self.explained is not None:
            return self.explained
        text = "\n".join(filter(None, (self.output, self.detail)))
        return explain_text(text) if self.status == "failed" else ()


def as_failed_check(id: str, error: EnvforgeError) -> CheckResult:
    """So that one variant's error is in the report beside the others' results."""
    return CheckResult(
        id, "failed", error.cause, output="\n".join(error.advice), explained=error.explanations
    )


def requiring_gpu(checks: list[CheckResult], plan: Plan) -> list[CheckResult]:
    """Each check that needs a GPU, and did not run, as a failure."""
    needing = {
        "debug:cuda-gdb",
        *(f"test:{test.name}" for test in plan.project.spec.tests if test.gpus),
        *(f"launch:{launch.name}" for launch in plan.launches if launch.gpus_needed(has_gpu=True)),
    }
    needing = {"gpu", *needing - plan.project.spec.skip_checks.keys()}
    if plan.cuda and not plan.cuda.has_nvcc:
        needing.discard("debug:cuda-gdb")
    if not plan.cuda:
        checks = [*checks, CheckResult("gpu", "skipped", "the spec has no `cuda`")]
    return [
        replace(check, status="failed", detail=f"a GPU is required, but this was not run: {check.detail}")
        if check.id in needing and check.status == "skipped"
        else check
        for check in checks
    ]
