"""Chooses the Python, framework and CUDA nearest to what the files ask for, and reports the reasons."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from envforge.common.text import join_words
from envforge.common.versions import minor, starts_with
from envforge.errors import InputError
from envforge.importer.draft import Draft
from envforge.importer.report import ImportLog
from envforge.importer.versions.hints import VersionHint, framework_of, is_companion
from envforge.plan.arm import host_is_arm
from envforge.plan.compat_data import known_releases, known_toolkits, toolchain
from envforge.plan.compute_platform import best_compute_platform, cuda_versions, suits
from envforge.plan.model import Plan
from envforge.plan.python import pythons_of
from envforge.plan.starter import starter_text, starter_version
from envforge.spec.compatibility import CPU, Release
from envforge.spec.cuda import AUTO
from envforge.spec.project import Project


@dataclass(frozen=True)
class _Combination:
    release: str | None
    compute_platform: str
    python: str


def choose_framework_name(draft: Draft, hints: Sequence[VersionHint]) -> str | None:
    own = draft.project().spec.framework
    named = next(filter(None, (framework_of(hint.subject) for hint in _by_weight(hints))), None)
    return own[0] if own and not (named and draft.is_starter) else named


def opened(draft: Draft, framework: str | None, hints: Sequence[VersionHint]) -> tuple[Draft, set[str]]:
    """The draft, and the keys of versions that the spec does not choose itself."""
    keys = {"python", "cuda", *filter(None, [framework])}
    if framework and draft.is_starter:
        return replace(draft, text=starter_text(draft.path, framework)), keys
    project = draft.project()
    if project.in_matrix and project.spec.framework:
        return draft, set()  # a version that suits one variant could make the others drop out
    tree = project.tree.value
    chosen = {key for key, node in (tree if isinstance(tree, dict) else {}).items() if node.value}
    # A real pin replaces an earlier guess, and so do the versions that have to go with it.
    if draft.guesses() & _pinned_keys(hints):
        chosen -= draft.guesses()
    return draft, keys - chosen


def _pinned_keys(hints: Sequence[VersionHint]) -> set[str]:
    return {framework_of(hint.subject) or hint.subject for hint in hints if hint.is_pin and not hint.is_weak}


def with_versions(
    draft: Draft, framework: str | None, open_keys: set[str], hints: Sequence[VersionHint], log: ImportLog
) -> Draft:
    project = draft.project()
    hints = _by_weight(hints)
    faults = []
    for combination in sorted(_combinations(project, framework, open_keys, hints), key=lambda pair: pair[0]):
        values = _values(combination[1], framework, open_keys, hints, draft.guesses())
        candidate = draft
        for key, value in values.items():
            is_guess = key not in _pinned_keys(hints) and value != AUTO
            candidate = candidate.with_value([key], value).marked(key, is_guess=is_guess)
        try:
            plan = candidate.plan()
        except InputError as fault:
            faults.append(fault)
            continue
        remark_on_versions(plan, values, open_keys, hints, log)
        return candidate
    if faults:
        raise faults[0]
    remark_on_versions(draft.plan(), {}, set(), hints, log)  # its build is not in the data
    return draft


def _by_weight(hints: Sequence[VersionHint]) -> list[VersionHint]:
    usable = (hint for hint in hints if hint.is_for_linux or framework_of(hint.subject))
    return sorted(
        usable,
        key=lambda hint: (not hint.is_for_linux, hint.is_weak, not hint.is_pin, is_companion(hint.subject)),
    )


def _combinations(
    project: Project, framework: str | None, open_keys: set[str], hints: list[VersionHint]
) -> Iterator[tuple[tuple[object, ...], _Combination]]:
    """Each with its rank. The release counts most, since the project's code was written for it."""
    spec, pythons = project.spec, toolchain().python
    toolkits = dict.fromkeys([CPU, *known_toolkits(spec.compatibility)])
    releases: dict[str | None, Release] = {
        None: Release.model_validate({"python": pythons.supported, "wheels": toolkits})
    }
    if framework:
        own = getattr(spec, framework) if framework not in open_keys else None
        releases = {
            version: release
            for version, release in known_releases(framework, spec.compatibility).items()
            if not own or own.version == "latest" or starts_with(version, own.version)
            if not own or own.kind in ("wheel", "conda-forge")
        }
    builds = [hint for hint in hints if hint.subject in ("cuda", "cpu")]
    wants_cuda = bool(spec.cuda) or ("cuda" in open_keys and bool(builds) and builds[0].subject == "cuda")
    usual = starter_version(framework, for_arm=host_is_arm()) if framework else "0"
    for version, release in releases.items():
        default = best_compute_platform(framework, release, release.wheels, AUTO) if framework else None
        for compute_platform in (
            cuda_versions(release.wheels) if wants_cuda else {CPU} & release.wheels.keys()
        ):
            if spec.cuda and "cuda" not in open_keys and not suits(compute_platform, spec.cuda.version):
                continue
            for python in pythons_of(release):
                if "python" not in open_keys and python != minor(spec.python or ""):
                    continue
                have = {
                    "python": python,
                    "cuda": compute_platform,
                    framework or "": version,
                    **release.companions,
                }
                misses = {hint: distance(hint, have.get(hint.subject), python) for hint in hints}
                release_misses = [miss for hint, miss in misses.items() if hint.subject not in TITLES]
                rank = (
                    release_misses,
                    [miss for hint, miss in misses.items() if hint.subject == "cuda"],
                    [miss for hint, miss in misses.items() if hint.subject == "python"],
                    abs(as_number(version or "0") - as_number(usual)),
                    abs(as_number(python) - as_number(_usual_python(release, any(release_misses[:1])))),
                    compute_platform != default,
                    -as_number(compute_platform),
                )
                yield rank, _Combination(version, compute_platform, python)


def _usual_python(release: Release, is_a_substitute: bool) -> str:
    """A project's other pins are as old as its framework, and seldom have wheels for its newest Python."""
    usable = pythons_of(release)
    choice = usable[0] if is_a_substitute else usable[max(len(usable) - 2, 0)]
    return min(choice, toolchain().python.default, key=Version)


def _values(
    chosen: _Combination,
    framework: str | None,
    open_keys: set[str],
    hints: list[VersionHint],
    guessed: set[str],
) -> dict[str, str]:
    values = {}
    is_asked = "python" in guessed or any(hint.subject == "python" for hint in hints)
    # A spec that chooses its framework has its Python from that, and perhaps holds it in a lock.
    if is_asked or (framework in open_keys and chosen.python != toolchain().python.default):
        values["python"] = chosen.python
    if framework and chosen.release:
        values[framework] = chosen.release
    if chosen.compute_platform != CPU:
        has_version = any(hint.subject == "cuda" and hint.versions for hint in hints)
        values["cuda"] = chosen.compute_platform if has_version else AUTO
    return {key: value for key, value in values.items() if key in open_keys}


# The subjects that are no package, and so are chosen only to their minor version.
TITLES = {"python": "Python", "cuda": "CUDA"}


def as_number(version: str) -> int:
    parts = [*map(int, re.findall(r"\d+", version)), 0, 0, 0]
    return parts[0] * 10_000 + parts[1] * 100 + parts[2]


def distance(hint: VersionHint, version: str | None, python: str) -> int:
    """How far the version is from what the clue allows."""
    if version in (None, CPU) or not hint.holds_for(python):
        return 0
    assert version
    patches = (f"{version}.0", f"{version}.99") if hint.subject in TITLES else (version,)
    if any(patch in hint.versions for patch in patches):
        return 0
    return 1 + min(abs(as_number(version) - as_number(limit.version)) for limit in hint.versions)


def versions_of(plan: Plan) -> dict[str, str]:
    have = {"python": plan.python_minor}
    have |= {plan.framework.name: plan.framework.version} if plan.framework else {}
    return have | ({"cuda": plan.cuda.version} if plan.cuda else {})


def fits(hint: VersionHint, plan: Plan) -> bool:
    if hint.subject == "cpu":
        return not plan.cuda
    companions = plan.framework.release.companions if plan.framework else {}
    version = {**versions_of(plan), **companions}.get(hint.subject)
    return bool(version) and not distance(hint, version, plan.python_minor)


# The editor's Python debugger warns of anything older.
_OLDEST_FOR_THE_EDITOR = "3.9"


def remark_on_versions(
    plan: Plan, written: dict[str, str], open_keys: set[str], hints: list[VersionHint], log: ImportLog
) -> None:
    framework, python = plan.framework, plan.python_minor
    have = versions_of(plan)
    together = join_words(f"{TITLES.get(key, key)} {version}" for key, version in have.items())
    explained: set[str] = set()
    refused: set[tuple[str, str]] = set()
    for hint in (hint for hint in hints if hint.holds_for(python)):
        key = framework_of(hint.subject) or hint.subject.replace("cpu", "cuda")
        is_met = fits(hint, plan)
        chosen = f"{TITLES.get(key, key)} {have[key]}" if key in have else "an image for the CPU"
        if key not in have and key != "cuda":
            continue  # the other framework, whose lines are reported as packages
        if key in explained or key not in open_keys:
            # A companion follows the framework, and one line may give the same CUDA as another.
            if not is_met and not is_companion(hint.subject) and (key, str(hint.versions)) not in refused:
                log.left_out(hint.place, f"`{hint.source}`, since the spec has {chosen}")
        elif not is_met:
            why = _why_not(hint, plan)
            log.guessed(hint.place, f"`{hint.source}` {why}. The nearest versions that work: {together}")
        elif (hint.is_pin or hint.subject == "cpu") and not hint.is_weak and not is_companion(hint.subject):
            log.took(hint.place, f"{chosen}, from `{hint.source}`")
        else:
            log.guessed(hint.place, f"{chosen}, which matches `{hint.source}`")
        explained.add(key)
        refused |= set() if is_met else {(key, str(hint.versions))}
    for key in (key for key in written if key not in explained):
        log.guessed(None, f"{TITLES.get(key, key)} {written[key]}, because no file names a version")
    if "python" in written and Version(python) < Version(_OLDEST_FOR_THE_EDITOR):
        log.guessed(
            None,
            f"Python {python} gets an older debugpy, which makes the editor show a warning; "
            f"{_OLDEST_FOR_THE_EDITOR} is the nearest version with no warning",
        )
    if not framework:
        log.guessed(
            None,
            "no framework, because no file names torch or Paddle; add a framework if a package needs one",
        )
    elif "cuda" in open_keys - explained:
        log.guessed(None, "an image for the CPU, because no file names CUDA; for a GPU, add `cuda: auto`")


def _why_not(hint: VersionHint, plan: Plan) -> str:
    if hint.subject == "python":
        known, judge = list(toolchain().python.supported), "envforge and debugpy"
    elif plan.framework and hint.subject not in ("cuda", "cpu"):
        releases = known_releases(plan.framework.name, plan.project.spec.compatibility)
        known = [release.companions.get(hint.subject, number) for number, release in releases.items()]
        judge = "envforge"
    else:
        known, judge = cuda_versions(plan.framework.release.wheels if plan.framework else ()), ""
    if any(not distance(hint, other, plan.python_minor) for other in known):
        return "does not work with the other versions"
    if not judge:
        return (
            f"matches no build of {plan.framework}"
            if plan.framework
            else "is not a CUDA version that envforge knows"
        )
    if all(as_number(limit.version) <= as_number(known[0]) for limit in hint.versions):
        return f"is too old for {judge}"
    return "is not a release that envforge knows"
