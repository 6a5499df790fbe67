"""GPU architectures: those that a toolkit compiles for, that a wheel has, and that extensions get."""

import re
from collections.abc import Iterable
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.frameworks.data import framework_facts
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import cuda_facts, known_releases
from envforge.plan.compute_platform import cuda_versions
from envforge.plan.model import Decision
from envforge.spec.project import Project

# Earlier GPUs lack the half-precision atomics that many extensions use.
_OLDEST_BY_DEFAULT = (7, 0)


def capability(arch: str) -> tuple[int, int]:
    generation, model = map(int, re.findall(r"\d+", arch))
    return generation, model


def runs_on(archs: Iterable[str], gpu: str) -> bool:
    """Code runs on later GPUs of its generation, PTX on any later one, and 9.0a on 9.0 alone."""

    def fits(arch: str) -> bool:
        built, found = capability(arch), capability(gpu)
        if "a" in arch:
            return built == found
        return built <= found and (built[0] == found[0] or (arch.endswith("+PTX") and "f" not in arch))

    return any(map(fits, archs))


def toolkit_archs(cuda: str) -> list[str]:
    return [arch for arch, toolkits in cuda_facts().archs.items() if cuda in SpecifierSet(toolkits)]


def framework_archs(plan: FrameworkPlan | None) -> tuple[str, ...]:
    """The rules describe the framework's own wheels, not anyone else's."""
    if plan is None or plan.build.archs or plan.source not in ("wheel", "nightly"):
        return plan.build.archs if plan else ()
    rules = framework_facts(plan.name).archs
    return next(
        (r.archs for r in rules if r.covers(plan.version) and plan.compute_platform in SpecifierSet(r.cuda)),
        (),
    )


def refused_archs(plan: FrameworkPlan) -> set[str]:
    """Those that a release does not take, in its own build or in an extension's."""
    facts = framework_facts(plan.name)
    rules = facts.refused_archs + (facts.refused_in_source if plan.source == "source" else ())
    return {arch for rule in rules if rule.covers(plan.version) for arch in rule.archs}


def needed_toolkit(arch: str, cuda: str) -> str | None:
    """The CUDA to choose instead of this one. None if no known toolkit compiles for that architecture."""
    toolkits = _toolkits_for(arch)
    if not toolkits:
        return None
    if Version(toolkits[0]) > Version(cuda):
        return f"CUDA {toolkits[0]} or newer"
    return f"CUDA {toolkits[-1]} or older"


def _toolkits_for(arch: str) -> list[str]:
    return [version for version in cuda_facts().toolkits if arch in toolkit_archs(version)]


def choose_archs(
    project: Project, cuda: str, framework: FrameworkPlan | None
) -> tuple[tuple[str, ...], Decision, tuple[str, ...]]:
    """The architectures, the reason, and notes."""
    assert project.spec.cuda
    wanted, in_wheel = project.spec.cuda.archs, framework_archs(framework)
    refused = refused_archs(framework) if framework else set()
    if not wanted:
        unsuitable = {*refused, *cuda_facts().arm_only_archs}
        plain_archs = [arch for arch in toolkit_archs(cuda) if arch[-1].isdigit() and arch not in unsuitable]
        offered = in_wheel or plain_archs
        recent = [arch for arch in offered if capability(arch) >= _OLDEST_BY_DEFAULT] or list(offered)
        oldest_of_each = {capability(arch)[0]: arch for arch in sorted(recent, key=capability, reverse=True)}
        archs = tuple(sorted(oldest_of_each.values(), key=capability))
        why = (
            "one architecture for each GPU generation, from Volta on, "
            f"that {framework if in_wheel else 'the toolkit'} supports"
        )
        return (
            archs,
            Decision(
                "archs", " ".join(archs), f"{why}; list only your GPUs in `cuda.archs` to compile faster"
            ),
            (),
        )

    is_newer_than_data = Version(cuda) > max(map(Version, cuda_facts().toolkits))
    notes = []
    for index, arch in enumerate(wanted):
        place, plain = project.place("cuda", "archs", index), arch.removesuffix("+PTX")
        if plain not in toolkit_archs(cuda) and (plain in cuda_facts().archs or not is_newer_than_data):
            cause = f"CUDA {cuda} cannot compile for architecture {plain}"
            raise InputError(cause, *_nearest(project, plain, cuda, framework), place=place)
        if framework and plain in refused:
            remedy = f"Choose from {join_words((a for a in toolkit_archs(cuda) if a not in refused), 'or')}."
            what = "be built" if framework.source == "source" else "build extensions"
            cause = f"{framework} cannot {what} for {plain}"
            raise InputError(cause, remedy, *_later_release(project, plain, framework), place=place)
        if in_wheel and not runs_on(in_wheel, arch):
            notes.append(
                f"{place}: {framework} has no code for {plain}, "
                "so only your own kernels will run on such a GPU"
            )
    archs = tuple(dict.fromkeys(wanted))
    return archs, Decision("archs", " ".join(archs), "from the spec"), tuple(notes)


def _later_release(project: Project, arch: str, framework: FrameworkPlan) -> list[str]:
    for version in known_releases(framework.name, project.spec.compatibility):
        is_later = Version(version) > Version(framework.version)
        if is_later and arch not in refused_archs(replace(framework, version=version)):
            return [
                f"Or choose {framework.name} {version}, the first release that supports this architecture."
            ]
    return []


def _nearest(project: Project, arch: str, cuda: str, framework: FrameworkPlan | None) -> list[str]:
    advice = [f"This CUDA version compiles for {join_words(toolkit_archs(cuda))}."]
    toolkits = _toolkits_for(arch)
    if not toolkits:
        return [*advice, "Choose one of these architectures."]
    needs_newer = Version(toolkits[0]) > Version(cuda)
    advice.append(f"{arch} needs {needed_toolkit(arch, cuda)}.")
    if framework:
        releases = known_releases(framework.name, project.spec.compatibility)
        builds = [
            (v, c) for v, release in releases.items() for c in cuda_versions(release.wheels) if c in toolkits
        ]
        own = [build for build in builds if build[0] == framework.version] or builds
        if own:
            version, toolkit = own[0 if needs_newer else -1]
            advice.append(f"The nearest build is {framework.name} {version} with CUDA {toolkit}.")
    return [*advice, "Choose another architecture, or a CUDA version that supports this architecture."]
