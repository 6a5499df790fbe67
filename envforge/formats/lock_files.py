"""The versions that another tool has locked: uv.lock, poetry.lock and pixi.lock."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envforge.common.files import display_path, read_text
from envforge.errors import InputError, Place
from envforge.formats.toml import tomllib

LOCK_FILES = ("uv.lock", "poetry.lock", "pixi.lock")
_MAX_BYTES = 32 * 2**20
_CONDA_FILE = re.compile(r".*/([^/]+)-([^/-]+)-([^/-]+)\.(?:conda|tar\.bz2)")


class Pin(NamedTuple):
    name: str
    version: str
    build: str | None = None
    """Only a conda package has one."""


def read_pins(path: Path, named_at: Place | None = None) -> list[Pin]:
    """A name comes more than once if the tool chose a version for each Python or system."""
    place = Place(display_path(path))
    if path.name not in LOCK_FILES:
        remedy = f"Name one of these files: {', '.join(LOCK_FILES)}."
        raise InputError(f"{place.file} is not a lock file that envforge reads", remedy, place=named_at)
    text = read_text(path, max_bytes=_MAX_BYTES, named_at=named_at)
    try:
        if path.name == "pixi.lock":
            return _of_pixi(yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
        return _from_indexes(tomllib.loads(text)["package"])
    except (yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        remedy = f"Resolve any merge conflict in the file, or run `{path.stem} lock` to write the file again."
        raise InputError("this lock file is damaged, or has an unknown format", remedy, place=place) from None


def _from_indexes(packages: list[dict[str, Any]]) -> list[Pin]:
    """A version from a repository or a folder says nothing about a release."""
    pins = []
    for package in packages:
        source = package.get("source", {"registry": ""})
        if ("registry" in source or source.get("type") == "legacy") and _is_version(package.get("version")):
            pins.append(Pin(canonicalize_name(package["name"]), package["version"]))
    return pins


def _of_pixi(lock: dict[str, Any]) -> list[Pin]:
    """Those of the default environment on Linux."""
    by_url = {package.get("pypi") or package.get("url"): package for package in lock["packages"]}
    platforms = lock["environments"]["default"]["packages"]
    pins = []
    for entry in next((platforms[name] for name in platforms if name.startswith("linux-64")), ()):
        if file := _CONDA_FILE.fullmatch(entry.get("conda", "")):
            pins.append(Pin(*file.groups()))
        elif "://" in (url := entry.get("pypi", "")) and _is_version(by_url[url].get("version")):
            pins.append(Pin(canonicalize_name(by_url[url]["name"]), by_url[url]["version"]))
    return pins


def _is_version(text: Any) -> bool:
    try:
        Version(str(text))
    except InvalidVersion:
        return False
    return isinstance(text, str)
