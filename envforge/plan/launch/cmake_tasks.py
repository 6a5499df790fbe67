"""How a compiled program gets built, where its entry does not say."""

import posixpath
import shlex
from dataclasses import replace
from pathlib import Path

from envforge.common import layout
from envforge.common.hashing import digest
from envforge.plan.launch.model import BUILD_DIR, WORKSPACE, Launch

SOURCE_SUFFIXES = (".c", ".cpp", ".cc", ".cxx", ".cu")


def from_one_file(launch: Launch) -> Launch:
    """Its target is a source file."""
    folder = f"/programs/{digest(launch.name)[:8]}"
    configure, build = _cmake(f'"$BUILD_DIR{folder}"', f'-S {layout.DEBUG} -DSOURCE="$SOURCE"')
    # Finding libtorch again takes seconds.
    link = f'"$BUILD_DIR{folder}/source"'
    configure = f'[ "$SOURCE" -ef {link} ] || {{ rm -f {link}; {configure}; ln -s "$SOURCE" {link}; }}'
    program = (BUILD_DIR, f"{folder}/program")
    return replace(launch, source=launch.target, target=program, before=(*launch.before, configure, build))


def from_cmake_project(launch: Launch) -> Launch:
    folder = _build_folder(launch)
    if folder is None:
        return launch
    root = '"$BUILD_DIR"/' if launch.target[0] == BUILD_DIR else ""
    return replace(launch, before=_cmake(root + (folder and shlex.quote(folder)), "-S ."))


def foreign_cache(launch: Launch, workspace: Path) -> str | None:
    """A build folder that CMake made outside the container, and so will refuse inside it."""
    folder = _build_folder(launch) if launch.target[:1] == (WORKSPACE,) else None
    cache = workspace / str(folder) / "CMakeCache.txt"
    is_ours = f"CMAKE_HOME_DIRECTORY:INTERNAL={layout.WORKSPACE}".encode()
    return folder if folder and cache.is_file() and is_ours not in cache.read_bytes() else None


def _build_folder(launch: Launch) -> str | None:
    """The first one below the workspace or $BUILD_DIR on the way to the program."""
    if len(launch.target) != 2 or launch.target[0] not in (WORKSPACE, BUILD_DIR):
        return None
    folder, _, rest = posixpath.normpath(str(launch.target[1]).lstrip("/")).partition("/")
    if not rest:
        return "" if launch.target[0] == BUILD_DIR else None
    return None if folder == ".." else folder


def _cmake(folder: str, source: str) -> tuple[str, str]:
    return f"cmake {source} -B {folder} -DCMAKE_BUILD_TYPE=Debug", f"cmake --build {folder}"
