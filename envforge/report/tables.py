"""The report, the plan and the known versions, for people."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from envforge.common.secrets import redacted
from envforge.common.text import last_lines, printable
from envforge.common.versions import minor
from envforge.explain.messages import NOTHING_KNOWN, describe, describe_first
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.data import framework_facts
from envforge.host.folders import config_path
from envforge.host.settings import Settings
from envforge.plan.compat_data import known_releases
from envforge.plan.python import pythons_of
from envforge.report.model import Environment, Report
from envforge.report.overview import HEADINGS, counts, overview
from envforge.spec.compatibility import Compatibility
from envforge.verify.results import CheckResult, Status

_COLOURS = {"passed": "green", "failed": "bold red", "skipped": "yellow"}
_SHOWN_LINES = 30
_MAIN_SUBJECTS = ("python", *FRAMEWORKS, "cuda", "cudnn", "compiler", "base", "platform")


def new_table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold", justify="right" if heading == "Time" else "left")
    return table


def status_text(status: Status) -> Text:
    return Text(status, _COLOURS[status])


def plan_tables(report: Report) -> Iterator[RenderableType]:
    """Several variants get a row each, for the choices that differ between them."""
    first, *others = report.environments
    choices = [{one.subject: one.choice for one in each.decisions} for each in report.environments]
    subjects = dict.fromkeys(subject for choice in choices for subject in choice)
    differing = [subject for subject in subjects if len({choice.get(subject) for choice in choices}) > 1]
    table = new_table("Every variant" if others else first.name, "Choice", "Why")
    for decision in (decision for decision in first.decisions if decision.subject not in differing):
        table.add_row(*map(Text, (decision.subject, decision.choice, decision.why)))
    yield table
    if others:
        columns = [subject for subject in _MAIN_SUBJECTS if subject in differing]
        table = new_table("Variant", *columns)
        for environment, choice in zip(report.environments, choices, strict=True):
            table.add_row(Text(environment.name), *(Text(choice.get(subject, "")) for subject in columns))
        yield from ("", table)
    if report.dropped:
        table = new_table("Dropped", "Why")
        for dropped in report.dropped:
            table.add_row(Text(dropped.name), Text(dropped.why))
        yield from ("", table)
    if others:
        yield Text(
            f"\n{len(report.environments):,} variants. Add --only NAME to see the reasons for one variant."
        )


def results(report: Report) -> Iterator[RenderableType]:
    first, *others = report.environments
    for environment in report.environments:
        for check in environment.checks:
            yield from _failure(check, f"{environment.name}: " if others else "")
    yield from _of_variants(report) if others else _of_checks(first)
    for environment in report.environments:
        if pushed := environment.pushed:
            yield Text(f"pushed {pushed.tags[0]}@{pushed.digest}")


def _of_checks(environment: Environment) -> Iterator[RenderableType]:
    if not environment.checks:
        yield Text(f"Built {environment.image}, and did not verify it.")
        return
    table = new_table("Check", "Status", "Time", "Detail")
    for check in environment.checks:
        if check.reused:
            time = "reused"
        elif check.status == "skipped":
            time = ""
        else:
            time = f"{check.seconds:.1f} s"
        table.add_row(Text(check.id), status_text(check.status), time, Text(printable(check.detail)))
    yield table
    yield Text(
        f"\n{environment.image or environment.name}: {counts(c.status for c in environment.checks)}", "bold"
    )


def _of_variants(report: Report) -> Iterator[RenderableType]:
    table, rows = new_table(*HEADINGS), list(map(overview, report.environments))
    for name, status, *rest in rows:
        table.add_row(Text(name), Text(status, _COLOURS.get(status, "")), *map(Text, rest))
    yield table
    yield Text(f"\n{len(rows)} variants: {counts(row[1] for row in rows)}", "bold")


def _failure(check: CheckResult, prefix: str) -> Iterator[Text]:
    known = check.explanations
    if check.explained is not None:
        yield Text(printable(prefix + check.detail), "bold")
        yield Text("".join(f"  {line}\n" for line in printable(check.output).splitlines()))
    elif check.output or known:
        yield Text(f"{prefix}{check.id} {'printed' if check.output else 'failed'}:", "bold")
        printed = (f"| {line}" for line in printable(last_lines(check.output, _SHOWN_LINES)).splitlines())
        explanation = describe(known) if known else [NOTHING_KNOWN]
        first = check.first_error
        cause = describe_first(first, "its output") if first and not first.is_symptom else ()
        lines = [*printed, *cause, *explanation]
        yield Text("".join(f"  {line}\n" for line in lines))
    elif prefix and check.status == "failed":
        yield Text(printable(f"{prefix}{check.id} failed: {check.detail}\n"), "bold")


def versions_table(framework: str) -> Table:
    companions = framework_facts(framework).companions
    table = new_table(framework, "Python", *companions, "From", "Wheels: CUDA (cuDNN); * is on PyPI")
    for version, release in known_releases(framework, Compatibility()).items():
        sources = "wheel, conda-forge" if release.conda_forge else "wheel"
        pins = (release.companions.get(name, "") for name in companions)
        builds = []
        for compute_platform, build in release.wheels.items():
            on_pypi = "*" if compute_platform == release.pypi else ""
            cudnn = f" ({minor(build.cudnn)})" if build.cudnn else ""
            builds.append(compute_platform + on_pypi + cudnn)
        table.add_row(version, " ".join(pythons_of(release)), *pins, sources, Text(", ".join(builds)))
    return table


def machine_settings(settings: Settings) -> Iterator[RenderableType]:
    yield Text(f"These are its settings, which you can override in {config_path()}:")
    for key, value in settings.model_dump(mode="json", exclude_defaults=True).items():
        items = [f"{name}={url}" for name, url in value.items()] if isinstance(value, dict) else value
        yield Text(f"  {key}: {redacted(', '.join(items) if isinstance(items, list) else items)}")
