"""The chosen build of a framework, the index that it comes from, and the options of its source build."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import model_validator

from envforge.formats.validation import Invalid, Section
from envforge.spec.compatibility import CPU, Build, ComputePlatform, Package, Release
from envforge.spec.framework import SourceKind
from envforge.spec.values import matching

LOCK_REMEDY = "Restore the lock from version control, or delete it and run `envforge lock`."


_Version = Annotated[
    str,
    matching(
        r"\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?",
        "a version",
        LOCK_REMEDY,
    ),
]


class DiscoveredBuild(Section):
    """A build that the data does not have, as its wheel describes it. The lock keeps it, for use offline."""

    asked: str
    """A digest of what the spec asked for."""
    version: _Version
    flavour: ComputePlatform
    """The compute platform, under the key that released locks have."""
    release: Release
    index: str | None = None
    wheels: dict[Package, _Version]

    @model_validator(mode="after")
    def _describes_its_build(self) -> "DiscoveredBuild":
        if self.flavour not in self.release.wheels or not self.wheels:
            raise Invalid("this does not describe a build", LOCK_REMEDY)
        return self


@dataclass(frozen=True)
class Index:
    """Where a framework's wheels are, other than on PyPI. The lock holds only its name."""

    name: str
    root: str
    """A URL; or for a wheel file, its path."""
    path: str = ""
    """Below the root: a simple index, or a page of links."""
    mirror_setting: str | None = None
    """The machine setting that replaces the root; None for an index that the spec names."""
    compute_platform: str | None = None
    label: str | None = None
    """The local version, such as cu124, that tells its wheels in a wheel folder."""

    @property
    def is_file(self) -> bool:
        return self.root.endswith(".whl")


@dataclass(frozen=True)
class FrameworkPlan:
    name: str
    version: str
    source: SourceKind
    compute_platform: str
    """cpu, or a CUDA version."""
    release: Release
    distribution: str
    wheels: Mapping[str, str]
    """The full version of its wheel, and of each that has to come from the same place."""
    index: Index | None = None
    found: DiscoveredBuild | None = None
    companions: tuple[str, ...] = ()

    @property
    def cuda(self) -> str | None:
        return None if self.compute_platform == CPU else self.compute_platform

    @property
    def build(self) -> Build:
        is_no_wheel = self.source in ("conda-forge", "source")
        return Build(lacks=("all",)) if is_no_wheel else self.release.wheels[self.compute_platform]

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


CMAKE_BUILD_TYPES = {"release": "Release", "relwithdebinfo": "RelWithDebInfo", "debug": "Debug"}


@dataclass(frozen=True)
class SourceBuildOptions:
    """What the spec's own keys say of the build."""

    version: str
    python: str
    build_type: str
    archs: tuple[str, ...] | None
    """None for the CPU."""
    has_cudnn: bool


@dataclass(frozen=True)
class DerivedVariable:
    """A variable that one of the spec's keys sets."""

    value: str
    key: str
