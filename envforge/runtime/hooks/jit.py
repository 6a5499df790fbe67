"""Runs around the frameworks' JIT builds: for a debug build in its own folder, and against stale state."""

from __future__ import annotations

import contextlib
import fcntl
import inspect
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, Iterator

from ..common.build_types import compiler_variables, requested_build_type, showing_compiler_notes
from ..common.snapshot import is_native, snapshot, write_json

_JIT_LOCKS = "/opt/envforge/bin/jit-locks"


def torch_build(original: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    call = inspect.signature(original).bind(*args, **kwargs)
    given = call.arguments
    if not {"sources", "extra_cflags", "extra_ldflags", "build_directory"} <= given.keys():
        return original(*args, **kwargs)
    build_type = _build_type(given["sources"], given["extra_cflags"], given["extra_ldflags"])
    folder = Path(given["build_directory"], build_type or "")
    if build_type:
        folder.mkdir(exist_ok=True)
        given["build_directory"] = str(folder)
    with _building_in(folder, build_type):
        _clear_stale_lock(folder)
        return original(*call.args, **call.kwargs)


def paddle_build(original: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    call = inspect.signature(original).bind(*args, **kwargs)
    call.apply_defaults()
    given = call.arguments
    build_type = _build_type(given["sources"], given.get("extra_cxx_cflags"), given.get("extra_ldflags"))
    root = given["build_directory"] or original.__globals__["get_build_directory"]()
    given["build_directory"] = str(Path(root, build_type or ""))
    folder = Path(given["build_directory"], given["name"])
    folder.mkdir(parents=True, exist_ok=True)
    with _building_in(folder, build_type):
        # Paddle's build compares the times of the sources alone, and so misses an edited header.
        inputs, record = _native_inputs(given, folder), folder / "envforge-inputs.json"
        if not record.exists() or json.loads(record.read_bytes()) != inputs:
            for library in folder.rglob("*.so"):
                library.unlink()
            write_json(record, inputs)
        return original(*call.args, **call.kwargs)


def _native_inputs(given: Any, build_folder: Path) -> list[dict[str, str]]:
    """The workspace's native files in the sources' folders and on the include path."""
    workspace = Path(os.environ["WORKSPACE"])
    folders = [Path(source).resolve().parent for source in given["sources"]]
    folders += [Path(folder).resolve() for folder in given.get("extra_include_paths") or ()]
    inputs = []
    for number, folder in enumerate(dict.fromkeys(folders)):
        if workspace in (folder, *folder.parents):
            under = str(folder.relative_to(workspace))
            cache = build_folder / f"envforge-stamps-{number}-{folder.name}.json"
            files = snapshot(workspace, under, cache)
            inputs.append({name: digest for name, digest in files.items() if is_native(name)})
    return inputs


def _build_type(sources: list[str], cflags: list[str] | None, ldflags: list[str] | None) -> str | None:
    """None if the build stays as the project wrote it."""
    requested = requested_build_type()
    paths = [Path(source).resolve() for source in sources]
    if all(Path(sys.prefix) in path.parents for path in paths):  # an installed package's own code
        return None
    flags = " ".join([*(cflags or ()), *(ldflags or ())]).split()
    code_flags = [flag for flag in flags if re.match(r"-(O|g|s$|flto|Wl,.*(-s\b|-S\b|strip))", flag)]
    is_debug_already = sorted(code_flags) == ["-O0", "-g"] and all(path.suffix != ".cu" for path in paths)
    return None if requested == "debug" and is_debug_already else requested


@contextlib.contextmanager
def _building_in(folder: Path, build_type: str | None) -> Iterator[None]:
    """One process at a time. The kernel drops this lock when its holder dies, unlike the framework's own."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # the framework reports a missing folder; NFS locks no folder
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a forked child shares the descriptor
        stack.enter_context(showing_compiler_notes())
        if build_type:
            stack.enter_context(_environment(compiler_variables(build_type, os.environ)))
        yield


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    def assign(values: dict[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    changed = [name for name in {*variables, *os.environ} if variables.get(name) != os.environ.get(name)]
    before = {name: os.environ.get(name) for name in changed}
    assign({name: variables.get(name) for name in changed})
    try:
        yield
    finally:
        assign(before)


def _clear_stale_lock(folder: Path) -> None:
    """The ninja of a Python that was killed may still be at work, and is waited for."""
    while (folder / "lock").exists():
        report = subprocess.run(
            [_JIT_LOCKS, "--remove", folder], capture_output=True, errors="replace"
        ).stdout
        if f"{folder}/lock: removed" in report:
            print(f"envforge: removed {folder}/lock, which a killed build had left.", file=sys.stderr)
        elif f"{folder}/lock: held" in report:
            time.sleep(0.5)
        else:
            return
