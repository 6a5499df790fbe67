"""The first statement of each function in the user's sources, where Step Into may land."""

from __future__ import annotations

import contextlib
import functools

import gdb

from ...debug.libraries import call_frames
from ...debug.ownership import is_users_library, is_users_source


def entry_points() -> list[int]:
    return [address for objfile in gdb.objfiles() for address in _in_library(objfile)]


@functools.cache
def _in_library(objfile: gdb.Objfile) -> list[int]:
    library = objfile.username or ""
    if objfile.owner or not is_users_library(library):
        return []
    with contextlib.suppress(ValueError):
        return list(filter(None, map(_first_statement, call_frames(library).functions())))
    return []


def _first_statement(start: int) -> int | None:
    opening = gdb.find_pc_line(start)
    if not opening.symtab or not opening.last or not is_users_source(opening.symtab.fullname()):
        return None
    block = gdb.block_for_pc(start)
    # The compiler writes some functions by itself, such as a destructor.
    if not block or not block.function or getattr(block.function, "is_artificial", False):
        return None
    address = after_prologue = opening.last + 1
    while address < block.end and (place := gdb.find_pc_line(address)).last:
        if place.line != opening.line and place.symtab and place.symtab.filename == opening.symtab.filename:
            return address
        address = place.last + 1
    return after_prologue if after_prologue < block.end else start
