"""The name and dependencies that pyproject.toml, setup.py and setup.cfg declare. No code is run."""

import configparser
import email
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pydantic import BaseModel, Field, ValidationError

from envforge.common.files import display_path, read_text
from envforge.common.secrets import redacted
from envforge.common.text import suggest
from envforge.errors import InputError, Place
from envforge.formats.requirement_limits import MAX_DEPTH, require_few, require_modest
from envforge.formats.setup_py import COMPUTED, setup_arguments
from envforge.formats.toml import MAX_TOML_BYTES, TomlFile, parse_toml, tomllib

BUILD_FILES = ("pyproject.toml", "setup.py", "CMakeLists.txt")
_MAX_SETUP_CFG_BYTES = 256 * 1024
_EXTRA = re.compile(r"""\bextra\s*==\s*['"]([^'"]*)['"]""")
_COMPILING = {
    "setup.py": r"\b(ext_modules|cythonize|cpp_extension|cffi_modules|skbuild)\b",
    "pyproject.toml": r"\b(ext-modules|scikit_build_core|mesonpy)\b",
}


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
            "List the dependencies in that file, under [project],",
            "or if the project has code to compile, move this entry to `extensions`.",
            place=place,
        )
    groups = {canonicalize_name(name): texts for name, texts in project.extras.items()}

    def expanded(texts: list[str], condition: Marker | None, via: frozenset[str]) -> Iterator[str]:
        """An extra may name others, as in `all = ["ours[a,b]"]`."""
        if len(via) > MAX_DEPTH:
            cause = (
                f"the extras of {display_path(path)} include each other more deeply than "
                f"the limit of {MAX_DEPTH} levels"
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
                    remedy = (
                        suggest(extra, groups)
                        if groups
                        else "The project has no extras. Remove the extra from the requirement."
                    )
                    raise InputError(f"{display_path(path)} has no extra `{extra}`", remedy, place=place)
                yield from expanded(groups[extra], requirement.marker, via | {extra})

    counter = count(1)
    own_name = canonicalize_name(project.name or "unnamed")
    try:
        return list(expanded([*project.dependencies, f"{own_name}[{','.join(extras)}]"], None, frozenset()))
    except InvalidRequirement as error:
        raise InputError(
            f"{display_path(path)} has an invalid requirement",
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


@dataclass(frozen=True)
class Declared:
    name: str | None
    version: str | None
    requires: tuple[str, ...] | None
    """None where only running setup.py would tell."""
    build_requires: tuple[str, ...]
    is_complete: bool
    """Whether `requires` has all of it, the extras too."""


def read_declared(folder: Path, extras: Sequence[str], place: Place) -> Declared:
    if not any((folder / name).is_file() for name in BUILD_FILES):
        remedy = (
            "An extension needs a setup.py, a pyproject.toml or a CMakeLists.txt. "
            "If that file is in a subfolder, set `subdir`."
        )
        raise InputError("this extension has no build file", remedy, place=place)
    pyproject = read_pyproject(folder, place)
    setup = {**_setup_cfg(folder, place), **setup_arguments(_text(folder / "setup.py") or "setup()")}
    published = email.message_from_string(_text(folder / "PKG-INFO"))
    project = pyproject.project
    requires: Sequence[str] | None = None
    is_complete = False
    if project and project.lists_dependencies(extras):
        requires, is_complete = declared_dependencies(folder, list(extras), place), True
    elif _uses_setup(folder, pyproject) and (not project or "install_requires" in setup):
        requires, is_complete = _from_setup(setup, extras, place)
    if not is_complete and (lines := published.get_all("Requires-Dist") or _from_egg_info(folder)):
        _require_extras(extras, published.get_all("Provides-Extra", []), place)
        requires, is_complete = _for_extras(lines, extras), True
    require_few(len(requires or ()), place)
    name = published["Name"] or (project.name if project else None) or setup.get("name")
    is_valid_name = isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name, re.ASCII)
    setup_requires = _lines(setup.get("setup_requires", ())) or ()
    return Declared(
        name=canonicalize_name(str(name)) if is_valid_name else None,
        version=published["Version"],
        requires=None if requires is None else tuple(requires),
        build_requires=(*pyproject.build_system.requires, *setup_requires),
        is_complete=is_complete,
    )


def _uses_setup(folder: Path, pyproject: Pyproject) -> bool:
    """Or else another backend has the dependencies in a table of its own."""
    return any(folder.glob("setup.[pc]*")) or not pyproject.build_system.requires


def _require_extras(extras: Sequence[str], known: Iterable[str], place: Place) -> None:
    names = sorted(map(canonicalize_name, known))
    for extra in extras:
        if canonicalize_name(extra) not in names:
            remedy = (
                suggest(extra, names)
                if names
                else "The project has no extras. Remove the extra from the requirement."
            )
            raise InputError(f"this project has no extra `{extra}`", remedy, place=place)


def _from_egg_info(folder: Path) -> list[str]:
    """Older source packages have their dependencies only here, in sections named [extra:marker]."""
    lines: list[str] = []
    conditions: list[str] = []
    for path in (*folder.glob("*.egg-info/requires.txt"), *folder.glob("src/*.egg-info/requires.txt"))[:1]:
        for line in filter(None, map(str.strip, read_text(path).splitlines())):
            if line.startswith("["):
                extra, _, marker = line.strip("[]").partition(":")
                conditions = [f"({marker})"] if marker else []
                if extra:
                    conditions.append(f'extra == "{extra}"')
            else:
                lines.append(f"{line} ; {' and '.join(conditions)}" if conditions else line)
    return lines


def _text(path: Path) -> str:
    return read_text(path) if path.is_file() else ""


def _for_extras(lines: list[str], extras: Sequence[str]) -> list[str]:
    wanted = set(map(canonicalize_name, extras))
    return [
        _EXTRA.sub('os_name == "posix"', line)
        for line in lines
        if not (found := _EXTRA.findall(line)) or wanted & set(map(canonicalize_name, found))
    ]


def _from_setup(
    setup: dict[str | None, Any], extras: Sequence[str], place: Place
) -> tuple[list[str] | None, bool]:
    """What is known, and whether that is all."""
    absent = COMPUTED if None in setup else {}
    base = _lines(setup.get("install_requires", absent) or ())
    groups = setup.get("extras_require") or absent
    parts: list[list[str] | None] = [None] * len(extras)
    if isinstance(groups, dict):
        named = {canonicalize_name(str(name)): lines for name, lines in groups.items()}
        _require_extras(extras, named, place)
        parts = [_lines(named[canonicalize_name(extra)]) for extra in extras]
    if base is None:
        return None, False
    return [*base, *(line for part in parts for line in part or ())], None not in parts


def _lines(value: Any) -> list[str] | None:
    items = value.splitlines() if isinstance(value, str) else value
    if not isinstance(items, list | tuple | set) or not all(isinstance(item, str) for item in items):
        return None
    return sorted(filter(None, (re.sub(r"(^|\s)#.*", "", item).strip() for item in items)))


def _setup_cfg(folder: Path, place: Place) -> dict[str | None, Any]:
    parser = configparser.RawConfigParser(strict=False)
    path = folder / "setup.cfg"
    text = read_text(path, max_bytes=_MAX_SETUP_CFG_BYTES) if path.is_file() else ""
    try:
        # The parser's time grows with the square of a run of blanks within a line.
        parser.read_string(re.sub(r"(?<=\S)[ \t]{2,}", " ", text))
    except configparser.Error as error:
        raise InputError(
            f"{display_path(path)} is broken", str(error), "Correct the file.", place=place
        ) from None
    sections = {name: dict(parser[name]) for name in parser.sections()}
    options = {**sections.get("metadata", {}), **sections.get("options", {})}
    arguments: dict[str | None, Any] = {
        key: COMPUTED if value.startswith(("file:", "attr:")) else value for key, value in options.items()
    }
    arguments["extras_require"] = sections.get("options.extras_require")
    return arguments


def has_code_to_compile(folder: Path) -> bool:
    return any(
        re.search(rf"(?m)^[^#\n]*{pattern}", read_text(folder / name))
        for name, pattern in _COMPILING.items()
        if (folder / name).is_file()
    )


def dependencies_of(folder: Path, extras: list[str], place: Place) -> tuple[list[str], bool]:
    """The requirements, and whether they are all."""
    project = read_pyproject(folder, place).project
    is_listed = project and project.lists_dependencies(extras)
    if not is_listed and has_code_to_compile(folder):
        remedy = "Move this entry to `extensions`."
        raise InputError(f"the project in {display_path(folder)} has code to compile", remedy, place=place)
    if not any((folder / name).is_file() for name in ("pyproject.toml", "setup.py")):
        remedy = "Name the folder that has one of these files. A CMake project goes under `extensions`."
        raise InputError(f"{display_path(folder)} has no pyproject.toml or setup.py", remedy, place=place)
    if is_listed or not (folder / "setup.py").is_file():
        return declared_dependencies(folder, extras, place), True
    declared = read_declared(folder, extras, place)
    return list(declared.requires or ()), declared.is_complete


def files_read_by_setup(folder: Path) -> list[Path]:
    """The requirements files that its setup.py names, such as `requirements/runtime.txt`."""
    names = re.findall(r"[\"'](\w[\w./-]*\.(?:txt|in))[\"']", _text(folder / "setup.py"))
    paths = (f"{start}{name}" for name in dict.fromkeys(names) for start in ("", "requirements/"))
    return [folder / path for path in paths if "requirements" in path and (folder / path).is_file()]


def tool_indexes(file: TomlFile, keys: tuple[str, str]) -> dict[str, str]:
    """The index URLs in a list such as `[[tool.uv.index]]`, by name."""
    tables = (item for item in file.get(list, "tool", *keys) if isinstance(item, dict) and item.get("url"))
    return {str(table.get("name", table["url"])): str(table["url"]) for table in tables}
