"""What the plan of a source build is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from envforge.errors import Place
from envforge.formats.validation import Section
from envforge.spec.source_build import SourceBuild

_TRUTHS = {
    **dict.fromkeys(("1", "on", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "off", "false", "no", "n"), False),
}


def truth(value: str) -> bool | None:
    """None for what is no switch's value."""
    return _TRUTHS.get(value.lower())


class Sample(Section):
    """Where gdb is shown to stop."""

    file: str
    function: str


class Commands(Section):
    run: tuple[str, ...]
    variables: dict[str, str] = Field({}, alias="set")
    wheel: str | None = None
    """The folder in which they leave one."""
    parts: dict[str, str] = {}
    """Of a C++ install: each folder in it, and where they leave that."""
    sample: Sample | None = None


@dataclass(frozen=True)
class Repository:
    url: str
    ref: str
    place: Place


@dataclass(frozen=True)
class Folder:
    path: Path
    typed: str
    """As the spec has it, which is what a rendered file may hold."""
    mount: str
    """Where a container sees it."""
    ref: str | None
    place: Place

    @property
    def is_checkout(self) -> bool:
        return (self.path / ".git").exists()


@dataclass(frozen=True)
class SourcePlan:
    spec: SourceBuild
    origin: Repository | Folder
    build_type: str
    variables: Mapping[str, str]
    """In order, as one may name an earlier one."""
    read_back: Mapping[str, bool]
    """The switches that the spec sets, by any key."""
    commands: Commands
    sample: Sample
    keeps_git: bool
    """Whether its build runs git, and so needs the submodules' history."""
    skips: Mapping[str, str]
    """The checks of what is left out, each with the reason."""

    @property
    def folder(self) -> Folder | None:
        return self.origin if isinstance(self.origin, Folder) else None

    @property
    def symbols(self) -> tuple[str, ...]:
        """Empty if the build type decides. The sample's file is among them, so that a stop can be proven."""
        return tuple(dict.fromkeys((*self.spec.symbols, self.sample.file))) if self.spec.symbols else ()

    @property
    def has_symbols(self) -> bool:
        return bool(self.symbols) or self.build_type != "release"
