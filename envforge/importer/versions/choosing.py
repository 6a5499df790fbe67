"""Chooses the Python, framework and CUDA nearest to what the files ask for, among those that plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from envforge.common.versions import minor, starts_with
from envforge.errors import InputError
from envforge.importer.clues import Clue, framework_of, is_companion
from envforge.importer.draft import Draft
from envforge.importer.report import Remarks
from envforge.importer.versions.fit import TITLES, as_number, distance
from envforge.importer.versions.remarking import remark_on_versions
from envforge.plan.arm import host_is_arm
from envforge.plan.facts import known_releases, known_toolkits, toolchain
from envforge.plan.flavours import best_flavour, cuda_versions, suits
from envforge.plan.python import pythons_of
from envforge.plan.starter import starter_text, starter_version
from envforge.spec.cuda import AUTO
from envforge.spec.project import Project
from envforge.spec.rows import CPU, Release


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
        remark_on_versions(plan, values, open_keys, clues, remarks)
        return candidate
    if faults:
        raise faults[0]
    remark_on_versions(draft.plan(), {}, set(), clues, remarks)  # its build is not in the data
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
    usual = starter_version(framework, for_arm=host_is_arm()) if framework else "0"
    for version, release in releases.items():
        default = best_flavour(framework, release, release.wheels, AUTO) if framework else None
        for flavour in cuda_versions(release.wheels) if wants_cuda else {CPU} & release.wheels.keys():
            if spec.cuda and not suits(flavour, spec.cuda.version):
                continue
            for python in pythons_of(release):
                if "python" not in open_keys and python != minor(spec.python or ""):
                    continue
                have = {"python": python, "cuda": flavour, framework or "": version, **release.companions}
                misses = {clue: distance(clue, have.get(clue.subject), python) for clue in clues}
                release_misses = [miss for clue, miss in misses.items() if clue.subject not in TITLES]
                rank = (
                    release_misses,
                    [miss for clue, miss in misses.items() if clue.subject == "cuda"],
                    [miss for clue, miss in misses.items() if clue.subject == "python"],
                    abs(as_number(version or "0") - as_number(usual)),
                    abs(as_number(python) - as_number(_usual_python(release, any(release_misses[:1])))),
                    flavour != default,
                    -as_number(flavour),
                )
                yield rank, _Combination(version, flavour, python)


def _usual_python(release: Release, is_a_substitute: bool) -> str:
    """A project's other pins are as old as its framework, and seldom have wheels for its newest Python."""
    usable = pythons_of(release)
    choice = usable[0] if is_a_substitute else usable[max(len(usable) - 2, 0)]
    return min(choice, toolchain().python.default, key=Version)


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
