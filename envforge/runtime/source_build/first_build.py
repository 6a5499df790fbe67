"""A step of the image build: copies the framework's source, builds it, and notes what it was."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ..common.copy_rule import FILTERED, files_to_copy
from ..common.jobs import builder_lock
from .build import build_variables, compile_tree
from .freshness import record_compiled
from .log_filter import run
from .outputs import keep_only_sources
from .recipe import HERE, RECORDS, SITE, TREE, Recipe, write_record
from .sync import git, link_python, sync_tree

_MOUNTED = Path("/mnt/source")
_CCACHE = {
    "CCACHE_DIR": "/var/cache/envforge/source-ccache",
    # A debug build does not fit in the default 5 GB.
    "CCACHE_MAXSIZE": "40G",
    # The same compiler has another time stamp in a layer that was built again.
    "CCACHE_COMPILERCHECK": "content",
}


def main(recipe: Recipe) -> None:
    _copy_source(recipe)
    version = TREE / (recipe.version_file or "")
    write_record(
        "built", {"commit": _commit(), "version": version.read_text().strip() if version.is_file() else None}
    )
    with builder_lock():
        variables = {**_CCACHE, **build_variables(recipe)}
        for index, command in enumerate(recipe.before):
            run(command, f"before[{index}]", variables, [], filters_log=True)
        _require_chosen_files(recipe)
        _fill_unneeded_submodules(recipe)
        compile_tree(recipe, variables, filters_log=True)
    if recipe.mode == "develop":
        _prepare_rebuilding(recipe)
        record_compiled(recipe)
    else:
        keep_only_sources()
    if recipe.mode == "develop" or (recipe.mount and recipe.mode != "libtorch"):
        hook = f"import envforge_hooks; envforge_hooks.watch_framework({recipe.name!r})\n"
        (SITE / "envforge-source.pth").write_text(hook)
    shutil.copy(HERE / "envforge-source", "/opt/envforge/bin")
    folders = (sys.prefix, TREE, RECORDS, recipe.cpp_install, recipe.mount or TREE)
    subprocess.run([HERE.parent / "install/compile-bytecode", *filter(os.path.exists, folders)], check=True)


def _copy_source(recipe: Recipe) -> None:
    if not any(_MOUNTED.iterdir()):
        sys.exit("This build needs the source: add `--build-context source=FOLDER`.")
    if recipe.mount is None:
        shutil.copytree(_MOUNTED, TREE, symlinks=True)
        return
    TREE.mkdir()
    names = [name for name in files_to_copy(_MOUNTED, is_framework=True) if not name.startswith("build/")]
    sync_tree(_MOUNTED, names)
    folders = {(_MOUNTED / name).parent for name in names} if recipe.keeps_git else set()
    for marker in filter(Path.exists, (folder / ".git" for folder in folders)):
        copy = TREE / marker.relative_to(_MOUNTED)
        copy.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-R", marker, copy], check=True)


def _require_chosen_files(recipe: Recipe) -> None:
    for file in recipe.symbols:
        comes_later = file.startswith("build/") or "generated" in Path(file).parts
        if not comes_later and not (TREE / file).exists():
            sys.exit(
                f"The source has no {file}. Under `symbols`, name a file by its path from the tree's top."
            )


def _fill_unneeded_submodules(recipe: Recipe) -> None:
    for folder in (TREE / path for path in recipe.unneeded if "*" not in recipe.unneeded):
        if not any(folder.glob("*")):
            for name in recipe.placeholders:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).touch()


def _commit() -> str | None:
    if (_MOUNTED / FILTERED).exists():
        return (_MOUNTED / FILTERED).read_text() or None
    # A worktree's .git is a file, which points outside the context.
    return git(_MOUNTED, "rev-parse", "HEAD").strip() if (_MOUNTED / ".git").is_dir() else None


def _prepare_rebuilding(recipe: Recipe) -> None:
    source, library = HERE / "ignore_eperm.c", RECORDS / "ignore_eperm.so"
    subprocess.run([os.environ["CC"], "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    for folder in filter(None, (str(TREE), recipe.mount)):
        for pattern in (folder, f"{folder}/*"):
            git(TREE, "config", "--system", "--add", "safe.directory", pattern)
    if recipe.mount and not recipe.wheel:
        link_python(recipe.name, Path(recipe.mount), is_mounted=False)


if __name__ == "__main__":
    main(Recipe.load())
