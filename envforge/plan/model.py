"""What a plan is made of."""

from dataclasses import dataclass

from envforge.errors import Place
from envforge.spec.project import Project


@dataclass(frozen=True)
class Decision:
    subject: str
    choice: str
    why: str


@dataclass(frozen=True)
class Held:
    """Choices that a lock has made, kept for as long as the spec allows them."""

    python: str | None = None
    framework: tuple[str, str] | None = None


@dataclass(frozen=True)
class Request:
    """A pip requirement or conda match spec. `place` is where the user asked for it."""

    name: str
    text: str
    place: Place | None = None
    unpinned: str | None = None
    """The text without its version, where it has one."""


def distinct_texts(*groups: tuple[Request, ...]) -> list[list[str]]:
    """What each group asks for, whatever its order and wherever it was written."""
    return [sorted({request.text for request in group}) for group in groups]


@dataclass(frozen=True)
class IndexWheel:
    """A wheel that comes from the framework's own index and from no other."""

    name: str
    version: str
    index: str


@dataclass(frozen=True)
class Requests:
    """Packages to install, and limits on those that may come with them."""

    conda: tuple[Request, ...] = ()
    channels: tuple[str, ...] = ()
    conda_constraints: tuple[Request, ...] = ()
    pip: tuple[Request, ...] = ()
    pip_constraints: tuple[Request, ...] = ()
    index_wheels: tuple[IndexWheel, ...] = ()
    """Each is installed only if something requires it."""
    import_paths: tuple[str, ...] = ()
    """Folders of the workspace to put on sys.path."""
    notes: tuple[str, ...] = ()

    def __add__(self, other: "Requests") -> "Requests":
        return Requests(**{name: value + getattr(other, name) for name, value in vars(self).items()})


@dataclass(frozen=True)
class FrameworkPlan:
    name: str
    version: str
    source: str
    companions: tuple[str, ...]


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
    compiler: Compiler
    base: str
    glibc: str
    requests: Requests
    decisions: tuple[Decision, ...]
    notes: tuple[str, ...]

    @property
    def python_minor(self) -> str:
        return minor(self.python)


def minor(version: str) -> str:
    return ".".join(version.split(".")[:2])
