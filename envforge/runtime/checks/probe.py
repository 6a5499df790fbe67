"""What the probes share. A probe takes what it should find as JSON, and prints its verdict as JSON.

Probes need only the standard library and the framework, and run on Python 3.8 and later.
Those that `doctor` uses run on 3.7 too, where old releases of Paddle live.
"""

from __future__ import annotations

import json
import subprocess
import sys
import traceback
from typing import Any, Callable

_VERDICT_START = '{"ok": '


class Failed(Exception):
    """The environment is not as it should be."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Failed(fault)


def require_equal(what: str, found: object, expected: object) -> None:
    require(found == expected, f"{what} is {found}, not {expected}")


def output_of(*command: str) -> str:
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    except OSError as error:
        raise Failed(f"{command[0]} does not run: {error.strerror}") from None
    if result.returncode:
        printed = (result.stdout + result.stderr).strip()
        print(printed)
        last = printed.rpartition("\n")[2][:200]
        raise Failed(f"`{' '.join(command)[:80]}` ended with status {result.returncode}: {last}")
    return result.stdout.strip()


def report(check: Callable[[Any], str]) -> None:
    try:
        verdict = {"ok": True, "detail": check(json.loads(sys.argv[1]) if sys.argv[1:] else {})}
    except Failed as fault:
        verdict = {"ok": False, "detail": str(fault)}
    except Exception as error:
        traceback.print_exc()
        first = str(error).strip().partition("\n")[0]
        verdict = {"ok": False, "detail": f"{type(error).__name__}: {first}"}
    sys.stderr.flush()
    print("\n" + json.dumps(verdict), flush=True)
    sys.exit(0 if verdict["ok"] else 1)


def read_verdict(status: int | None, output: str) -> tuple[bool, str] | None:
    """Whether a probe passed, and the detail. None if the probe ended before it could tell."""
    lines = [line for line in output.splitlines() if line.startswith(_VERDICT_START)]
    try:
        verdict = json.loads(lines[-1])
    except (IndexError, ValueError):
        return None
    if verdict["ok"] and status:
        return False, f"the process crashed while exiting, with status {status}"
    return verdict["ok"], verdict["detail"]


def without_verdict(output: str) -> str:
    return "\n".join(line for line in output.splitlines() if not line.startswith(_VERDICT_START)).strip()
