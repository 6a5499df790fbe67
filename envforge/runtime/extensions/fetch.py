"""Puts an extension's locked source in its place."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from ..common.copy_rule import files_to_copy
from .recipe import Recipe, run

_TOOLS_PYTHON = "/opt/envforge/conda/bin/python"
_WHEEL_FOLDERS = Path("/mnt/wheels")
_MOUNTED_WORKSPACE = Path("/mnt/workspace")
# What a build on the host left would be taken for up to date.
_LEFTOVER = re.compile(
    r"(^|/)([^/]*\.egg-info|CMakeCache\.txt|CMakeFiles|[^/]*\.cpython-[^/]*\.so|build/(temp\.|lib)[^/]*)(/|$)"
)


def fetch(recipe: Recipe) -> None:
    if recipe.folder is not None:
        _copy(recipe.folder, recipe.source)
    elif recipe.url and recipe.url.startswith("git+"):
        url, _, commit = recipe.url[len("git+") :].rpartition("@")
        _clone(url, commit, recipe.source)
    else:
        _unpack(recipe)


def _copy(folder: str, target: Path) -> None:
    source = _MOUNTED_WORKSPACE / folder
    if not source.is_dir() or not any(source.iterdir()):
        sys.exit("This build needs the workspace: add `--build-context workspace=.`.")
    for name in files_to_copy(_MOUNTED_WORKSPACE, under=folder):
        copy = target / Path(name).relative_to(folder)
        if not _LEFTOVER.search(name) and not os.path.lexists(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(_MOUNTED_WORKSPACE / name, copy, follow_symlinks=False)


def _clone(url: str, commit: str, target: Path) -> None:
    """With its tags and submodules, which a setup.py may look for."""
    variables = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}

    def git(*arguments: object) -> None:
        run("git", *arguments, what=f"git {arguments[0]}", cwd=target, env=variables)

    target.mkdir(parents=True)
    git("clone", "--quiet", "--no-checkout", "--filter=blob:none", url, ".")
    git("fetch", "--quiet", "origin", commit)
    git("checkout", "--quiet", commit)
    git("submodule", "update", "--quiet", "--init", "--recursive")


def _unpack(recipe: Recipe) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        name = recipe.file or Path(urlsplit(recipe.url or "").path).name
        archive, unpacked = _WHEEL_FOLDERS / name, Path(temporary, "unpacked")
        if not archive.exists():
            archive = Path(temporary, name)
            _download(recipe, archive)
        if (found := hashlib.sha256(archive.read_bytes()).hexdigest()) != recipe.sha256:
            sys.exit(f"Hash mismatch for {name}: the lock has {recipe.sha256}, and the download {found}.")
        shutil.unpack_archive(str(archive), unpacked)
        top = list(unpacked.iterdir())
        shutil.move(str(top[0] if len(top) == 1 and top[0].is_dir() else unpacked), recipe.source)


def _download(recipe: Recipe, archive: Path) -> None:
    """The downloader's libraries go in a temporary folder, so that they put no limit on the environment."""
    here, libraries = Path(__file__).parent, archive.with_name("downloader")
    install = ["uv", "pip", "install", "--quiet", "--no-config", "--no-deps", "--require-hashes"]
    install += ["--cache-dir=/var/cache/envforge/uv", "--link-mode=copy", f"--find-links={_WHEEL_FOLDERS}"]
    install += [f"--python={_TOOLS_PYTHON}", f"--target={libraries}", f"--requirements={here}/download.txt"]
    # The constraints are for the environment's packages.
    variables = {name: value for name, value in os.environ.items() if not name.endswith("_CONSTRAINT")}
    run(*install, what="uv pip install", env=variables)
    download = [_TOOLS_PYTHON, "-B", "-S", str(here.parent), "extensions.download", recipe.name, str(archive)]
    if subprocess.run(download, env={**os.environ, "PYTHONPATH": str(libraries)}).returncode:
        sys.exit(1)  # it has printed the cause
