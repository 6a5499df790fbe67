"""Usage: extensions.first_build NAME

A step of the image build: fetches, compiles and installs one extension.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import sysconfig
import uuid
from pathlib import Path, PurePosixPath

from ..common.jobs import builder_lock
from ..common.snapshot import snapshot
from .build import build
from .fetch import fetch
from .install import install, is_library, link_to_source, source_files, top_names
from .recipe import WORKSPACE, Recipe, run

_HERE = Path(__file__).parent
_SITE = Path(sysconfig.get_path("platlib"))
# What find_packages() picks up by accident.
_STRAYS = {"test", "tests", "benchmark", "benchmarks", "docs", "examples", "scripts", "tools", "csrc"}
_TOOLS_BIN = Path("/opt/envforge/bin")


def main(recipe: Recipe) -> None:
    recipe.home.mkdir()
    fetch(recipe)
    os.environ.update(CCACHE_DIR="/var/cache/envforge/ccache", PIP_ROOT_USER_ACTION="ignore")
    if recipe.editable:  # so that the first rebuild in a container compiles only what has changed
        os.environ.update(CCACHE_REMOTE_STORAGE=f"file:{recipe.home}/ccache|umask=0", CCACHE_RESHARE="1")
    sources = source_files(recipe)
    before = snapshot(WORKSPACE, recipe.folder) if recipe.folder else {}
    with builder_lock():
        built = build(recipe)
    files = install(built, _SITE, "--force-reinstall")
    if recipe.editable:
        link_to_source(sources, files, _SITE)
    installed = {
        "id": uuid.uuid4().hex[:12],
        "modules": _compiled_modules(files),
        "libraries": [str(_SITE / file) for file in files if is_library(file)],
        "package_folders": _package_folders(files),
        # A build may write in its source, and not every container has the workspace mounted over that.
        "inputs": [before, snapshot(WORKSPACE, recipe.folder)] if recipe.folder else [],
    }
    (recipe.home / "installed.json").write_text(json.dumps(installed, indent=2))
    if recipe.folder:
        _add_import_hook(recipe, files)
    shutil.rmtree(recipe.work_folder)
    if recipe.folder is None:
        shutil.rmtree(recipe.source / ".git", ignore_errors=True)
    shared = (sys.prefix, os.environ["HOME"], os.environ["WORKSPACE"], recipe.home)
    run(_HERE.parent / "install/compile-bytecode", *shared, what="compile-bytecode")


def _compiled_modules(files: list[PurePosixPath]) -> list[str]:
    """The packages that hold compiled code, or else all of them; and then the modules that are such code."""
    libraries = [file for file in files if is_library(file)]
    has_python = {file.parts[0] for file in files if file.suffix == ".py" and file.parent.parts}
    packages = has_python & {file.parts[0] for file in libraries} or has_python - _STRAYS
    return [*sorted(packages), *filter(None, map(_module_of, libraries))]


def _module_of(library: PurePosixPath) -> str | None:
    stem = library.name.partition(".")[0]
    if stem.endswith("_pd_"):  # Paddle's, which its package or a Python file of its name loads
        stem = stem[: -len("_pd_")]
        is_module = (_SITE / library).with_name(f"{stem}.py").exists()
    else:
        is_module = f"PyInit_{stem}\0".encode() in (_SITE / library).read_bytes()
    return ".".join([*library.parent.parts, stem]) if is_module else None


def _package_folders(files: list[PurePosixPath]) -> list[str]:
    """The folders of the workspace that the installed packages link to."""
    sources = [(_SITE / file).resolve() for file in files if file.name == "__init__.py"]
    return sorted(str(path.parent.relative_to(WORKSPACE)) for path in sources if WORKSPACE in path.parents)


def _add_import_hook(recipe: Recipe, files: list[PurePosixPath]) -> None:
    bare = [
        str(file) for file in files if is_library(file) and not file.parent.parts and not _module_of(file)
    ]
    arguments = f"{recipe.name!r}, {top_names(files)!r}, {bare!r}, is_editable={recipe.editable}"
    hook = f"import envforge_hooks; envforge_hooks.watch_extension({arguments})\n"
    (_SITE / f"envforge-extension-{recipe.name}.pth").write_text(hook)
    shutil.copy(_HERE / "envforge-rebuild", _TOOLS_BIN)


if __name__ == "__main__":
    main(Recipe.named(sys.argv[1]))
