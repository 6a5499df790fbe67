"""What a project's files say of its name and needs. Nothing of it is run."""

import configparser
import email
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from envforge.common.files import read_text, shown
from envforge.errors import InputError, Place
from envforge.plan.extensions.setup_py import COMPUTED, setup_arguments
from envforge.plan.packages.pyproject import declared_dependencies, read_pyproject

BUILD_FILES = ("pyproject.toml", "setup.py", "CMakeLists.txt")
_EXTRA = re.compile(r"""\bextra\s*==\s*['"]([^'"]*)['"]""")


@dataclass(frozen=True)
class Declared:
    name: str | None
    version: str | None
    requires: tuple[str, ...] | None
    """None where only running setup.py would tell."""
    build_requires: tuple[str, ...]


def read_declared(folder: Path, extras: Sequence[str], place: Place) -> Declared:
    if not any((folder / name).is_file() for name in BUILD_FILES):
        remedy = "It needs a setup.py, a pyproject.toml or a CMakeLists.txt; `subdir` says where they are."
        raise InputError("this extension has nothing to build it with", remedy, place=place)
    pyproject = read_pyproject(folder, place)
    setup = {**_setup_cfg(folder, place), **setup_arguments(_text(folder / "setup.py") or "setup()")}
    published = email.message_from_string(_text(folder / "PKG-INFO"))
    project = pyproject.project
    requires: Sequence[str] | None
    if published.get_all("Requires-Dist"):
        requires = _for_extras(published.get_all("Requires-Dist", []), extras)
    elif project and project.lists_dependencies(extras):
        requires = declared_dependencies(folder, list(extras), place)
    else:
        requires = _from_setup(setup, extras)
    name = published["Name"] or (project and project.name) or setup.get("name")
    return Declared(
        canonicalize_name(name)
        if isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name, re.ASCII)
        else None,
        published["Version"],
        None if requires is None else tuple(requires),
        (*pyproject.build_system.requires, *(_lines(setup.get("setup_requires", ())) or ())),
    )


def _text(path: Path) -> str:
    return read_text(path) if path.is_file() else ""


def _for_extras(lines: list[str], extras: Sequence[str]) -> list[str]:
    wanted = set(map(canonicalize_name, extras))
    return [
        _EXTRA.sub('os_name == "posix"', line)
        for line in lines
        if not (found := _EXTRA.findall(line)) or wanted & set(map(canonicalize_name, found))
    ]


def _from_setup(setup: dict[str | None, Any], extras: Sequence[str]) -> list[str] | None:
    groups = setup.get("extras_require")
    parts = [
        _lines(setup.get("install_requires", COMPUTED if None in setup else ())),
        *(_lines(groups.get(extra)) if isinstance(groups, dict) else None for extra in extras),
    ]
    return None if None in parts else [line for part in parts for line in part or ()]


def _lines(value: Any) -> list[str] | None:
    items = value.splitlines() if isinstance(value, str) else value
    if not isinstance(items, list | tuple | set) or not all(isinstance(item, str) for item in items):
        return None
    return sorted(filter(None, (re.sub(r"(^|\s)#.*", "", item).strip() for item in items)))


def _setup_cfg(folder: Path, place: Place) -> dict[str | None, Any]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(_text(folder / "setup.cfg"))
    except configparser.Error as error:
        raise InputError(
            f"{shown(folder / 'setup.cfg')} is broken", str(error), "Mend it.", place=place
        ) from None
    sections = {name: dict(parser[name]) for name in parser.sections()}
    options = {**sections.get("metadata", {}), **sections.get("options", {})}
    return {
        **{
            key: COMPUTED if value.startswith(("file:", "attr:")) else value for key, value in options.items()
        },
        "extras_require": sections.get("options.extras_require"),
    }
