"""Usage: envforge-source rebuild | clean | export [FOLDER]

rebuild  compiles what has changed in the framework's source; it needs `mode: develop`
clean    uninstalls the framework, and removes what its builds left in this container
export   copies its wheel, or its C++ libraries, to FOLDER (default: dist)
"""

from __future__ import annotations

import fcntl
import os
import subprocess
import sys
from pathlib import Path

from .build import build_variables, compile_tree
from .freshness import record_compiled
from .outputs import remove, remove_outputs
from .recipe import RECORDS, SITE, TREE, WHEELS, Recipe
from .sync import files_of, link_python, sync_tree


def rebuild(recipe: Recipe) -> None:
    if recipe.mode != "develop":
        sys.exit(
            f"{recipe.name} was built in {recipe.mode} mode, which keeps no objects. Set `mode: develop`."
        )
    mount = recipe.mounted_source
    if mount:
        changed = sync_tree(mount, files_of(mount))
        print(f"Changed in {mount}: {', '.join(changed[:10]) or 'nothing'}", flush=True)
    variables = build_variables(recipe)
    if TREE.stat().st_uid != os.getuid():
        variables["LD_PRELOAD"] = f"{RECORDS}/ignore_eperm.so {variables.get('LD_PRELOAD', '')}".strip()
    compile_tree(recipe, variables, filters_log=False)
    record_compiled(recipe)
    if mount and not recipe.wheel:
        link_python(recipe.name, mount, is_mounted=True)
    print(f"Rebuilt {recipe.name}.")


def clean(recipe: Recipe) -> None:
    if (SITE / recipe.name).is_symlink():
        (SITE / recipe.name).unlink()
    if recipe.mode != "libtorch":
        command = [sys.executable, "-m", "pip", "uninstall", "--yes", "--quiet", recipe.distribution]
        subprocess.run(command, cwd="/", env=build_variables(recipe), check=True)
    for path in (WHEELS, *Path(recipe.cpp_install).glob("*")):
        remove(path)
    remove_outputs()
    print(f"Uninstalled {recipe.name} and removed its build. The sources in {TREE} are kept.")


def export(recipe: Recipe, folder: Path) -> None:
    built = Path(recipe.cpp_install) if recipe.parts else next(WHEELS.glob("*.whl"), WHEELS)
    if not built.exists():
        sys.exit("There is no wheel. `mode: install` builds one.")
    if os.path.lexists(folder / built.name):
        sys.exit(f"{folder / built.name} exists. Remove it, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-R", built, folder.resolve()], check=True)
    print(folder / built.name)


def main(recipe: Recipe, arguments: list[str]) -> None:
    if arguments[:1] == ["export"] and len(arguments) <= 2:
        export(recipe, Path(*arguments[1:] or ["dist"]))
    elif arguments in (["rebuild"], ["clean"]):
        os.umask(0)  # so that the next may be another UID's
        with (RECORDS / "recipe.json").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if arguments == ["rebuild"]:
                rebuild(recipe)
            else:
                clean(recipe)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(Recipe.load(), sys.argv[1:])
