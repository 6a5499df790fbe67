"""Why gdb let a program run past a breakpoint, from what its processes loaded."""

from __future__ import annotations

import mmap
import os
import re
from pathlib import Path

from ..probe import output_of
from .gdb_client import Gdb
from .session import Run, Stop

LOADER_LOG = "loaded"
_NOT_THE_USERS = re.compile(
    r"/(usr|lib|lib64|opt/envforge)/|.*/site-packages/(torch|paddle|nvidia|numpy)[/.]"
)
_IN_A_CHILD = "gdb does not follow child processes. Use `launcher`, or an entry with `attach: true`"


def why_no_stop(gdb: Gdb, number: str, stop: Stop, program: str, run: Run) -> str:
    if stop.is_python or not stop.line:
        stripped = (
            f"gdb found no main() in {program}: it is stripped; build it with -O0 -g, and do not strip it"
        )
        return run.failure_before(stop) if stop.is_python or ".symtab" in _sections(program) else stripped
    source, loaded = Path(stop.file).name, _loaded(run.folder)
    own = {program, *loaded.pop(gdb.pid or 0, ())}
    never, is_loaded = f"the program never stopped at {stop}", any(_names(file, source) for file in own)
    has_no_code = is_loaded and "PENDING" in str(gdb.send(f"-break-info {number}"))
    if reason := _lacks_symbols(own, source):
        return f"{never}: {reason}"
    if run.ending and not has_no_code:
        return run.failure_before(stop)
    if any(_names(file, source) for files in loaded.values() for file in files):
        return f"{never}: its library is loaded in a child process, and {_IN_A_CHILD}"
    if not is_loaded:
        return f"{never}: nothing that it loaded was built from {source}, unless that was stripped"
    gdb.printed(f"list '{source}':1,1")
    if flag := optimisation(gdb):
        return f"{never}: it was built with {flag}, so the line may be optimised out; build it with -O0"
    if has_no_code:
        return f"{never}: there is no code at that line"
    forked = f". It may have run in a child process, as {_IN_A_CHILD}" if "after fork" in gdb.console else ""
    return f"{never}: this process did not run that line{forked}"


def optimisation(gdb: Gdb) -> str:
    """The flag that the current source file was optimised by, where its compiler recorded one."""
    flags = re.findall(r" (-O\w*)", "".join(re.findall(r"Producer is .*", gdb.printed("info source"))))
    return flags[-1] if flags and flags[-1] != "-O0" else ""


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
