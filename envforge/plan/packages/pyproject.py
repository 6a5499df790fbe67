"""The dependencies that a project in the workspace declares."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pydantic import BaseModel, Field, ValidationError

from envforge.common.files import display_path, read_text
from envforge.common.redact import redacted
from envforge.common.text import suggest
from envforge.common.toml import MAX_TOML_BYTES, parse_toml, tomllib
from envforge.errors import InputError, Place
from envforge.plan.packages.limits import MAX_DEPTH, require_few, require_modest


class _Project(BaseModel):
    name: str = Field("", pattern=r"^([A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?)?$")
    dynamic: list[str] = []
    dependencies: list[str] = []
    extras: dict[str, list[str]] = Field({}, alias="optional-dependencies")

    def lists_dependencies(self, extras: Sequence[str]) -> bool:
        needed = {"dependencies", "optional-dependencies"} if extras else {"dependencies"}
        return not needed & set(self.dynamic)


class _BuildSystem(BaseModel):
    requires: list[str] = []


class Pyproject(BaseModel):
    project: _Project | None = None
    build_system: _BuildSystem = Field(_BuildSystem(), alias="build-system")


def declared_dependencies(folder: Path, extras: list[str], place: Place) -> list[str]:
    path = folder / "pyproject.toml"
    project = read_pyproject(folder, place).project
    if project is None or not project.lists_dependencies(extras):
        raise InputError(
            f"this project's dependencies are not listed in {display_path(path)}",
            "envforge does not run setup.py. List them there under [project],",
            "or if it has code to compile, move this entry to `extensions`.",
            place=place,
        )
    groups = {canonicalize_name(name): texts for name, texts in project.extras.items()}

    def expanded(texts: list[str], condition: Marker | None, via: frozenset[str]) -> Iterator[str]:
        """An extra may name others, as in `all = ["ours[a,b]"]`."""
        if len(via) > MAX_DEPTH:
            cause = (
                f"the extras of {display_path(path)} name each other "
                f"deeper than the limit of {MAX_DEPTH} levels"
            )
            raise InputError(cause, "List the packages in the extra itself.", place=place)
        for text in texts:
            require_few(next(counter), place)
            require_modest(text, place)
            requirement = Requirement(text)
            if condition:
                both = f"({condition}) and ({requirement.marker})" if requirement.marker else str(condition)
                require_modest(both, place)
                requirement.marker = Marker(both)
            if canonicalize_name(requirement.name) != own_name:
                yield str(requirement)
                continue
            for extra in sorted(set(map(canonicalize_name, requirement.extras)) - via):
                if extra not in groups:
                    remedy = suggest(extra, groups) if groups else "It has none."
                    raise InputError(f"{display_path(path)} has no extra `{extra}`", remedy, place=place)
                yield from expanded(groups[extra], requirement.marker, via | {extra})

    counter = count(1)
    own_name = canonicalize_name(project.name or "unnamed")
    try:
        return list(expanded([*project.dependencies, f"{own_name}[{','.join(extras)}]"], None, frozenset()))
    except InvalidRequirement as error:
        raise InputError(
            f"{display_path(path)} has a wrong requirement",
            redacted(str(error)),
            "Correct that requirement.",
            place=place,
        ) from None


def read_pyproject(folder: Path, place: Place) -> Pyproject:
    path = folder / "pyproject.toml"
    text = read_text(path, max_bytes=MAX_TOML_BYTES) if path.exists() else ""
    try:
        return Pyproject.model_validate(parse_toml(text, display_path(path)))
    except tomllib.TOMLDecodeError as error:
        fault = str(error)
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    raise InputError(f"{display_path(path)} is broken: {fault}", "Correct the file.", place=place)
