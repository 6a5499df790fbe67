"""What a project's files say of its name and needs. Nothing of it is run."""

import configparser
import email
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from envforge.common.files import display_path, read_text
from envforge.common.text import suggest
from envforge.errors import InputError, Place
from envforge.plan.extensions.setup_py import COMPUTED, setup_arguments
from envforge.plan.folders import BUILD_FILES
from envforge.plan.packages.limits import require_few
from envforge.plan.packages.pyproject import Pyproject, declared_dependencies, read_pyproject

_MAX_SETUP_CFG_BYTES = 256 * 1024
_EXTRA = re.compile(r"""\bextra\s*==\s*['"]([^'"]*)['"]""")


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
        remedy = "It needs a setup.py, a pyproject.toml or a CMakeLists.txt; `subdir` says where they are."
        raise InputError("this extension has nothing to build it with", remedy, place=place)
    pyproject = read_pyproject(folder, place)
    setup = {**_setup_cfg(folder, place), **setup_arguments(_text(folder / "setup.py") or "setup()")}
    published = email.message_from_string(_text(folder / "PKG-INFO"))
    project = pyproject.project
    requires: Sequence[str] | None = None
    is_complete = False
    if project and project.lists_dependencies(extras):
        requires, is_complete = declared_dependencies(folder, list(extras), place), True
    elif _uses_setup(folder, pyproject) and not (project and "install_requires" not in setup):
        requires, is_complete = _from_setup(setup, extras, place)
    if not is_complete and (lines := published.get_all("Requires-Dist") or _from_egg_info(folder)):
        _require_extras(extras, published.get_all("Provides-Extra", []), place)
        requires, is_complete = _for_extras(lines, extras), True
    require_few(len(requires or ()), place)
    name = published["Name"] or (project and project.name) or setup.get("name")
    return Declared(
        canonicalize_name(name)
        if isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name, re.ASCII)
        else None,
        published["Version"],
        None if requires is None else tuple(requires),
        (*pyproject.build_system.requires, *(_lines(setup.get("setup_requires", ())) or ())),
        is_complete,
    )


def _uses_setup(folder: Path, pyproject: Pyproject) -> bool:
    """Or else another backend has the dependencies in a table of its own."""
    return any(folder.glob("setup.[pc]*")) or not pyproject.build_system.requires


def _require_extras(extras: Sequence[str], known: Iterable[str], place: Place) -> None:
    names = sorted(map(canonicalize_name, known))
    for extra in extras:
        if canonicalize_name(extra) not in names:
            remedy = suggest(extra, names) if names else "It has none."
            raise InputError(f"this project has no extra `{extra}`", remedy, place=place)


def _from_egg_info(folder: Path) -> list[str]:
    """Older source packages have their dependencies only here, in sections named [extra:marker]."""
    lines: list[str] = []
    conditions: list[str] = []
    for path in (*folder.glob("*.egg-info/requires.txt"), *folder.glob("src/*.egg-info/requires.txt"))[:1]:
        for line in filter(None, map(str.strip, read_text(path).splitlines())):
            if line.startswith("["):
                extra, _, marker = line.strip("[]").partition(":")
                conditions = [f"({marker})"] * bool(marker) + [f'extra == "{extra}"'] * bool(extra)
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
    base, groups = _lines(setup.get("install_requires", absent) or ()), setup.get("extras_require") or absent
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
    return {
        **{
            key: COMPUTED if value.startswith(("file:", "attr:")) else value for key, value in options.items()
        },
        "extras_require": sections.get("options.extras_require"),
    }
