"""What the doctor finds, for people and for programs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from envforge.common.text import printable
from envforge.report.tables import new_table, status_text
from envforge.verify.results import Status


@dataclass(frozen=True)
class Candidate:
    """A cuDNN on this machine."""

    path: str
    version: str | None
    where: str
    loaded: bool


@dataclass(frozen=True)
class Finding:
    id: str
    status: Status
    detail: str
    remedy: str = ""
    commands: tuple[str, ...] = ()
    """The remedy, for a shell."""
    candidates: tuple[Candidate, ...] = ()


def are_fine(findings: Sequence[Finding]) -> bool:
    return all(finding.status != "failed" for finding in findings)


def to_json(findings: Sequence[Finding]) -> dict[str, Any]:
    checks = [{key: value for key, value in asdict(finding).items() if value} for finding in findings]
    return {"ok": are_fine(findings), "checks": checks}


def for_people(findings: Sequence[Finding]) -> Iterator[RenderableType]:
    summary = new_table("Check", "Status", "Detail")
    for finding in findings:
        summary.add_row(Text(finding.id), status_text(finding.status), Text(printable(finding.detail)))
    yield summary
    for finding in findings:
        if finding.candidates:
            others = new_table("cuDNN", "Loaded", "Path", "Found in")
            for one in finding.candidates:
                loaded = "yes" if one.loaded else ""
                cells = (one.version or "does not load", loaded, printable(one.path), one.where)
                others.add_row(*map(Text, cells))
            yield from ("", others)


def remedies(findings: Sequence[Finding]) -> Iterator[str]:
    """As plain lines, since a command that a table has wrapped cannot be pasted."""
    for finding in findings:
        if finding.remedy:
            yield f"\n{finding.id}: {printable(finding.remedy)}"
            yield from (f"    {command}" for command in finding.commands)
