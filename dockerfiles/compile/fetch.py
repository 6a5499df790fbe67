"""Puts an extension's locked source in its place."""

from __future__ import annotations

import hashlib
import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from recipe import Recipe, run

_WHEEL_FOLDERS = Path("/mnt/wheels")
_MOUNTED_WORKSPACE = Path("/mnt/workspace")
# What a build on the host left would be taken for up to date.
_LEFTOVERS = (
    ".git",
    "*.egg-info",
    "CMakeCache.txt",
    "CMakeFiles",
    "*.cpython-*.so",
    "**/build/temp.*",
    "**/build/lib*",
)


def fetch(recipe: Recipe) -> None:
    if recipe.folder is not None:
        _copy(_MOUNTED_WORKSPACE / recipe.folder, recipe.source)
    elif recipe.url and recipe.url.startswith("git+"):
        url, _, commit = recipe.url[len("git+") :].rpartition("@")
        _clone(url, commit, recipe.source)
    else:
        _unpack(recipe)


def _copy(folder: Path, target: Path) -> None:
    """envforge sends only what git does not ignore, but compose sends the whole workspace."""
    if not folder.is_dir() or not any(folder.iterdir()):
        sys.exit("This build needs the workspace: add `--build-context workspace=.`.")
    with tempfile.TemporaryDirectory() as empty:
        run("git", "init", "--quiet", "--bare", empty, what="git init")
        files = _not_ignored(empty, _MOUNTED_WORKSPACE, folder)
    for file in files:
        copy = target / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(copy):
            shutil.copy(file, copy, follow_symlinks=False)


def _not_ignored(git_dir: str, root: Path, folder: Path) -> list[Path]:
    is_filtered = (_MOUNTED_WORKSPACE / ".envforge-filtered").exists()
    excludes = [f"--exclude={pattern}" for pattern in (*_LEFTOVERS, ".envforge-filtered")]
    command = ["git", f"--git-dir={git_dir}", f"--work-tree={root}", "ls-files", "-z", "--others", *excludes]
    listing = subprocess.check_output(
        [*command, *([] if is_filtered else ["--exclude-standard"])], cwd=folder
    )
    files = []
    for name in filter(None, os.fsdecode(listing).split("\0")):
        is_repository = name.endswith("/")
        files += _not_ignored(git_dir, folder / name, folder / name) if is_repository else [folder / name]
    return files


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
            archive.write_bytes(_download(recipe))
        if (found := hashlib.sha256(archive.read_bytes()).hexdigest()) != recipe.sha256:
            sys.exit(f"Hash mismatch for {name}: the lock has {recipe.sha256}, and the download {found}.")
        shutil.unpack_archive(str(archive), unpacked)
        top = list(unpacked.iterdir())
        shutil.move(str(top[0] if len(top) == 1 and top[0].is_dir() else unpacked), recipe.source)


def _download(recipe: Recipe) -> bytes:
    # pip cannot fetch a source package without running its setup.py, but its session knows our settings.
    from pip._internal.models.index import PyPI
    from pip._internal.network.session import PipSession

    usual = [
        os.environ.get("PIP_INDEX_URL", PyPI.simple_url),
        *os.environ.get("PIP_EXTRA_INDEX_URL", "").split(),
    ]
    indexes = [os.environ.get(recipe.mirror, recipe.index)] if recipe.index else usual
    session = PipSession(retries=3, trusted_hosts=os.environ.get("PIP_TRUSTED_HOST", "").split())
    try:
        response = session.get(recipe.url or _find(recipe, indexes, session), timeout=60)
        response.raise_for_status()
    except OSError as error:
        sys.exit(f"Failed to download {recipe.name}: {error}")
    return bytes(response.content)


def _find(recipe: Recipe, indexes: list[str], session: Any) -> str:
    for index in indexes:
        url = index if index.endswith((".html", ".htm")) else f"{index.rstrip('/')}/{recipe.name}/"
        page = session.get(url, headers={"Accept": "text/html"}, timeout=60)
        if page.status_code != 404:
            page.raise_for_status()
        for link in map(html.unescape, re.findall(r"""href=["']([^"']+)""", page.text)):
            if unquote(urlsplit(link).path).rpartition("/")[2] == recipe.file:
                return str(urljoin(page.url, link))
    sys.exit(f"{recipe.file} is on no index. Run `envforge lock --upgrade {recipe.name}`.")
