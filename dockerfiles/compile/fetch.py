"""Puts an extension's locked source in its place."""

from __future__ import annotations

import hashlib
import html
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from copy_rule import files_to_copy  # type: ignore[import-not-found]
from recipe import Recipe, run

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
