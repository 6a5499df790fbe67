"""The result of a check."""

from dataclasses import dataclass
from typing import Literal

from envforge.errors import EnvforgeError, Explanation
from envforge.explain.match import explain_text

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
