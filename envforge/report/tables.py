"""The report, the plan and the known versions, for people."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from envforge.common.words import last_lines, printable, redacted
from envforge.explain.wording import NOTHING_KNOWN, described
from envforge.host.settings import Settings, config_path
from envforge.plan.facts import framework_facts, known_releases
from envforge.plan.model import minor
from envforge.plan.python import pythons_of
from envforge.report.model import Environment
from envforge.spec.rows import Compatibility
from envforge.verify.results import CheckResult, Status

_COLOURS: dict[Status, str] = {"passed": "green", "failed": "bold red", "skipped": "yellow"}
_SHOWN_LINES = 30


def new_table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold", justify="right" if heading == "Time" else "left")
    return table


def status_text(status: Status) -> Text:
    return Text(status, _COLOURS[status])


def plan_table(environment: Environment) -> Table:
    table = new_table(environment.name, "Choice", "Why")
    for decision in environment.decisions:
        table.add_row(*map(Text, (decision.subject, decision.choice, decision.why)))
    return table


def results(environment: Environment) -> Iterator[RenderableType]:
    if not environment.checks:
        yield Text(f"Built {environment.image}, and did not verify it.")
        return
    table = new_table("Check", "Status", "Time", "Detail")
    for check in environment.checks:
        yield from _failure(check)
        time = "reused" if check.reused else "" if check.status == "skipped" else f"{check.seconds:.1f} s"
        table.add_row(Text(check.id), status_text(check.status), time, Text(printable(check.detail)))
    yield table
    statuses = [check.status for check in environment.checks]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in _COLOURS if status in statuses)
    yield Text(f"\n{environment.image}: {counts}", "bold")


def _failure(check: CheckResult) -> Iterator[Text]:
    known = check.explanations
    if check.output or known:
        yield Text(f"{check.id} {'printed' if check.output else 'failed'}:", "bold")
        printed = (f"| {line}" for line in printable(last_lines(check.output, _SHOWN_LINES)).splitlines())
        lines = [*printed, *(described(known) if known else [NOTHING_KNOWN])]
        yield Text("".join(f"  {line}\n" for line in lines))


def versions_table(framework: str) -> Table:
    companions = framework_facts(framework).companions
    table = new_table(framework, "Python", *companions, "From", "Wheels: CUDA (cuDNN); * is on PyPI")
    for version, release in known_releases(framework, Compatibility()).items():
        sources = "wheel, conda-forge" if release.conda_forge else "wheel"
        pins = (release.companions.get(name, "") for name in companions)
        builds = (
            flavour + "*" * (flavour == release.pypi) + (f" ({minor(build.cudnn)})" if build.cudnn else "")
            for flavour, build in release.wheels.items()
        )
        table.add_row(version, " ".join(pythons_of(release)), *pins, sources, Text(", ".join(builds)))
    return table


def machine_settings(settings: Settings) -> Iterator[RenderableType]:
    yield Text(f"Its settings, which {config_path()} overrules:")
    for key, value in settings.model_dump(mode="json", exclude_defaults=True).items():
        items = [f"{name}={url}" for name, url in value.items()] if isinstance(value, dict) else value
        yield Text(f"  {key}: {redacted(', '.join(items) if isinstance(items, list) else items)}")
