"""Builds that the data does not have: newer releases, nightlies, a named index and a wheel file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from envforge.common.files import with_home
from envforge.common.hashing import digest
from envforge.common.text import join_words
from envforge.common.versions import minor, starts_with
from envforge.errors import HostError, InputError
from envforge.formats.build_labels import compute_platform_of
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.data import framework_facts
from envforge.frameworks.model import DiscoveredBuild, FrameworkPlan, Index
from envforge.plan.compat_data import known_releases, toolchain
from envforge.plan.compute_platform import (
    best_compute_platform,
    cuda_versions,
    display_name,
    suits,
    wanted_compute_platform,
)
from envforge.plan.model import LockedVersions, Request
from envforge.plan.python import no_build_for
from envforge.plan.wheel_facts import Catalog, WheelFacts, WheelFile, exact_version
from envforge.spec.compatibility import CPU, Release
from envforge.spec.cuda import AUTO
from envforge.spec.framework import FrameworkSpec
from envforge.spec.project import Project

# Each look inside a wheel is a few requests, or a whole download from a server that serves no ranges.
_MAX_LOOKS = 6


def discover(
    project: Project, python: Request | None, locked: LockedVersions, catalog: Catalog
) -> tuple[FrameworkPlan, str]:
    assert project.spec.framework
    search = _Search(project, *project.spec.framework, wanted_compute_platform(project), python, catalog)
    is_local_file = search.wanted.kind == "file" and "://" not in search.wanted.source
    found, why = locked.found, "held by the lock"
    if is_local_file or not (found and search.still_fits(found)):
        found = search.in_file() if search.wanted.kind == "file" else search.on_indexes()
        why = "read from the wheel's own metadata"
    index = None
    if is_local_file:
        index = Index(str(found.index), search.file_location)
    elif found.index:
        index = search.named_index or search.own_index(found.flavour)
    distribution = FRAMEWORKS[search.name].distribution(found.flavour)
    plan = FrameworkPlan(
        search.name,
        found.version,
        search.wanted.kind,
        found.flavour,
        found.release,
        distribution,
        found.wheels,
    )
    return replace(plan, index=index, found=found), why


@dataclass(frozen=True)
class _Search:
    project: Project
    name: str
    wanted: FrameworkSpec
    compute_platform: str
    python: Request | None
    catalog: Catalog

    @property
    def asked(self) -> str:
        return digest(self.name, self.wanted.version, self.wanted.source, self.compute_platform)

    def still_fits(self, found: DiscoveredBuild) -> bool:
        has_python = not self.python or minor(self.python.text) in found.release.python
        return found.asked == self.asked and has_python and found.wheels.keys() >= self._companions_named

    @property
    def file_location(self) -> str:
        source = self.wanted.source
        return source if "://" in source else str(self.project.workspace / with_home(source))

    @property
    def named_index(self) -> Index | None:
        url = self.wanted.source.rstrip("/")
        return Index(f"spec-{digest(url)[:8]}", url) if self.wanted.kind == "index" else None

    def own_index(self, compute_platform: str) -> Index:
        return FRAMEWORKS[self.name].index(compute_platform, nightly=self.wanted.kind == "nightly")

    def in_file(self) -> DiscoveredBuild:
        place, location = self.project.place(self.name, "from"), self.file_location
        if "://" not in location and not Path(location).is_file():
            raise InputError(f"{self.wanted.source} does not exist", "Check the path.", place=place)
        file = self.catalog.file_at(location)
        if not file or canonicalize_name(file.name.partition("-")[0]) not in FRAMEWORKS[self.name].aliases:
            oldest, machine = toolchain().python.supported[0], self.project.platform.machine.replace("_", "-")
            cause = (
                f"{self.wanted.source} is not a wheel of {self.name} for {machine} Linux and Python {oldest}+"
            )
            raise InputError(
                cause, "Choose a wheel that matches, and keep its original file name.", place=place
            )
        if not self._is_wanted(file.version):
            place = self.project.place(self.name, "version")
            raise InputError(f"the wheel is {self.name} {file.version}", "Remove `version`.", place=place)
        facts = self.catalog.facts(file)
        if not suits(facts.compute_platform, self.compute_platform):
            raise self._other_builds(file.version, [facts.compute_platform])
        index = None if "://" in location else f"file-{facts.content}"
        return self._found([file], facts, index, {})

    def on_indexes(self) -> DiscoveredBuild:
        distribution = FRAMEWORKS[self.name].distribution(self.compute_platform)
        others: dict[Version, str] = {}
        fault = None
        for index in self._indexes():
            try:
                files = self.catalog.files(index, distribution, self._is_wanted)
                if found := self._best(files, index, others):
                    return found
            except HostError as error:
                fault = fault or error
        if fault:
            why = f"{self.name} {self.wanted.version} from `{self.wanted.source}` is not in envforge's data"
            raise HostError(f"{why}, and {fault.cause}", *fault.advice)
        if others:
            raise self._other_builds(max(others), list(others.values()))
        raise self._nothing_found(distribution)

    def _indexes(self) -> Iterator[Index | None]:
        """None is PyPI."""
        if self.named_index:
            yield self.named_index
            return
        if self.wanted.kind != "nightly" and (
            self.compute_platform != CPU or FRAMEWORKS[self.name].cpu_is_on_pypi
        ):
            yield None
        newest = list(known_releases(self.name, self.project.spec.compatibility).values())[-1]
        if self.wanted.kind == "conda-forge":
            yield None
        elif "." in self.compute_platform:
            yield self.own_index(self.compute_platform)
        elif compute_platform := best_compute_platform(
            self.name, newest, [CPU, *newest.wheels], self.compute_platform
        ):
            yield self.own_index(compute_platform)

    def _is_wanted(self, version: Version) -> bool:
        if self.wanted.kind == "nightly" and not version.is_devrelease:
            return False  # a wheel folder holds releases too
        if self.wanted.kind in ("wheel", "conda-forge") and version.is_prerelease:
            return version.public == self.wanted.version
        numbers = (version.public, version.base_version)
        return self.wanted.version == "latest" or any(starts_with(n, self.wanted.version) for n in numbers)

    def _best(
        self, files: list[WheelFile], index: Index | None, others: dict[Version, str]
    ) -> DiscoveredBuild | None:
        """The newest that suits. The builds that it passes over go in `others`."""
        versions = sorted({file.version for file in files}, reverse=True)
        others |= {
            v: compute_platform
            for v in versions
            if (compute_platform := compute_platform_of(v)) and not self._suits(compute_platform)
        }
        groups = [[file for file in files if file.version == v] for v in versions if v not in others]
        if self.python:
            python = minor(self.python.text)
            groups = [group for group in groups if any(python in file.pythons for file in group)] or groups
        first = None
        for group in islice(groups, _MAX_LOOKS):
            facts = self.catalog.facts(group[0])
            if not self._suits(facts.compute_platform):
                others[group[0].version] = facts.compute_platform
                continue
            found = self._found(
                group, facts, index.name if index else None, self._beside(group[0], facts, index)
            )
            # A nightly's companions are published some hours after it.
            if found.wheels.keys() >= self._companions_named:
                return found
            first = first or found
        return first

    def _suits(self, compute_platform: str) -> bool:
        """For conda-forge, a wheel tells only the release's number and its Python versions."""
        return self.wanted.kind == "conda-forge" or suits(compute_platform, self.compute_platform)

    @property
    def _companions_named(self) -> set[str]:
        known = framework_facts(self.name).companions if self.wanted.kind != "conda-forge" else ()
        return set(self.wanted.companions) & set(known)

    def _beside(self, wheel: WheelFile, facts: WheelFacts, index: Index | None) -> dict[str, str]:
        """Its companions, and dependencies such as a nightly's triton, which PyPI cannot have."""
        pins = {r.name: pin for r in facts.requires if "+" in (pin := exact_version(r) or "")}
        for name in framework_facts(self.name).companions:
            try:
                files = self.catalog.files(index, name, lambda version: version.local == wheel.version.local)
            except HostError:
                if name in self.wanted.companions:
                    raise
                continue
            if companion := self._companion(name, files, wheel.version):
                pins[name] = companion
        return {name: str(Version(pin)) for name, pin in pins.items()}

    def _companion(self, name: str, files: list[WheelFile], version: Version) -> str | None:
        row = known_releases(self.name, self.project.spec.compatibility).get(version.public, Release())
        by_version = {
            file.version: file
            for file in files
            if file.version.is_prerelease == version.is_prerelease
            and row.companions.get(name) in (None, file.version.public)
        }
        newest_first = sorted(by_version, reverse=True)
        nearest = sorted(newest_first, key=lambda other: abs((other.dev or 0) - (version.dev or 0)))
        fitting = (
            v for v in nearest[:_MAX_LOOKS] if self.catalog.facts(by_version[v]).accepts(self.name, version)
        )
        return next(map(str, fitting), None)

    def _found(
        self, files: list[WheelFile], facts: WheelFacts, index: str | None, beside: dict[str, str]
    ) -> DiscoveredBuild:
        version, compute_platform = files[0].version, facts.compute_platform
        if self.wanted.kind == "conda-forge" and (
            self.compute_platform == CPU or "." in self.compute_platform
        ):
            compute_platform = self.compute_platform
        pythons = sorted({python for file in files for python in file.pythons}, key=Version)
        release = Release(python=tuple(pythons), wheels={compute_platform: facts.build})
        number = version.public.replace(f".post{version.post}", "")
        if self.python and minor(self.python.text) not in pythons:
            raise no_build_for(self.name, number, {number: release}, self.python)
        wheels = {FRAMEWORKS[self.name].distribution(compute_platform): str(version), **beside}
        return DiscoveredBuild(
            asked=self.asked,
            version=number,
            flavour=compute_platform,
            release=release,
            index=index,
            wheels=wheels,
        )

    def _other_builds(self, version: Version, compute_platforms: list[str]) -> InputError:
        choices = sorted(set(compute_platforms))
        wanted = display_name(self.compute_platform)
        if self.compute_platform == CPU:
            wanted = "the CPU, which is used because the spec has no `cuda`"
        key = ("cuda", "version") if self.project.spec.cuda else (self.name, "from")
        values = [
            f"`cuda: {'none' if compute_platform == CPU else compute_platform}`"
            for compute_platform in choices
        ]
        return InputError(
            f"{self.name} {version.public} from `{self.wanted.source}` is not built for {wanted}",
            f"It is built for {join_words(map(display_name, choices))}. Write {join_words(values, 'or')}.",
            place=self.project.place(*key),
        )

    def _no_index(self) -> InputError:
        """An index cannot be asked which builds it has, so a partial `cuda` goes by the newest release."""
        version, newest = list(known_releases(self.name, self.project.spec.compatibility).items())[-1]
        return InputError(
            f"envforge knows no nightly of {self.name} for {display_name(self.compute_platform)}",
            f"The newest known release, {version}, is built for "
            f"CUDA {join_words(cuda_versions(newest.wheels))}.",
            "Write one of these versions, or the two-part CUDA version of a nightly that exists, "
            "such as `cuda: 12.9`.",
            place=self.project.place("cuda", "version"),
        )

    def _nothing_found(self, distribution: str) -> InputError:
        indexes = list(self._indexes())
        if not indexes:
            raise self._no_index()
        index = indexes[-1]
        offered = sorted({file.version for file in self.catalog.files(index, distribution, lambda _: True)})
        place = self.project.place(self.name, "version")
        build = f" for {display_name(self.compute_platform)}" if self.compute_platform != AUTO else ""
        cause = f"there is no wheel of {self.name} {self.wanted.version}{build} from `{self.wanted.source}`"
        if not offered:
            return InputError(
                cause, "Check `from` and `cuda`; `envforge versions` lists builds.", place=place
            )
        oldest, newest = offered[0].public, offered[-1].public
        if ".dev" in self.wanted.version and Version(self.wanted.version) < offered[0]:
            return InputError(
                f"the nightly {self.name} {self.wanted.version} has expired",
                f"The nightly index now has {oldest} to {newest}.",
                "Write one of these versions or `latest`, "
                "or put the old wheel in one of your `wheel_folders`.",
                place=place,
            )
        return InputError(cause, f"Choose a version from {oldest} to {newest}.", place=place)
