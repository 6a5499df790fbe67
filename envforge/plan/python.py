"""Choosing the Python version."""

from collections.abc import Mapping

from envforge.common.text import join_words
from envforge.common.versions import minor
from envforge.errors import InputError
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import toolchain
from envforge.plan.model import Decision, LockedVersions, Request
from envforge.spec.compatibility import Release
from envforge.spec.project import Project


def pythons_of(release: Release) -> list[str]:
    return [python for python in release.python if python in toolchain().python.supported]


def no_build_for(name: str, version: str, releases: Mapping[str, Release], wanted: Request) -> InputError:
    python = minor(wanted.text)
    advice = [
        f"It is built for Python {join_words(pythons_of(releases[version]) or releases[version].python)}."
    ]
    if others := [other for other in releases if python in pythons_of(releases[other])]:
        advice.append(f"Python {python} works with {name} {others[0]} to {others[-1]}.")
    cause = f"{name} {version} has no build for Python {python}"
    return InputError(cause, *advice, "Choose one of these versions.", place=wanted.place)


def choose_python(
    project: Project, wanted: Request | None, framework: FrameworkPlan | None, locked: LockedVersions
) -> Decision:
    pythons = toolchain().python
    usable, subject = list(pythons.supported), "envforge"
    if framework:
        release = framework.release
        usable = pythons_of(release)
        for companion in framework.companions if framework.source == "wheel" else ():
            if lacking := release.without.get(companion):
                usable = [python for python in usable if python not in lacking]
                subject = f"{companion} for {framework}"
        if not usable:
            cause = f"{framework} has no build for a Python that envforge supports"
            remedy = (
                "Choose a release that is built for "
                f"Python {pythons.supported[0]} to {pythons.supported[-1]}."
            )
            raise InputError(cause, remedy, place=project.place(framework.name))
    if wanted:
        if minor(wanted.text) not in usable:
            cause = f"{subject} does not support Python {wanted.text}"
            raise InputError(cause, f"Set `python` to {join_words(usable, 'or')}.", place=wanted.place)
        return Decision(
            "python", wanted.text, "from the spec" if project.spec.python else f"from {wanted.place}"
        )
    if locked.python in usable:
        return Decision("python", locked.python, "held by the lock")
    if pythons.default in usable:
        return Decision("python", pythons.default, "the default")
    position = pythons.supported.index
    nearest = min(usable, key=lambda python: abs(position(python) - position(pythons.default)))
    return Decision(
        "python", nearest, f"the version nearest to the default, {pythons.default}, that has a build"
    )
