"""Says when the framework's source has changed since its build, which takes too long to start unasked."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from ..common.snapshot import changed_files, is_native, snapshot
from .recipe import TREE, Recipe, read_record, write_record


def warn_if_stale() -> None:
    recipe = Recipe.load()
    if recipe.mode != "develop" or os.environ.get("ENVFORGE_AUTO_REBUILD") == "0":
        return
    if changed := _changed_sources(recipe):
        more = f" and {len(changed) - 1} more files have" if changed[1:] else " has"
        print(
            f"envforge: this is an old build of {recipe.name}: {changed[0]}{more} changed. "
            "Run `envforge-source rebuild`.",
            file=sys.stderr,
        )


def _changed_sources(recipe: Recipe) -> list[str]:
    cache = Path(os.environ["BUILD_DIR"], "source-stamps.json")
    folder = recipe.mounted_source or TREE
    if folder == TREE and recipe.mount not in (None, str(TREE)):
        return []  # this container lacks the mount
    compiled, current = read_record("compiled"), snapshot(folder, cache=cache)
    return [
        name
        for name in changed_files(compiled, current)
        # An archive's files are compiled even if its .gitignore lists them, and a link has no digest.
        if is_native(name)
        and not name.startswith("build/")
        and not _is_unlisted(folder / name, name in current)
    ]


def _is_unlisted(path: Path, is_listed: bool) -> bool:
    return path.is_symlink() or (not is_listed and path.exists())


def record_compiled(recipe: Recipe) -> None:
    """After a build that succeeded."""
    if recipe.mount in (None, str(TREE)):
        write_record("compiled", snapshot(TREE))
    else:
        write_record("compiled", {name: digest for name, (_, digest) in read_record("mirrored").items()})
