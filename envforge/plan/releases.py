"""Choosing the framework's release, its companions and the Python version."""

from packaging.version import Version

from envforge.common.words import listed, suggest
from envforge.errors import InputError, Place
from envforge.plan.facts import Cap, Release, framework_facts, toolchain
from envforge.plan.model import Decision, FrameworkPlan, Held, Request, minor
from envforge.spec.model import FrameworkSpec
from envforge.spec.project import Project


def pythons_of(release: Release) -> list[str]:
    return [python for python in release.python if python in toolchain().python.supported]


def release_of(framework: FrameworkPlan) -> Release:
    return framework_facts(framework.name).releases[framework.version]


def caps_of(framework: FrameworkPlan) -> list[Cap]:
    caps = framework_facts(framework.name).caps
    return [
        cap
        for cap in caps
        if cap.covers(framework.version) and cap.companion in (None, *framework.companions)
    ]


def choose_framework(
    project: Project, python: Request | None, held: Held
) -> tuple[FrameworkPlan, Decision] | None:
    if project.spec.framework is None:
        return None
    name, wanted = project.spec.framework
    facts = framework_facts(name)
    candidates = _matching_releases(project, name, wanted.version)
    if wanted.source == "conda-forge":
        if not facts.conda_forge:
            place = project.place(name, "from")
            raise InputError(f"conda-forge has no {name} package", "Write `from: wheel`.", place=place)
        candidates = [version for version in candidates if version in facts.conda_forge] or candidates
    newest = candidates[-1]
    if python:
        candidates = [
            version for version in candidates if minor(python.text) in facts.releases[version].python
        ]
        if not candidates:
            raise _no_build_for(name, newest, minor(python.text), python.place)

    version = candidates[-1]
    if version == wanted.version:
        why = "from the spec"
    elif held.framework and held.framework[0] == name and held.framework[1] in candidates:
        version, why = held.framework[1], "held by the lock"
    else:
        why = "the newest known" + ("" if wanted.version == "latest" else f" {wanted.version}.x")
        why += f" for Python {python.text}" if python and version != newest else ""
    companions = _companions(project, name, wanted, facts.releases[version])
    choice = f"{version} (CPU, {wanted.source})" + (f" with {listed(companions)}" if companions else "")
    return FrameworkPlan(name, version, wanted.source, companions), Decision(name, choice, why)


def _matching_releases(project: Project, name: str, wanted: str) -> list[str]:
    known = sorted(framework_facts(name).releases, key=Version)
    matching = [version for version in known if wanted == "latest" or f"{version}.".startswith(f"{wanted}.")]
    if matching:
        return matching
    older = [version for version in known if Version(version) < Version(wanted)]
    nearest = older[-1:] + known[len(older) : len(older) + 1]
    raise InputError(
        f"envforge knows no CPU build of {name} {wanted}",
        f"Choose the nearest, {listed(nearest, 'or')}, or another that `envforge versions` lists.",
        place=project.place(name, "version"),
    )


def _no_build_for(name: str, version: str, python: str, place: Place | None) -> InputError:
    releases = framework_facts(name).releases
    advice = [f"It is built for Python {listed(pythons_of(releases[version]))}."]
    others = sorted((other for other in releases if python in pythons_of(releases[other])), key=Version)
    if others:
        advice.append(f"Python {python} goes with {name} {others[0]} to {others[-1]}.")
    cause = f"{name} {version} has no build for Python {python}"
    return InputError(cause, *advice, "Choose one of those.", place=place)


def _companions(project: Project, name: str, wanted: FrameworkSpec, release: Release) -> tuple[str, ...]:
    for index, companion in enumerate(wanted.companions):
        if companion not in release.companions:
            raise InputError(
                f"`{companion}` is not a companion of {name}",
                suggest(companion, release.companions) if release.companions else f"{name} has none.",
                "Other packages go under `packages.pip`.",
                place=project.place(name, "with", index),
            )
    return tuple(sorted(set(wanted.companions)))


def choose_python(
    project: Project, wanted: Request | None, framework: FrameworkPlan | None, held: Held
) -> Decision:
    pythons = toolchain().python
    usable, subject = list(pythons.supported), "envforge"
    if framework:
        release = release_of(framework)
        usable = pythons_of(release)
        for companion in framework.companions if framework.source == "wheel" else ():
            if lacking := release.without.get(companion):
                usable = [python for python in usable if python not in lacking]
                subject = f"{companion} for {framework.name} {framework.version}"
    if wanted:
        if minor(wanted.text) not in usable:
            cause = f"{subject} does not support Python {wanted.text}"
            raise InputError(cause, f"Set `python` to {listed(usable, 'or')}.", place=wanted.place)
        return Decision(
            "python", wanted.text, "from the spec" if project.spec.python else f"from {wanted.place}"
        )
    if held.python in usable:
        return Decision("python", held.python, "held by the lock")
    if pythons.default in usable:
        return Decision("python", pythons.default, "the default")
    position = pythons.supported.index
    nearest = min(usable, key=lambda python: abs(position(python) - position(pythons.default)))
    return Decision("python", nearest, f"the nearest to the default, {pythons.default}, that has a build")
