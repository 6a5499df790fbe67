"""Finds a build of a local extension that matches its sources, and has one made if there is none."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from ..common.build_types import requested_build_type
from ..common.snapshot import changed_files, is_native, snapshot
from .recipe import WORKSPACE, Recipe

SITE = Path(sysconfig.get_path("platlib"))
INPUTS = "envforge-inputs.json"
"""In a build's folder: the snapshot of the sources that it was built from."""


class BuildFailed(RuntimeError):
    """Not an ImportError, which a project may catch in order to fall back on slower code."""


def folder_to_import(name: str) -> Path:
    recipe = Recipe.named(name)
    if recipe.editable:
        recipe = recipe.with_build_type(requested_build_type())
    if os.environ.get("ENVFORGE_AUTO_REBUILD") == "0":
        return rebuilt_folder(recipe) if rebuilt_folder(recipe).exists() else SITE
    if folder := fresh_folder(recipe, current_inputs(recipe)):
        return folder
    if not recipe.editable:
        print(
            f"envforge: {name} has changed since the image was built, and it is not editable, so this is the "
            "old code. Run `envforge build`.",
            file=sys.stderr,
        )
        return SITE
    # Through a script, since debugpy would attach to a child that is Python.
    command = ["/opt/envforge/bin/envforge-rebuild", "--if-stale", name]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace")
    if result.returncode:
        raise BuildFailed(result.stdout.strip() or f"{name} could not be rebuilt.")
    return Path(result.stdout.strip())


def current_inputs(recipe: Recipe) -> dict[str, str]:
    return snapshot(WORKSPACE, str(recipe.folder), recipe.work_folder / "stamps.json")


def rebuilt_folder(recipe: Recipe) -> Path:
    """For this image alone, since another image may have other libraries."""
    return recipe.work_folder / str(recipe.installed()["id"])


def fresh_folder(recipe: Recipe, inputs: dict[str, str]) -> Path | None:
    installed, rebuilt = recipe.installed(), rebuilt_folder(recipe)
    builds = [(rebuilt, inputs_of(rebuilt))]
    if not recipe.is_variant:
        builds += [(SITE, recorded) for recorded in installed["inputs"]]
    for folder, recorded in builds:
        if recorded is not None and not changes(recipe, recorded, inputs):
            return folder
    return None


def inputs_of(folder: Path) -> dict[str, str] | None:
    try:
        return dict(json.loads((folder / INPUTS).read_bytes()))
    except (OSError, ValueError):
        return None


def changes(recipe: Recipe, old: dict[str, str], new: dict[str, str]) -> list[str]:
    """A package's Python files are links to the workspace, so only a new or removed one needs a build."""
    packages = tuple(f"{folder}/" for folder in recipe.installed()["package_folders"])
    return [name for name in changed_files(old, new) if is_native(name) or name.startswith(packages)]
