"""Chooses the Python, framework and CUDA nearest to what the files ask for, among those that plan."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from envforge.common.versions import minor, starts_with
from envforge.common.words import listed
from envforge.errors import InputError
from envforge.importing.clues import Clue, framework_of, is_companion
from envforge.importing.draft import Draft
from envforge.importing.report import Remarks
from envforge.plan.facts import framework_facts, known_releases, known_toolkits, toolchain
from envforge.plan.flavours import best_flavour, cuda_versions, suits
from envforge.plan.model import Plan
from envforge.plan.python import pythons_of
from envforge.plan.starter import starter_text
from envforge.spec.cuda import AUTO
from envforge.spec.project import Project
from envforge.spec.rows import CPU, Release

# The editor's Python debugger warns of anything older.
_OLDEST_FOR_THE_EDITOR = "3.9"
_TITLES = {"python": "Python", "cuda": "CUDA"}


@dataclass(frozen=True)
class _Combination:
    release: str | None
    flavour: str
    python: str


def choose_framework_name(draft: Draft, clues: Sequence[Clue]) -> str | None:
    own = draft.project().spec.framework
    named = next(filter(None, (framework_of(clue.subject) for clue in _by_weight(clues))), None)
    return own[0] if own and not (named and draft.is_starter) else named


def opened(draft: Draft, framework: str | None) -> tuple[Draft, set[str]]:
    """The draft, and the keys of versions that the spec does not choose itself."""
    keys = {"python", "cuda", *filter(None, [framework])}
    if framework and draft.is_starter:
        return replace(draft, text=starter_text(draft.path, framework)), keys
    project = draft.project()
    if project.in_matrix and project.spec.framework:
        return draft, set()  # a version that suits one variant could make the others drop out
    tree = project.tree.value
    return draft, keys - {key for key, node in (tree if isinstance(tree, dict) else {}).items() if node.value}


def with_versions(
    draft: Draft, framework: str | None, open_keys: set[str], clues: Sequence[Clue], remarks: Remarks
) -> Draft:
    project = draft.project()
    clues = _by_weight(clues)
    faults = []
    for combination in sorted(_combinations(project, framework, open_keys, clues), key=lambda pair: pair[0]):
        values = _values(combination[1], framework, open_keys, clues)
        candidate = draft
        for key, value in values.items():
            candidate = candidate.with_value([key], value)
        try:
            plan = candidate.plan()
        except InputError as fault:
            faults.append(fault)
            continue
        _explain(plan, values, open_keys, clues, remarks)
        return candidate
    if faults:
        raise faults[0]
    _explain(draft.plan(), {}, set(), clues, remarks)  # its build is not in the data
    return draft


def _by_weight(clues: Sequence[Clue]) -> list[Clue]:
    usable = (clue for clue in clues if clue.is_for_linux or framework_of(clue.subject))
    return sorted(
        usable,
        key=lambda clue: (not clue.is_for_linux, clue.is_weak, not clue.is_pin, is_companion(clue.subject)),
    )


def _combinations(
    project: Project, framework: str | None, open_keys: set[str], clues: list[Clue]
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
    builds = [clue for clue in clues if clue.subject in ("cuda", "cpu")]
    wants_cuda = bool(builds) and builds[0].subject == "cuda" if "cuda" in open_keys else bool(spec.cuda)
    usual = framework_facts(framework).starter if framework else "0"
    for version, release in releases.items():
        default = best_flavour(framework, release, release.wheels, AUTO) if framework else None
        for flavour in cuda_versions(release.wheels) if wants_cuda else {CPU} & release.wheels.keys():
            if spec.cuda and not suits(flavour, spec.cuda.version):
                continue
            for python in pythons_of(release):
                if "python" not in open_keys and python != minor(spec.python or ""):
                    continue
                have = {"python": python, "cuda": flavour, framework or "": version, **release.companions}
                misses = {clue: _miss(clue, have.get(clue.subject), python) for clue in clues}
                release_misses = [miss for clue, miss in misses.items() if clue.subject not in _TITLES]
                rank = (
                    release_misses,
                    [miss for clue, miss in misses.items() if clue.subject == "cuda"],
                    [miss for clue, miss in misses.items() if clue.subject == "python"],
                    abs(_number(version or "0") - _number(usual)),
                    abs(_number(python) - _number(_usual_python(release, any(release_misses[:1])))),
                    flavour != default,
                    -_number(flavour),
                )
                yield rank, _Combination(version, flavour, python)


def _usual_python(release: Release, is_a_substitute: bool) -> str:
    """A project's other pins are as old as its framework, and seldom have wheels for its newest Python."""
    usable = pythons_of(release)
    choice = usable[0] if is_a_substitute else usable[max(len(usable) - 2, 0)]
    return min(choice, toolchain().python.default, key=Version)


def _number(version: str) -> int:
    parts = [*map(int, re.findall(r"\d+", version)), 0, 0, 0]
    return parts[0] * 10_000 + parts[1] * 100 + parts[2]


def _miss(clue: Clue, version: str | None, python: str) -> int:
    """How far the version is from what the clue allows."""
    if version in (None, CPU) or not clue.holds_for(python):
        return 0
    assert version
    patches = (f"{version}.0", f"{version}.99") if clue.subject in _TITLES else (version,)
    if any(patch in clue.versions for patch in patches):
        return 0
    return 1 + min(abs(_number(version) - _number(limit.version)) for limit in clue.versions)


def _values(
    chosen: _Combination, framework: str | None, open_keys: set[str], clues: list[Clue]
) -> dict[str, str]:
    values = {}
    is_asked = any(clue.subject == "python" for clue in clues)
    # A spec that chooses its framework has its Python from that, and perhaps holds it in a lock.
    if is_asked or (framework in open_keys and chosen.python != toolchain().python.default):
        values["python"] = chosen.python
    if framework and chosen.release:
        values[framework] = chosen.release
    if chosen.flavour != CPU:
        has_version = framework or any(clue.subject == "cuda" and clue.versions for clue in clues)
        values["cuda"] = chosen.flavour if has_version else AUTO
    return {key: value for key, value in values.items() if key in open_keys}


def _versions_of(plan: Plan) -> dict[str, str]:
    have = {"python": plan.python_minor}
    have |= {plan.framework.name: plan.framework.version} if plan.framework else {}
    return have | ({"cuda": plan.cuda.version} if plan.cuda else {})


def fits(clue: Clue, plan: Plan) -> bool:
    if clue.subject == "cpu":
        return not plan.cuda
    companions = plan.framework.release.companions if plan.framework else {}
    version = {**_versions_of(plan), **companions}.get(clue.subject)
    return bool(version) and not _miss(clue, version, plan.python_minor)


def _explain(
    plan: Plan, written: dict[str, str], open_keys: set[str], clues: list[Clue], remarks: Remarks
) -> None:
    framework, python = plan.framework, plan.python_minor
    have = _versions_of(plan)
    together = listed(f"{_TITLES.get(key, key)} {version}" for key, version in have.items())
    explained: set[str] = set()
    refused: set[tuple[str, str]] = set()
    for clue in (clue for clue in clues if clue.holds_for(python)):
        key = framework_of(clue.subject) or clue.subject.replace("cpu", "cuda")
        is_met = fits(clue, plan)
        chosen = f"{_TITLES.get(key, key)} {have[key]}" if key in have else "an image for the CPU"
        if key not in have and key != "cuda":
            continue  # the other framework, whose lines are reported as packages
        if key in explained or key not in open_keys:
            # A companion follows the framework, and one line may give the same CUDA as another.
            if not is_met and not is_companion(clue.subject) and (key, str(clue.versions)) not in refused:
                remarks.left_out(clue.place, f"`{clue.source}`, since the spec has {chosen}")
        elif not is_met:
            why = _why_not(clue, plan)
            remarks.guessed(clue.place, f"`{clue.source}` {why}. The nearest that work: {together}")
        elif (clue.is_pin or clue.subject == "cpu") and not clue.is_weak and not is_companion(clue.subject):
            remarks.took(clue.place, f"{chosen}, from `{clue.source}`")
        else:
            remarks.guessed(clue.place, f"{chosen}, which suits `{clue.source}`")
        explained.add(key)
        refused |= set() if is_met else {(key, str(clue.versions))}
    for key in (key for key in written if key not in explained):
        remarks.guessed(None, f"{_TITLES.get(key, key)} {written[key]}, as no file names a version")
    if "python" in written and Version(python) < Version(_OLDEST_FOR_THE_EDITOR):
        remarks.guessed(
            None,
            f"Python {python} gets an older debugpy, and the editor warns of it; "
            f"{_OLDEST_FOR_THE_EDITOR} is the nearest with no warning",
        )
    if not framework:
        remarks.guessed(None, "no framework, as no file names torch or Paddle; add one if a package needs it")
    elif "cuda" in open_keys - explained:
        remarks.guessed(None, "an image for the CPU, as no file names CUDA; for a GPU, add `cuda: auto`")


def _why_not(clue: Clue, plan: Plan) -> str:
    if clue.subject == "python":
        known, judge = list(toolchain().python.supported), "envforge and debugpy"
    elif plan.framework and clue.subject not in ("cuda", "cpu"):
        releases = known_releases(plan.framework.name, plan.project.spec.compatibility)
        known = [release.companions.get(clue.subject, number) for number, release in releases.items()]
        judge = "envforge"
    else:
        known, judge = cuda_versions(plan.framework.release.wheels if plan.framework else ()), ""
    if any(not _miss(clue, other, plan.python_minor) for other in known):
        return "does not work with the other versions"
    if not judge:
        return f"fits no build of {plan.framework}" if plan.framework else "is no CUDA that envforge knows"
    if all(_number(limit.version) <= _number(known[0]) for limit in clue.versions):
        return f"is too old for {judge}"
    return "is no release that envforge knows"
