"""The result of a check, and how it is read from what the check printed."""

from dataclasses import dataclass
from typing import Literal

from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.engine.model import CommandResult
from envforge.errors import EnvforgeError, Explanation, FirstError
from envforge.explain.match import diagnose_text, explain_text
from envforge.runtime.checks.probe import read_verdict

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

    @property
    def first_error(self) -> FirstError | None:
        """In its output. An error of ours shows its own."""
        return diagnose_text(self.output).first_error if self.explained is None else None


def as_failed_check(id: str, error: EnvforgeError) -> CheckResult:
    """So that one variant's error is in the report beside the others' results."""
    return CheckResult(
        id, "failed", error.cause, output="\n".join(error.advice), explained=error.explanations
    )


def probe_verdict(outcome: CommandResult) -> tuple[bool, str]:
    return read_verdict(outcome.status, outcome.output) or (False, command_verdict(outcome)[1])


def command_verdict(outcome: CommandResult) -> tuple[bool, str]:
    # Redacted first, since a part of a secret would not be recognised.
    last = last_lines(redacted(outcome.output), 1).strip()[:200]
    if outcome.status == 0:
        return True, last or "exit status 0"
    return False, f"exit status {outcome.status}" + (f": {last}" if last else "")
