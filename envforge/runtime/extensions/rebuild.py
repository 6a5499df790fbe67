"""Usage: envforge-rebuild [NAME...]

Compiles the editable extensions from the workspace. The result is kept in the cache, for this image alone.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import sys

from .build import build, work_folder
from .install import install, link_to_source, source_files
from .recipe import EXTENSIONS, Recipe


def rebuild(recipe: Recipe) -> None:
    work = work_folder(recipe)
    work.mkdir(parents=True, exist_ok=True)
    current = work / json.loads((recipe.home / "installed.json").read_bytes())["id"]
    os.environ["CCACHE_REMOTE_STORAGE"] = f"file:{recipe.home}/ccache|read-only"
    os.environ.pop("CCACHE_PREFIX_CPP", None)  # the image's objects go by the whole text
    with (work / "rebuilding").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not current.exists():  # another image's objects may be of another build type
            shutil.rmtree(work / "build", ignore_errors=True)
        sources, built, draft = source_files(recipe), build(recipe), work / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        link_to_source(sources, install(built, draft, f"--target={draft}"), draft)
        shutil.rmtree(current, ignore_errors=True)
        draft.rename(current)
    print(f"Rebuilt {recipe.name}.")


def installed_recipes() -> list[Recipe]:
    """In the order in which they were installed, as one may need another."""
    # Not glob(), which takes a folder that it cannot read for an empty one.
    recipes = [Recipe.named(path.stem) for path in EXTENSIONS.iterdir() if path.is_file()]
    return sorted(recipes, key=lambda recipe: (recipe.home / "installed.json").stat().st_mtime)


def main(names: list[str]) -> None:
    try:
        editable = {recipe.name: recipe for recipe in installed_recipes() if recipe.editable}
    except OSError as error:
        sys.exit(f"Nothing was rebuilt, because the image's extensions cannot be read: {error}")
    if not editable:
        sys.exit("Nothing was rebuilt, because this image has no editable extension.")
    if not set(names) <= set(editable):
        sys.exit(f"{__doc__}\nThey are: {', '.join(editable)}")
    os.environ["PIP_ROOT_USER_ACTION"] = "ignore"
    for name in names or editable:
        rebuild(editable[name])


if __name__ == "__main__":
    main(sys.argv[1:])
