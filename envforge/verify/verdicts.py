"""Reading a check's verdict from what it printed."""

import json

from envforge.common.redact import redacted
from envforge.common.text import last_lines
from envforge.engine.model import CommandResult

_VERDICT_START = '{"ok": '


def probe_verdict(outcome: CommandResult) -> tuple[bool, str]:
    lines = [line for line in outcome.output.splitlines() if line.startswith(_VERDICT_START)]
    try:
        verdict = json.loads(lines[-1])
    except (IndexError, ValueError):
        return False, command_verdict(outcome)[1]
    if verdict["ok"] and outcome.status:
        return False, f"it crashed on the way out, with status {outcome.status}"
    return verdict["ok"], verdict["detail"]


def command_verdict(outcome: CommandResult) -> tuple[bool, str]:
    # Redacted first, since a part of a secret would not be recognised.
    last = last_lines(redacted(outcome.output), 1).strip()[:200]
    if outcome.status == 0:
        return True, last or "exit status 0"
    return False, f"exit status {outcome.status}" + (f": {last}" if last else "")


def without_verdict(output: str) -> str:
    return "\n".join(line for line in output.splitlines() if not line.startswith(_VERDICT_START)).strip()
