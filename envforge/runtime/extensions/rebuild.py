"""Usage: envforge-rebuild [--verbose] [NAME...]

Compiles the editable extensions from the workspace. The result is kept in the cache, for this image alone.
Python does this by itself when it imports an extension whose sources have changed.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import sys
from pathlib import Path

from ..common.build_types import requested_build_type, showing_compiler_notes
from ..common.snapshot import changed_files, write_json
from .build import build
from .freshness import INPUTS, changes, current_inputs, fresh_folder, inputs_of, rebuilt_folder
from .install import install, link_to_source, source_files, top_names
from .recipe import EXTENSIONS, WORKSPACE, Recipe


def rebuild(recipe: Recipe, *, only_if_stale: bool, verbose: bool) -> Path:
    """Returns the folder to import from. Ranks that come together wait for the first one's build."""
    work = recipe.work_folder
    work.mkdir(parents=True, exist_ok=True)
    with (work / "rebuilding").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        inputs = current_inputs(recipe)
        if only_if_stale:
            if folder := fresh_folder(recipe, inputs):
                return folder
            print(f"envforge: compiling {recipe.name} {_reason(recipe, inputs)}", file=sys.stderr, flush=True)
        if verbose:
            _compile(recipe, inputs)
        else:
            _compile_to_log(recipe, inputs)
    return rebuilt_folder(recipe)


def _reason(recipe: Recipe, inputs: dict[str, str]) -> str:
    last = inputs_of(rebuilt_folder(recipe))
    if last is None and recipe.is_variant:
        return f"with the build type {recipe.build_type}"
    first, *others = changes(recipe, last or recipe.installed()["inputs"][0], inputs) or ["a source"]
    return f"because {first} and {len(others)} more changed" if others else f"because {first} changed"


def _compile_to_log(recipe: Recipe, inputs: dict[str, str]) -> None:
    path = recipe.work_folder / "build.log"
    try:
        with showing_compiler_notes(), path.open("w") as log, contextlib.redirect_stdout(log):
            _compile(recipe, inputs)
    except SystemExit as failure:
        sys.exit(f"{recipe.name} does not compile: {failure}\nThe whole log is in {path}.")


def _compile(recipe: Recipe, inputs: dict[str, str]) -> None:
    work, current = recipe.work_folder, rebuilt_folder(recipe)
    os.environ["CCACHE_REMOTE_STORAGE"] = f"file:{recipe.home}/ccache|read-only"
    if not recipe.is_variant:
        os.environ.pop("CCACHE_PREFIX_CPP", None)  # the image's objects go by the whole text
    if not _can_keep_objects(recipe, inputs):
        shutil.rmtree(work / "build", ignore_errors=True)
    write_json(work / INPUTS, inputs)
    sources, built, draft = source_files(recipe), build(recipe), work / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    files = install(built, draft, f"--target={draft}")
    link_to_source(sources, files, draft)
    # A Python file that the build has generated is in the result, and is no reason for another build.
    installed = {file.name for file in files if file.suffix == ".py"}
    generated = {name: "" for name in current_inputs(recipe) if Path(name).name in installed}
    write_json(draft / INPUTS, {**generated, **inputs})
    shutil.rmtree(current, ignore_errors=True)
    draft.rename(current)
    for name in top_names(files):  # for the import hook
        write_json(Path(os.environ["BUILD_DIR"], "extensions", recipe.name, "packages", name), None)


def _can_keep_objects(recipe: Recipe, inputs: dict[str, str]) -> bool:
    """Without its objects, a build takes the unchanged ones from ccache."""
    last = inputs_of(recipe.work_folder)
    if last is None or not rebuilt_folder(recipe).exists():  # another image's may be of another build type
        return False
    # ninja goes by time, and a file that was moved into place may be older than its object.
    started = (recipe.work_folder / INPUTS).stat().st_mtime_ns
    finished = max(started, (rebuilt_folder(recipe) / INPUTS).stat().st_mtime_ns)
    edited = [WORKSPACE / name for name in changed_files(last, inputs) if inputs.get(name)]
    return all(path.stat().st_mtime_ns > finished for path in edited)


def installed_recipes() -> list[Recipe]:
    """In the order in which they were installed, as one may need another."""
    # Not glob(), which takes a folder that it cannot read for an empty one.
    recipes = [Recipe.named(path.stem) for path in EXTENSIONS.iterdir() if path.is_file()]
    return sorted(recipes, key=lambda recipe: (recipe.home / "installed.json").stat().st_mtime)


def main(arguments: list[str]) -> None:
    names = [word for word in arguments if word not in ("--verbose", "--if-stale")]
    try:
        editable = {recipe.name: recipe for recipe in installed_recipes() if recipe.editable}
    except OSError as error:
        sys.exit(f"Nothing was rebuilt, because the image's extensions cannot be read: {error}")
    if not editable:
        sys.exit("Nothing was rebuilt, because this image has no editable extension.")
    if not set(names) <= set(editable):
        sys.exit(f"{__doc__}\nThe editable extensions are: {', '.join(editable)}")
    os.environ["PIP_ROOT_USER_ACTION"] = "ignore"
    for name in names or editable:
        recipe = editable[name].with_build_type(requested_build_type())
        if "--if-stale" in arguments:
            _answer_import_hook(recipe)
        else:
            rebuild(recipe, only_if_stale=False, verbose="--verbose" in arguments)
            print(f"Rebuilt {name}.")


def _answer_import_hook(recipe: Recipe) -> None:
    """Prints the folder, or else the error for the hook to raise."""
    try:
        print(rebuild(recipe, only_if_stale=True, verbose=False))
    except SystemExit as failure:
        print(failure)
        sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1:])
