"""Choosing the framework's release and build, from the data where it can be."""

from dataclasses import replace

from packaging.version import Version

from envforge.common.text import join_words, suggest
from envforge.common.versions import minor, starts_with
from envforge.errors import InputError, Place
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.data import Cap, framework_facts
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import known_releases, toolchain
from envforge.plan.compute_platform import (
    best_compute_platform,
    display_name,
    no_such_build,
    wanted_compute_platform,
)
from envforge.plan.discovery import discover
from envforge.plan.model import Decision, LockedVersions, Request
from envforge.plan.python import no_build_for
from envforge.plan.source.release import source_compute_platform
from envforge.plan.wheel_facts import Catalog
from envforge.spec.compatibility import CPU, Release
from envforge.spec.framework import FrameworkSpec
from envforge.spec.project import Project

_NEWEST = "the newest known"


def caps_of(framework: FrameworkPlan) -> list[Cap]:
    caps = framework_facts(framework.name).caps
    return [
        cap
        for cap in caps
        if cap.covers(framework.version) and cap.companion in (None, *framework.companions)
    ]


def companion_names(framework: FrameworkPlan) -> tuple[str, ...]:
    """Beside a wheel file they are ordinary packages, since nothing says which builds go with it."""
    return () if framework.source == "file" else framework_facts(framework.name).companions


def choose_framework(
    project: Project, python: Request | None, locked: LockedVersions, catalog: Catalog
) -> tuple[FrameworkPlan, str] | None:
    """The plan, still without companions, and the reason for its release."""
    if project.spec.framework is None:
        return None
    name, wanted = project.spec.framework
    releases = known_releases(name, project.spec.compatibility)
    if wanted.kind == "conda-forge" and not any(release.conda_forge for release in releases.values()):
        place = project.place(name, "from")
        raise InputError(f"conda-forge has no {name} package", "Write `from: wheel`.", place=place)
    _refuse_unusable_rows(project, name, releases)
    if project.spec.build_from_source:
        return _for_source_build(project, name, wanted, releases, python, locked)
    if wanted.kind in ("wheel", "conda-forge"):
        if ".dev" in wanted.version:
            place = project.place(name, "version")
            remedy = f"Write `{name}: {{version: {wanted.version}, from: nightly}}`."
            raise InputError(f"{wanted.version} is a nightly build", remedy, place=place)
        if wanted.version == "latest" or Version(wanted.version) <= Version(list(releases)[-1]):
            return _from_data(project, name, wanted, releases, python, locked)
    return discover(project, python, locked, catalog)


def _refuse_unusable_rows(project: Project, name: str, releases: dict[str, Release]) -> None:
    for version in getattr(project.spec.compatibility, name):
        for key, example in (("python", "[3.11, 3.12]"), ("wheels", "{cpu: {}, 12.4: {cudnn: 9.1.0.70}}")):
            if not getattr(releases[version], key):
                place = project.tree.key_place(["compatibility", name, version])
                raise InputError(f"{name} {version} has no `{key}`", f"Add `{key}: {example}`.", place=place)


def _for_source_build(
    project: Project,
    name: str,
    wanted: FrameworkSpec,
    releases: dict[str, Release],
    python: Request | None,
    locked: LockedVersions,
) -> tuple[FrameworkPlan, str]:
    newest, number = list(releases)[-1], wanted.version
    number = number if number == "latest" else Version(number).base_version
    if number != "latest" and Version(number) > Version(newest):
        version, release = (
            ".".join(f"{number}.0.0".split(".")[:3]),
            Release(python=toolchain().python.supported),
        )
        why = f"from the spec; it is built in the same way as {newest}"
        release = release.model_copy(update={"wheels": releases[newest].wheels})
    else:
        matching = _matching_releases(name, list(releases), number, project.place(name, "version"))
        version, why = _among(name, number, matching, releases, python, locked)
        release = releases[version]
    compute_platform = source_compute_platform(project, name, version, release)
    return FrameworkPlan(
        name,
        version,
        "source",
        compute_platform,
        release,
        FRAMEWORKS[name].distribution(compute_platform),
        {},
    ), why


def _among(
    name: str,
    wanted: str,
    versions: list[str],
    releases: dict[str, Release],
    python: Request | None,
    locked: LockedVersions,
) -> tuple[str, str]:
    """The release, and why."""
    candidates = [v for v in versions if not python or minor(python.text) in releases[v].python]
    if python and not candidates:
        raise no_build_for(name, versions[-1], releases, python)
    if candidates[-1] == wanted:
        return wanted, "from the spec"
    if locked.framework and locked.framework[0] == name and locked.framework[1] in candidates:
        return locked.framework[1], "held by the lock"
    why = f"{_NEWEST} release" if wanted == "latest" else f"{_NEWEST} {wanted}.x release"
    return candidates[-1], why + (
        f" for Python {python.text}" if python and candidates[-1] != versions[-1] else ""
    )


def _from_data(
    project: Project,
    name: str,
    wanted: FrameworkSpec,
    releases: dict[str, Release],
    python: Request | None,
    locked: LockedVersions,
) -> tuple[FrameworkPlan, str]:
    matching = _matching_releases(name, list(releases), wanted.version, project.place(name, "version"))
    compute_platforms = _compute_platforms(
        name, wanted, {version: releases[version] for version in matching}, project
    )
    if not compute_platforms:
        raise no_such_build(project, name, matching[-1], releases)
    version, why = _among(name, wanted.version, list(compute_platforms), releases, python, locked)
    if why.startswith(_NEWEST) and project.spec.cuda and matching[-1] not in compute_platforms:
        why += f" with {display_name(wanted_compute_platform(project))}"

    framework, release, compute_platform = FRAMEWORKS[name], releases[version], compute_platforms[version]
    plan = FrameworkPlan(
        name, version, wanted.kind, compute_platform, release, framework.distribution(compute_platform), {}
    )
    if wanted.kind == "conda-forge":
        return plan, why
    is_on_pypi = framework.cpu_is_on_pypi if compute_platform == CPU else compute_platform == release.pypi
    index = None if is_on_pypi else framework.index(compute_platform, version=version)
    return replace(plan, index=index, wheels=framework.wheels(version, release, compute_platform, index)), why


def _compute_platforms(
    name: str, wanted: FrameworkSpec, releases: dict[str, Release], project: Project
) -> dict[str, str]:
    """The build to take of each release that has one."""
    compute_platform = wanted_compute_platform(project)

    def among(key: str) -> dict[str, str]:
        best = {
            v: best_compute_platform(name, r, getattr(r, key), compute_platform) for v, r in releases.items()
        }
        return {version: choice for version, choice in best.items() if choice}

    if wanted.kind != "conda-forge":
        return among("wheels")
    # Our list of conda-forge's builds is partial, so its solver has the last word.
    return among("conda_forge") or (
        dict.fromkeys(releases, compute_platform) if "." in compute_platform else among("wheels")
    )


def _matching_releases(name: str, known: list[str], wanted: str, place: Place) -> list[str]:
    if matching := [version for version in known if wanted == "latest" or starts_with(version, wanted)]:
        return matching
    older = [version for version in known if Version(version) < Version(wanted)]
    nearest = older[-1:] + known[len(older) : len(older) + 1]
    raise InputError(
        f"envforge does not know {name} {wanted}",
        f"Choose the nearest release, {join_words(nearest, 'or')}, "
        "or another release that `envforge versions` lists.",
        place=place,
    )


def with_companions(
    project: Project, plan: FrameworkPlan, listed_as_packages: tuple[str, ...]
) -> FrameworkPlan:
    named, known = getattr(project.spec, plan.name).companions, companion_names(plan)
    for index, companion in enumerate(named):
        if companion not in known:
            lacking = "A wheel file" if plan.source == "file" else plan.name
            raise InputError(
                f"`{companion}` is not a companion of {plan.name}",
                suggest(companion, known) if known else f"{lacking} has no companions.",
                "Other packages go under `packages.pip`.",
                place=project.place(plan.name, "with", index),
            )
    companions = tuple(sorted({*named, *listed_as_packages}))
    for companion in companions:
        if plan.source not in ("conda-forge", "source") and companion not in plan.wheels:
            remedy = "Remove the companion, or choose another release."
            if not plan.found:
                remedy = "Add the companion's version to the release's `companions`, under `compatibility`."
            cause = f"no version of {companion} was found that matches {plan}"
            raise InputError(cause, remedy, place=project.place(plan.name, "with"))
    return replace(plan, companions=companions)


def framework_decision(plan: FrameworkPlan, why: str) -> Decision:
    companions = f" with {join_words(plan.companions)}" if plan.companions else ""
    return Decision(
        plan.name, f"{plan.version} ({display_name(plan.compute_platform)}, {plan.source}){companions}", why
    )
