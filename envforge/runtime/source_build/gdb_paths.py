"""Has gdb show a mounted source's own files, so that the editor's breakpoints in them bind."""

import json
from pathlib import Path

import gdb

from .recipe import TREE, Recipe, read_record


def show_mounted_source() -> None:
    recipe = Recipe.load()
    if recipe.mode != "develop" or not recipe.mount or not Path(recipe.mount, "CMakeLists.txt").exists():
        return
    # The first rule that fits counts, and generated files are in the tree alone.
    for output in read_record("outputs"):
        if Path(output).is_dir() and not output.endswith("__pycache__"):
            _substitute_path(output, output)
    _substitute_path(str(TREE), recipe.mount)


def _substitute_path(old: str, new: str) -> None:
    quoted = (json.dumps(path, ensure_ascii=False) for path in (old, new))
    gdb.execute(f"set substitute-path {' '.join(quoted)}")
