"""Imports an editable extension from its last build.

It comes before sys.path, where the workspace may offer the same package without its compiled files.
"""

# ruff: noqa: PTH110, PTH120, PTH204 - pathlib would slow every start of Python

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

_SITE = os.path.dirname(__file__)


class _Finder:
    def __init__(self, rebuilt: str, packages: list[str], libraries: tuple[str, ...], project: str) -> None:
        self._folders = [rebuilt, _SITE]
        self._packages = packages
        self._libraries = libraries
        self._project = project

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, self._folders) if name in self._packages else None
        if spec and spec.origin:
            self._warn_of_newer_builds(name, spec.origin, is_package=bool(spec.submodule_search_locations))
        return spec

    def _warn_of_newer_builds(self, name: str, origin: str, *, is_package: bool) -> None:
        """One that was made in place is not used, since it may be another image's."""
        up = "../.." if is_package else ".."
        # A package's Python files are links to its source.
        used, source = (os.path.normpath(f"{path}/{up}") for path in (origin, os.path.realpath(origin)))
        for library in (path for path in self._libraries if path.replace("/", ".").startswith(f"{name}.")):
            in_place = f"{self._project if source == used else source}/{library}"
            if _time(in_place) > _time(f"{used}/{library}"):
                remedy = "Run `envforge-rebuild` to take in your edits."
                print(f"envforge: {in_place} is newer than the build in use. {remedy}", file=sys.stderr)


def _time(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0


def prefer(rebuilt: str, packages: list[str], libraries: tuple[str, ...] = (), project: str = "") -> None:
    sys.meta_path.insert(0, _Finder(rebuilt, packages, libraries, project))
    if os.access(rebuilt, os.F_OK):
        sys.path.append(rebuilt)  # for a package that is newer than the image
