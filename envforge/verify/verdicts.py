"""Reading a check's verdict from what it printed."""

import json
from dataclasses import dataclass

from envforge.common.words import last_lines, redacted


@dataclass(frozen=True)
class Outcome:
    status: int | None
    """None when the time ran out."""
    output: str


_VERDICT_START = '{"ok": '


def probe_verdict(outcome: Outcome) -> tuple[bool, str]:
    lines = [line for line in outcome.output.splitlines() if line.startswith(_VERDICT_START)]
    try:
        verdict = json.loads(lines[-1])
    except (IndexError, ValueError):
        return False, command_verdict(outcome)[1]
    if verdict["ok"] and outcome.status:
        return False, f"it crashed on the way out, with status {outcome.status}"
    return verdict["ok"], verdict["detail"]


def command_verdict(outcome: Outcome) -> tuple[bool, str]:
    # Redacted first, since a part of a secret would not be recognised.
    last = last_lines(redacted(outcome.output), 1).strip()[:200]
    if outcome.status == 0:
        return True, last or "exit status 0"
    return False, f"exit status {outcome.status}" + (f": {last}" if last else "")


def without_verdict(output: str) -> str:
    return "\n".join(line for line in output.splitlines() if not line.startswith(_VERDICT_START)).strip()
