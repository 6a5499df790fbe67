"""Refreshes envforge/frameworks/*/releases.yaml from the wheels' own metadata, and from conda-forge.

It reads PyPI, and each framework's own index where that can be reached, through this machine's settings.
What it cannot read stays as it is, and no row is removed: a mirror may lack what others still have.
"""

import asyncio
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer
import yaml
from packaging.version import Version
from pydantic import TypeAdapter
from rattler import Gateway

from envforge.common.versions import major
from envforge.errors import EnvforgeError, HostError
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.base import Framework
from envforge.frameworks.data import FOLDER, framework_facts
from envforge.frameworks.model import Index
from envforge.host.conda_channels import conda_channel
from envforge.host.network import network_settings
from envforge.host.settings import load_settings
from envforge.lock.catalog import WheelCatalog
from envforge.plan.compat_data import amended, cuda_facts
from envforge.plan.compute_platform import cuda_versions
from envforge.plan.wheel_facts import WheelFile, exact_version
from envforge.spec.compatibility import CPU, Release

HEADER = (
    "# Written by scripts/update_data.py, which keeps what it cannot read. Its sources are in rules.yaml.\n"
)
Rows = dict[str, Release]
catalog = WheelCatalog(load_settings)


def releases_on(index: Index | None, name: str, oldest: str) -> dict[Version, list[WheelFile]]:
    files = catalog.on_index(index, name, lambda v: not v.is_prerelease and v >= Version(oldest))
    by_version = defaultdict(list)
    for file in files:
        by_version[file.version].append(file)
    return by_version


def pythons(files: list[WheelFile]) -> tuple[str, ...]:
    return tuple(sorted({python for file in files for python in file.pythons}, key=Version))


def wheel_rows(framework: Framework, index: Index | None, name: str, oldest: str) -> Iterator[Rows]:
    releases = releases_on(index, name, oldest)
    with ThreadPoolExecutor(8) as pool:
        all_facts = pool.map(lambda files: catalog.facts(files[-1]), releases.values())
        for (version, files), facts in zip(releases.items(), all_facts, strict=True):
            build = facts.build.model_dump(exclude_defaults=True)
            build |= {"suffix": f".post{version.post}" if version.post else ""}
            row: dict[str, object] = {"wheels": {facts.compute_platform: build}}
            if index is None:
                on_pypi = {} if facts.compute_platform == CPU else {"pypi": facts.compute_platform}
                # PyTorch publishes a CPU build of each release, though not on PyPI.
                cpu: dict[str, object] = {} if framework.cpu_is_on_pypi else {CPU: {}}
                row = {"python": pythons(files), "wheels": {**cpu, facts.compute_platform: build}, **on_pypi}
            yield {version.base_version: Release.model_validate(row)}


def companion_rows(framework: Framework, name: str, rows: Rows) -> Iterator[Rows]:
    """An exact pin in the companion's metadata settles it. With a range, a row keeps what it has."""
    known = [row.companions[name] for row in rows.values() if name in row.companions]
    releases = releases_on(None, name, min(known, key=Version, default="0"))
    with ThreadPoolExecutor(8) as pool:
        facts = dict(
            zip(releases, pool.map(lambda files: catalog.facts(files[-1]), releases.values()), strict=True)
        )
    for version, row in rows.items():
        fitting = [v for v in sorted(releases) if facts[v].accepts(framework.name, Version(version))]
        pinned = [
            v
            for v in fitting
            if version in (exact_version(r) for r in facts[v].requires if r.name == framework.name)
        ]
        kept = [Version(row.companions[name])] if name in row.companions else []
        chosen = next(
            iter(kept if kept and (kept[0] in pinned or not pinned) else pinned[-1:] or fitting[-1:]), None
        )
        if chosen in releases:
            lacking = [python for python in row.python if python not in pythons(releases[chosen])]
            without = {"without": {name: lacking}} if lacking else {}
            yield {version: Release.model_validate({"companions": {name: str(chosen)}, **without})}


def conda_rows(rows: Rows) -> Iterator[Rows]:
    async def builds() -> set[tuple[str, str]]:
        channel = conda_channel("conda-forge", catalog.settings)
        groups = await Gateway().query([channel], ["linux-64"], ["pytorch"], recursive=False)
        return {(str(record.version), str(record.build)) for group in groups for record in group}

    compute_platforms = {version: set(row.conda_forge) for version, row in rows.items()}
    for version, build in asyncio.run(builds()):
        if version in rows and (match := re.match(r"cpu|cuda(\d\d)(\d)", build)):
            compute_platforms[version].add(f"{match[1]}.{match[2]}" if match[1] else CPU)
    yield {
        version: Release(conda_forge=tuple(in_order(found)))
        for version, found in compute_platforms.items()
        if found
    }


def in_order(compute_platforms: set[str]) -> list[str]:
    return [*({CPU} & compute_platforms), *cuda_versions(compute_platforms)]


def updated(framework: Framework, rows: Rows, *, pypi_only: bool) -> Rows:
    oldest = min(rows, key=Version)

    def take(changes: Iterator[Rows]) -> None:
        nonlocal rows
        for change in list(changes):
            rows = amended(rows, change)

    for name in dict.fromkeys(map(framework.distribution, (CPU, cuda_facts().default))):
        take(wheel_rows(framework, None, name, oldest))
    for name in framework_facts(framework.name).companions:
        take(companion_rows(framework, name, rows))
    if pypi_only:
        return rows
    if any(row.conda_forge for row in rows.values()):
        take(conda_rows(rows))
    # An index cannot be asked which builds it has, so each toolkit is tried, and the next few.
    newest = major(list(cuda_facts().toolkits)[-1])
    for compute_platform in cuda_versions(
        [*cuda_facts().toolkits, *(f"{newest}.{minor}" for minor in range(10))]
    ):
        try:
            found = wheel_rows(
                framework, framework.index(compute_platform), framework.distribution(compute_platform), oldest
            )
            take(c for c in found if all(v in rows and rows[v].pypi != compute_platform for v in c))
        except HostError as error:
            print(f"{framework.name}'s own index was left out: {error.cause}", file=sys.stderr)
            break
    return rows


def text_of(rows: Rows) -> str:
    """One line for each key and each build, so that a diff shows what moved."""

    def flow(value: object) -> str:
        return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**16).strip()[1:-1]

    lines = []
    for version in sorted(rows, key=Version):
        row = rows[version].model_dump(mode="json", exclude_defaults=True)
        wheels = row.pop("wheels")
        lines += [f"{version}:", *(f"  {key}: {flow(value)}" for key, value in row.items()), "  wheels:"]
        lines += [
            f"    {flow(compute_platform)}: {flow(wheels[compute_platform])}"
            for compute_platform in in_order(set(wheels))
        ]
    return HEADER + "\n".join(lines) + "\n"


def main(
    frameworks: Annotated[list[str] | None, typer.Argument(help="Default: all.")] = None,
    folder: Annotated[Path, typer.Option(help="Where the files are.")] = FOLDER,
    pypi_only: Annotated[bool, typer.Option(help="Leave out the other sources.")] = False,
) -> None:
    status = 0
    try:
        for name in frameworks or FRAMEWORKS:
            path = folder / name / "releases.yaml"
            before = path.read_text(encoding="utf-8")
            rows = TypeAdapter(Rows).validate_python(yaml.safe_load(before))
            with network_settings(catalog.settings):
                after = text_of(updated(FRAMEWORKS[name], rows, pypi_only=pypi_only))
            path.write_text(after, encoding="utf-8")
            print(f"{name}: {'unchanged' if after == before else 'updated'}", flush=True)
    except EnvforgeError as error:
        print(error, file=sys.stderr, flush=True)
        status = error.exit_status
    os._exit(status)  # rattler's threads can crash an ordinary exit


if __name__ == "__main__":
    typer.run(main)
