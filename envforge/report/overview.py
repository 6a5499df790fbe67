"""A variant's result in one row, and the rows as Markdown for a GitHub step summary."""

import re
from collections import Counter
from collections.abc import Iterable

from envforge.common.text import printable
from envforge.report.model import Environment, Report

HEADINGS = ("Variant", "Status", "Time", "Checks", "Image")
_ORDER = ("passed", "failed", "skipped", "not verified")


def counts(statuses: Iterable[str]) -> str:
    counted = Counter(statuses)
    return ", ".join(f"{counted[status]} {status}" for status in _ORDER if counted[status])


def overview(environment: Environment) -> tuple[str, ...]:
    checks = environment.checks
    if not environment.ok:
        status = "failed"
    elif checks:
        status = "passed"
    else:
        status = "not verified"
    passes = [check for check in checks if check.status != "skipped"]
    time = "reused" if passes and all(c.reused for c in passes) else f"{sum(c.seconds for c in checks):.0f} s"
    failed = ", ".join(check.id for check in checks if check.status == "failed")
    summary = counts(check.status for check in checks) + (f" (failed: {failed})" if failed else "")
    return environment.name, status, time if checks else "", summary, environment.image or ""


def markdown(report: Report) -> str:
    lines = ["### envforge", "", _row(HEADINGS), "|" + " --- |" * len(HEADINGS)]
    lines += [*(_row(overview(environment)) for environment in report.environments), ""]
    for environment in report.environments:
        lines += (
            f"- {_text(f'{environment.name}: {check.id} {check.status}: {check.detail}')}"
            for check in environment.checks
            if check.status != "passed"
        )
        if pushed := environment.pushed:
            lines.append(f"- Pushed `{pushed.tags[0]}@{pushed.digest}`")
    lines += (f"- {_text(f'{dropped.name} was dropped: {dropped.why}')}" for dropped in report.dropped)
    return "\n".join(lines) + "\n\n"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(printable(text).split()))
