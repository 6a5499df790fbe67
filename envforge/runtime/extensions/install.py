"""Installs what was built, and makes it follow the workspace where it is editable."""

from __future__ import annotations

import os
import shutil
import sys
import zipfile
from pathlib import Path, PurePosixPath

from .build import pip
from .recipe import Recipe, run


def install(built: list[Path], site: Path, *pip_options: str) -> list[PurePosixPath]:
    """Returns the files, relative to `site`."""
    if not (built and built[0].suffix == ".whl"):
        site.mkdir(parents=True, exist_ok=True)
        return [PurePosixPath(Path(shutil.copy(library, site)).name) for library in built]
    pip("install", "--quiet", "--no-compile", *pip_options, built[0])
    with zipfile.ZipFile(built[0]) as wheel:
        names = (PurePosixPath(name) for name in wheel.namelist() if (site / name).is_file())
        files = [name for name in names if not name.parts[0].endswith(".dist-info")]
    return [importable for file in files for importable in _with_paddles_stub(file, site)]


def _with_paddles_stub(file: PurePosixPath, site: Path) -> list[PurePosixPath]:
    is_bare = file.suffixes == [".so"] and not file.stem.endswith("_pd_") and not file.stem.startswith("lib")
    if not is_bare or b"N6paddle17OpMetaInfoBuilder" not in (site / file).read_bytes():
        return [file]
    if not (site / file).with_suffix(".py").exists():
        runtime = Path(__file__).parent.parent
        run(sys.executable, "-B", runtime, "extensions.paddle_stub", site / file, what="Paddle's stub")
    renamed = file.with_name(f"{file.stem}_pd_.so")
    (site / file).rename(site / renamed)
    return [renamed, file.with_suffix(".py")]


def is_library(file: PurePosixPath) -> bool:
    return ".so" in file.suffixes


def top_names(files: list[PurePosixPath]) -> list[str]:
    code = (file for file in files if file.suffix in (".py", ".so"))
    return sorted({file.parts[0].partition(".")[0] for file in code})


def source_files(recipe: Recipe) -> dict[str, list[Path]]:
    """By name. List them before a build, since a file that it generates is in no one's workspace."""
    sources: dict[str, list[Path]] = {}
    for folder, inner, names in os.walk(recipe.source):
        inner[:] = [name for name in inner if not name.startswith(".")]
        for name in names:
            sources.setdefault(name, []).append(Path(folder, name))
    return sources


def link_to_source(sources: dict[str, list[Path]], files: list[PurePosixPath], site: Path) -> None:
    """A link in place of each copy. The compiled files stay beside them, where a package looks for them."""
    for file in (file for file in files if not is_library(file)):
        content = (site / file).read_bytes()
        same = [
            path for path in sources.get(file.name, ()) if path.is_file() and path.read_bytes() == content
        ]
        if same:
            (site / file).unlink()
            (site / file).symlink_to(max(same, key=lambda path: _likeness(path, file)))


def _likeness(source: Path, installed: PurePosixPath) -> tuple[bool, int, int]:
    """Many an __init__.py is empty, so the path has to tell them apart."""
    shared = sum(ours == theirs for ours, theirs in zip(source.parts[::-1], installed.parts[::-1]))
    return "build" not in source.parts[: -len(installed.parts)], shared, -len(source.parts)
