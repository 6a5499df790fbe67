"""Which build of a release the `cuda` key asks for."""

import re
from collections.abc import Iterable, Mapping

from packaging.version import Version

from envforge.common.text import join_words
from envforge.common.versions import starts_with
from envforge.errors import InputError
from envforge.frameworks.data import framework_facts
from envforge.spec.compatibility import CPU, Release
from envforge.spec.cuda import AUTO
from envforge.spec.project import Project


def wanted_compute_platform(project: Project) -> str:
    """cpu, auto, or a CUDA version with one or two parts."""
    if not project.spec.cuda:
        return CPU
    wanted, in_base = project.spec.cuda.version, cuda_of_base(project)
    return in_base if in_base and suits(in_base, wanted) else wanted


def cuda_of_base(project: Project) -> str | None:
    match = re.search(r"\bnvidia/cuda:(\d+\.\d+)", project.spec.base or "")
    return match and match[1]


def suits(compute_platform: str, wanted: str) -> bool:
    return compute_platform != CPU if wanted == AUTO else starts_with(compute_platform, wanted)


def display_name(compute_platform: str) -> str:
    return {CPU: "CPU", AUTO: "CUDA"}.get(compute_platform, f"CUDA {compute_platform}")


def cuda_versions(compute_platforms: Iterable[str]) -> list[str]:
    return sorted(set(compute_platforms) - {CPU}, key=Version)


def best_compute_platform(name: str, release: Release, offered: Iterable[str], wanted: str) -> str | None:
    """The framework's default among those that suit, or else the newest."""
    suitable = [compute_platform for compute_platform in offered if suits(compute_platform, wanted)]
    facts = framework_facts(name)
    newest_first = [cuda for cuda in reversed(cuda_versions(suitable)) if cuda != facts.last_choice_cuda]
    preferred = (CPU, release.pypi, facts.default_cuda, *newest_first, facts.last_choice_cuda)
    return next((compute_platform for compute_platform in preferred if compute_platform in suitable), None)


def no_such_build(project: Project, name: str, version: str, releases: Mapping[str, Release]) -> InputError:
    wanted, built = wanted_compute_platform(project), cuda_versions(releases[version].wheels)
    others = [other for other in releases if any(suits(f, wanted) for f in releases[other].wheels)]
    facts = [f"It is built for CUDA {join_words(built)}" if built else "It is built only for the CPU"]
    what = "CPU builds" if wanted == CPU else display_name(wanted)
    if later := [other for other in others if Version(other) > Version(version)]:
        facts.append(f"{what} {'start' if wanted == CPU else 'starts'} with {name} {later[0]}")
    elif others:
        facts.append(f"{what} {'end' if wanted == CPU else 'ends'} with {name} {others[-1]}")
    else:
        facts.append(f"no known release has {what}")
    return InputError(
        f"{name} {version} has no build for {'the CPU' if wanted == CPU else display_name(wanted)}",
        "; ".join(facts) + ".",
        "Choose one of these builds, or set `build_from_source: true`.",
        "A build that envforge does not know can be added under `compatibility`.",
        place=project.place(name, "version") if wanted == CPU else project.place("cuda", "version"),
    )
