"""Each framework's rules.yaml and releases.yaml, as typed values."""

from functools import cache
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pydantic import Field, TypeAdapter

from envforge.formats.validation import Section
from envforge.formats.yaml_tree import load_data
from envforge.spec.compatibility import Release
from envforge.spec.cuda import Architectures

FOLDER = Path(__file__).parent


class Rule(Section):
    when: str = ""

    def covers(self, version: str) -> bool:
        release = Version(version).base_version
        # Paddle numbers a build of its development branch 0.0.0.
        return ("9999" if release == "0.0.0" else release) in SpecifierSet(self.when)


class Cap(Rule):
    requires: str
    why: str
    companion: str | None = Field(None, alias="with")


class GccRule(Rule):
    default: int
    oldest: int
    newest_with_nvcc: int | None = None


class ArchRule(Rule):
    cuda: str = ""
    archs: Architectures


class Broken(Rule):
    glibc: str
    why: str
    instead: str


class EarlierCompanion(Section):
    cuda: str
    name: str
    lacking: str
    instead: str


class FrameworkFacts(Section):
    sources: dict[str, str]
    starter: str
    index: str
    companions: tuple[str, ...] = ()
    earlier_companions: tuple[EarlierCompanion, ...] = ()
    default_cuda: str | None = None
    last_choice_cuda: str | None = None
    caps: tuple[Cap, ...]
    gcc: tuple[GccRule, ...]
    archs: tuple[ArchRule, ...]
    refused_archs: tuple[ArchRule, ...] = ()
    refused_in_source: tuple[ArchRule, ...] = ()
    broken: tuple[Broken, ...] = ()


@cache
def framework_facts(name: str) -> FrameworkFacts:
    return FrameworkFacts.model_validate(load_data(FOLDER / name / "rules.yaml"))


@cache
def own_releases(name: str) -> dict[str, Release]:
    return TypeAdapter(dict[str, Release]).validate_python(load_data(FOLDER / name / "releases.yaml"))
