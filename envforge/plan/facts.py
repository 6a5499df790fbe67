"""The files in data/, as typed values."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from packaging.specifiers import SpecifierSet
from pydantic import Field

from envforge.spec.validation import Section


class Release(Section):
    python: tuple[str, ...]
    companions: dict[str, str] = {}
    without: dict[str, tuple[str, ...]] = {}


class Rule(Section):
    when: str

    def covers(self, version: str) -> bool:
        return version in SpecifierSet(self.when)


class Cap(Rule):
    requires: str
    why: str
    companion: str | None = Field(None, alias="with")


class GccRule(Rule):
    default: int
    oldest: int


class FrameworkFacts(Section):
    sources: dict[str, str]
    starter: str
    index: str = ""
    releases: dict[str, Release]
    conda_forge: tuple[str, ...] = ()
    caps: tuple[Cap, ...]
    gcc: tuple[GccRule, ...]


class Pythons(Section):
    default: str
    supported: tuple[str, ...]


class Installer(Section):
    version: str
    sha256: str


class Toolchain(Section):
    sources: dict[str, str]
    python: Pythons
    default_base: str
    oldest_glibc: str
    unsupported_bases: str
    glibc: dict[str, str]
    default_gcc: int
    default_clang: int
    installers: dict[str, Installer]
    apt: tuple[str, ...]
    tools: tuple[str, ...]
    runtime: tuple[str, ...]
    beside_compiler: tuple[str, ...]
    pip: tuple[str, ...]


def _load(name: str) -> Any:
    path = Path(__file__).with_name("data") / f"{name}.yaml"
    return yaml.load(path.read_bytes(), Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def framework_facts(name: str) -> FrameworkFacts:
    return FrameworkFacts.model_validate(_load(name))


@cache
def toolchain() -> Toolchain:
    return Toolchain.model_validate(_load("toolchain"))
