"""Tells the user's code from that of the framework, the interpreter and the system."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path

import gdb

# /opt holds Python, the frameworks and CUDA; but also the spec's extensions, our samples and a source build.
_NOT_THE_USERS = re.compile(
    r"/(usr|lib|lib64)/|/opt/(env|libtorch|paddle_inference)/|.*/site-packages/"
    r"|/opt/envforge/(?!extensions/|runtime/checks/)"
)
_FRAMEWORKS = re.compile(
    r"/site-packages/(torch|paddle|nvidia|triton|numpy|scipy)[./]|^/opt/(source|libtorch|paddle_inference)/"
    r"|/lib(torch|c10|mkl_|cu|nv|nccl)[^/]*$"
)
_SYSTEM = re.compile(r"/(usr|lib|lib64)/|/opt/envforge/(conda|cuda)/|/opt/env/(bin|lib)/[^/]*$")


def is_source_build() -> bool:
    return Path("/opt/envforge/source/recipe.json").exists()


@functools.cache
def is_users_source(file: str) -> bool:
    if file.endswith(".py") and file.startswith(f"{os.environ['BUILD_DIR']}/"):
        return False  # Paddle's wrapper of an op
    return not _NOT_THE_USERS.match(os.path.normpath(file)) and Path(file).is_file()


def is_users_frame(frame: gdb.Frame) -> bool:
    symtab = frame.find_sal().symtab
    return symtab is not None and is_users_source(symtab.fullname())


def is_frameworks_library(file: str) -> bool:
    is_in_project = file.startswith(tuple(f"{os.environ[name]}/" for name in ("WORKSPACE", "BUILD_DIR")))
    return not is_in_project and bool(_FRAMEWORKS.search(os.path.normpath(file)))


def is_interpreter(file: str) -> bool:
    return bool(re.search(r"/(lib)?python3[^/]*$|/python$|/lib-dynload/|/debugpy/", file))


def is_users_library(file: str) -> bool:
    is_systems = not file.startswith("/") or _SYSTEM.match(os.path.normpath(file))
    return not (is_systems or is_interpreter(file) or is_frameworks_library(file))


def library_of(frame: gdb.Frame) -> str:
    """Or the program."""
    return gdb.solib_name(frame.pc()) or gdb.selected_inferior().progspace.filename or ""
