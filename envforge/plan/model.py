"""What a plan is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import model_validator

from envforge.common.versions import minor
from envforge.errors import Place
from envforge.formats.validation import Invalid, Section
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.launch.model import Launch
from envforge.plan.source.model import SourcePlan
from envforge.spec.framework import SourceKind
from envforge.spec.project import Project
from envforge.spec.rows import CPU, Build, Flavour, Package, Release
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


@dataclass(frozen=True)
class Decision:
    subject: str
    choice: str
    why: str


class Found(Section):
    """A build that the data does not have, as its wheel describes it. The lock keeps it, for use offline."""

    asked: str
    """A digest of what the spec asked for."""
    version: _Version
    flavour: Flavour
    release: Release
    index: str | None = None
    wheels: dict[Package, _Version]

    @model_validator(mode="after")
    def _describes_its_build(self) -> "Found":
        if self.flavour not in self.release.wheels or not self.wheels:
            raise Invalid("this does not describe a build", LOCK_REMEDY)
        return self


@dataclass(frozen=True)
class Held:
    """Choices that a lock has made, kept for as long as the spec allows them."""

    python: str | None = None
    framework: tuple[str, str] | None = None
    found: Found | None = None


@dataclass(frozen=True)
class Request:
    """A pip requirement or conda match spec. `place` is where the user asked for it."""

    name: str
    text: str
    place: Place | None = None
    unpinned: str | None = None
    """The text without its version, where it has one."""
    fallback: str | None = None
    """What to ask for if the channel has nothing that fits."""
    formerly: str | None = None
    """The text that an earlier release asked for. A lock's digest holds that, so its locks stay fresh."""


def distinct_texts(*groups: tuple[Request, ...]) -> list[list[str]]:
    """What each group asks for, whatever its order and wherever it was written."""
    return [sorted({request.formerly or request.text for request in group}) for group in groups]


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
    flavour: str | None = None
    label: str | None = None
    """The local version, such as cu124, that tells its wheels in a wheel folder."""

    @property
    def is_file(self) -> bool:
        return self.root.endswith(".whl")


@dataclass(frozen=True)
class IndexWheel:
    """A wheel that comes from one index and from no other."""

    name: str
    version: str
    index: Index
    fallback: str | None = None
    """The version to take if the index does not have that one."""


@dataclass(frozen=True)
class Route:
    """A package that comes from one of the spec's own indexes."""

    package: str
    index: str
    url: str


@dataclass(frozen=True)
class Requests:
    """Packages to install, and limits on those that may come with them."""

    conda: tuple[Request, ...] = ()
    channels: tuple[str, ...] = ()
    conda_constraints: tuple[Request, ...] = ()
    in_base: tuple[str, ...] = ()
    """conda packages to leave out, since the base image has their files."""
    tools: tuple[Request, ...] = ()
    """conda packages for the tools' prefix."""
    pip: tuple[Request, ...] = ()
    pip_constraints: tuple[Request, ...] = ()
    index_wheels: tuple[IndexWheel, ...] = ()
    """Each is installed only if something requires it."""
    routes: tuple[Route, ...] = ()
    overrides: tuple[Request, ...] = ()
    """Each replaces every other requirement on its package."""
    left_out: tuple[str, ...] = ()
    """pip packages that are not installed, whatever requires them."""
    for_source_build: tuple[str, ...] = ()
    """The names of the pip packages that are installed before the framework is built."""
    import_paths: tuple[str, ...] = ()
    """Folders of the workspace to put on sys.path."""
    notes: tuple[str, ...] = ()

    @property
    def overruled(self) -> set[str]:
        return {*(request.name for request in self.overrides), *self.left_out}

    def index_of(self, package: str) -> str | None:
        return next((route.index for route in self.routes if route.package == package), None)

    def __add__(self, other: "Requests") -> "Requests":
        return Requests(**{name: value + getattr(other, name) for name, value in vars(self).items()})


@dataclass(frozen=True)
class FrameworkPlan:
    name: str
    version: str
    source: SourceKind
    flavour: str
    """cpu, or a CUDA version."""
    release: Release
    distribution: str
    wheels: Mapping[str, str]
    """The full version of its wheel, and of each that has to come from the same place."""
    index: Index | None = None
    found: Found | None = None
    companions: tuple[str, ...] = ()

    @property
    def cuda(self) -> str | None:
        return None if self.flavour == CPU else self.flavour

    @property
    def build(self) -> Build:
        is_no_wheel = self.source in ("conda-forge", "source")
        return Build(lacks=("all",)) if is_no_wheel else self.release.wheels[self.flavour]

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


@dataclass(frozen=True)
class Cudnn:
    version: str | None
    """None where only the lock can tell."""


@dataclass(frozen=True)
class CudaPlan:
    version: str
    in_base: bool
    """Whether the base image brings the toolkit."""
    has_nvcc: bool
    archs: tuple[str, ...]
    framework_archs: tuple[str, ...]
    """Empty if they are not known."""
    cudnn: Cudnn | None
    driver: str | None


@dataclass(frozen=True)
class Compiler:
    label: str
    cc: str
    cxx: str
    conda: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    project: Project
    python: str
    framework: FrameworkPlan | None
    cuda: CudaPlan | None
    compiler: Compiler
    base: str
    glibc: str
    requests: Requests
    decisions: tuple[Decision, ...]
    notes: tuple[str, ...]
    launches: tuple[Launch, ...]
    """The spec's own."""
    extensions: tuple[ExtensionPlan, ...]
    source_build: SourcePlan | None
    exported_as: Mapping[str, str] = field(default_factory=dict)
    """The launches that have another name in launch.json."""

    @property
    def python_framework(self) -> FrameworkPlan | None:
        """None too where only its C++ libraries are built."""
        return None if self.source_build and self.source_build.spec.mode == "libtorch" else self.framework

    @property
    def python_minor(self) -> str:
        return minor(self.python)
