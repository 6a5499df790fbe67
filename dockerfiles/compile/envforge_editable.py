"""Imports an editable extension from its last build.

It comes before sys.path, where the workspace may offer the same package without its compiled files.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

_SITE = os.path.dirname(__file__)  # noqa: PTH120 - pathlib would slow every start of Python


class _Finder:
    def __init__(self, rebuilt: str, packages: list[str]) -> None:
        self._folders = [rebuilt, _SITE]
        self._packages = packages

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return PathFinder.find_spec(name, self._folders) if name in self._packages else None


def prefer(rebuilt: str, packages: list[str]) -> None:
    sys.meta_path.insert(0, _Finder(rebuilt, packages))
    if os.access(rebuilt, os.F_OK):
        sys.path.append(rebuilt)  # for a package that is newer than the image
