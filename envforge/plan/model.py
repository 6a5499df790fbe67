"""What a plan is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from envforge.common.versions import minor
from envforge.errors import Place
from envforge.frameworks.model import DiscoveredBuild, FrameworkPlan, Index
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.launch.model import Launch
from envforge.plan.source.model import SourcePlan
from envforge.spec.project import Project


@dataclass(frozen=True)
class Decision:
    subject: str
    choice: str
    why: str


@dataclass(frozen=True)
class LockedVersions:
    """Choices that a lock has made, kept for as long as the spec allows them."""

    python: str | None = None
    framework: tuple[str, str] | None = None
    found: DiscoveredBuild | None = None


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

    def without_version(self) -> "Request":
        return Request(self.name, self.unpinned, self.place) if self.unpinned else self


def distinct_texts(*groups: tuple[Request, ...]) -> list[list[str]]:
    """What each group asks for, whatever its order and wherever it was written."""
    return [sorted({request.formerly or request.text for request in group}) for group in groups]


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
class ComputedProject:
    """A project in the workspace whose dependencies only running its setup.py can tell."""

    folder: str
    extras: tuple[str, ...]
    digest: str
    """Of the files that its setup.py is likely to read."""
    place: Place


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
    computed: tuple[ComputedProject, ...] = ()
    preferred: tuple[tuple[str, str], ...] = ()
    """The names and versions of pip packages in another tool's lock."""
    notes: tuple[str, ...] = ()

    @property
    def overruled(self) -> set[str]:
        return {*(request.name for request in self.overrides), *self.left_out}

    def index_of(self, package: str) -> str | None:
        return next((route.index for route in self.routes if route.package == package), None)

    def __add__(self, other: "Requests") -> "Requests":
        return Requests(**{name: value + getattr(other, name) for name, value in vars(self).items()})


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
