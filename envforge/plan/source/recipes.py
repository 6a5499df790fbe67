"""Each framework's source.yaml, as typed values."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TypeVar

from pydantic import Field

from envforge.formats.validation import Section
from envforge.formats.yaml_tree import load_data
from envforge.frameworks.data import FOLDER, Rule
from envforge.plan.source.model import Commands, Sample, truth


class Row(Rule):
    setting: str | None = Field(None, alias="if")


class BuildPackages(Row):
    packages: tuple[str, ...]


class CondaPackages(BuildPackages):
    builds: dict[str, str] = {}
    """The build to take of a package, where the other packages allow it."""


class Defaults(Row):
    variables: dict[str, str] = Field(alias="set")


class BuildLimits(Rule):
    cuda: str = ""
    cudnn: str = ""


class Modes(Rule):
    install: Commands
    develop: Commands
    libtorch: Commands


class Recipes(Section):
    sources: dict[str, str]
    repo: str
    companions: dict[str, str] = {}
    version_file: str | None = None
    keeps_git: bool
    has_arch_suffixes: bool = True
    """Whether its build knows 9.0a and +PTX."""
    sample: Sample
    requires: tuple[BuildPackages, ...]
    conda: tuple[CondaPackages, ...]
    variables: tuple[Defaults, ...]
    limits: tuple[BuildLimits, ...]
    commands: tuple[Modes, ...]
    negated: tuple[str, ...] = ()
    renamed: dict[str, str] = {}
    reserved: dict[str, str] = {}
    decided_by: dict[str, str] = {}
    imports: tuple[BuildPackages, ...] = ()
    skips: dict[str, tuple[str, ...]]
    unneeded: dict[str, tuple[str, ...]]
    placeholders: tuple[str, ...] = ()

    @property
    def old_names(self) -> dict[str, str]:
        return {f"NO_{name.partition('_')[2]}": name for name in self.negated} | self.renamed


RowT = TypeVar("RowT", bound=Row)


@cache
def recipes_of(name: str) -> Recipes:
    return Recipes.model_validate(load_data(FOLDER / name / "source.yaml"))


def agree(one: str, other: str) -> bool:
    return one.lower() == other.lower() or (truth(one) is not None and truth(one) == truth(other))


def holds(setting: str | None, variables: Mapping[str, str]) -> bool:
    """`setting` is NAME=VALUE, or `always`."""
    name, _, value = (setting or "always").partition("=")
    return name == "always" or (name in variables and agree(variables[name], value))


def fitting(rows: Iterable[RowT], version: str, variables: Mapping[str, str]) -> Iterator[RowT]:
    return (row for row in rows if row.covers(version) and holds(row.setting, variables))
