"""Why gdb let a program run past a breakpoint, from what its processes loaded."""

from __future__ import annotations

import mmap
import os
import re
from pathlib import Path

from ..probe import Failed, output_of
from .session import Run, Stop

LOADER_LOG = "loaded"
_NOT_THE_USERS = re.compile(
    r"/(usr|lib|lib64|opt/envforge)/|.*/site-packages/(torch|paddle|nvidia|numpy)[/.]"
)
_IN_A_CHILD = "gdb does not follow child processes. Use `launcher`, or an entry with `attach: true`"


def why_no_stop(
    stop: Stop, program: str, process: int, run: Run, *, is_pending: bool, has_forked: bool
) -> str:
    if stop.is_python or not stop.line:
        stripped = (
            f"gdb found no main() in {program}: it is stripped; build it with -O0 -g, and do not strip it"
        )
        return run.failure_before(stop) if stop.is_python or ".symtab" in _sections(program) else stripped
    source, loaded = Path(stop.file).name, _loaded(run.folder)
    own = {program, *loaded.pop(process, ())}
    never, is_loaded = f"the program never stopped at {stop}", any(_names(file, source) for file in own)
    has_no_code = is_loaded and is_pending
    if reason := _lacks_symbols(own, source):
        return f"{never}: {reason}"
    if run.ending and not has_no_code:
        return run.failure_before(stop)
    if any(_names(file, source) for files in loaded.values() for file in files):
        return f"{never}: its library is loaded in a child process, and {_IN_A_CHILD}"
    if not is_loaded:
        return f"{never}: nothing that it loaded was built from {source}, unless that was stripped"
    if flag := next(filter(None, (_optimisation_in(file, source) for file in sorted(own))), ""):
        return f"{never}: it was built with {flag}, so the line may be optimised out; build it with -O0"
    if has_no_code:
        return f"{never}: there is no code at that line"
    forked = f". It may have run in a child process, as {_IN_A_CHILD}" if has_forked else ""
    return f"{never}: this process did not run that line{forked}"


def require_unoptimised(stop: Stop, place: str, source_info: str) -> None:
    """For a breakpoint that has moved. `source_info` is what gdb's `info source` prints."""
    if flag := _optimisation("".join(re.findall(r"Producer is .*", source_info))):
        raise Failed(f"{stop} was optimised out by {flag}, so gdb stopped at {place}; build it with -O0")


def _optimisation(producer: str) -> str:
    """The flag that a source file was optimised by, where its compiler recorded one."""
    flags = re.findall(r" (-O\w*)", producer)
    return flags[-1] if flags and flags[-1] != "-O0" else ""


def _optimisation_in(file: str, source: str) -> str:
    if not _names(file, source):
        return ""
    units = output_of("readelf", "--debug-dump=info", "--dwarf-depth=1", "--wide", file).split(
        "Compilation Unit @"
    )
    return next((_optimisation(unit) for unit in units if re.search(rf"[ /]{re.escape(source)}\n", unit)), "")


def _lacks_symbols(files: set[str], source: str) -> str:
    built_from_it = [file for file in sorted(files) if _names(file, source)]
    if any(".debug_line" in _sections(file) for file in built_from_it):
        return ""
    homes = tuple(f"{os.environ[name]}/" for name in ("WORKSPACE", "BUILD_DIR"))
    for file in built_from_it or sorted(file for file in files if file.startswith(homes)):
        if ".symtab" not in _sections(file):
            return f"{Path(file).name} is stripped; build it with -O0 -g, and without -s or strip"
        if built_from_it:
            return f"{Path(file).name} has no symbols; add -O0 -g to its compiler's flags"
    return ""


def _loaded(folder: Path) -> dict[int, set[str]]:
    """Each process's libraries, as the loader logged them."""
    loaded: dict[int, set[str]] = {}
    for log in folder.glob(f"{LOADER_LOG}.*"):
        for pid, file in re.findall(r"(\d+):\s+calling init: (/.*)", log.read_text(errors="replace")):
            loaded.setdefault(int(pid), set()).add(os.path.normpath(file))
    return loaded


def _names(file: str, source: str) -> bool:
    """A file's symbols, its debug information and its assertions all hold the names of its sources."""
    if _NOT_THE_USERS.match(file) or not Path(file).is_file():
        return False
    with Path(file).open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as content:
        return any(content.find(before + os.fsencode(source) + b"\0") >= 0 for before in (b"\0", b"/"))


def _sections(file: str) -> str:
    return output_of("readelf", "--section-headers", "--wide", file)
