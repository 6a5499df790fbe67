"""Hidden breakpoints on the first statement of each of the user's functions, where Step Into may land."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable

import gdb

from ...debug.libraries import call_frames
from ...debug.ownership import is_users_library, is_users_source

_SET_AT_A_TIME = 50


class _Entry(gdb.Breakpoint):
    def __init__(self, address: int, on_hit: Callable[[int], bool]) -> None:
        super().__init__(f"*{address}", internal=True)
        self._address, self._on_hit = address, on_hit

    def stop(self) -> bool:
        return self._on_hit(self._address)


class EntryPoints:
    """gdb takes a second to set 2,000. So they are set early, and stay until they are in the way."""

    def __init__(self, should_stop: Callable[[], bool]) -> None:
        self.are_wanted = False
        self._should_stop = should_stop
        self._entries: dict[int, _Entry] = {}
        # gdb sets every breakpoint again whenever it reads a library.
        gdb.events.new_objfile.connect(lambda _: gdb.post_event(lambda: self._remove(list(self._entries))))

    def set_all(self) -> None:
        self.are_wanted = True
        self._set(self._missing())

    def set_in_background(self) -> None:
        if missing := self._missing():
            self._set(missing[:_SET_AT_A_TIME])
            gdb.post_event(self.set_in_background)

    def _missing(self) -> list[int]:
        addresses = (address for objfile in gdb.objfiles() for address in _in_library(objfile))
        return [address for address in addresses if address not in self._entries]

    def _set(self, addresses: list[int]) -> None:
        self._entries |= {address: _Entry(address, self._on_hit) for address in set(addresses)}

    def _on_hit(self, address: int) -> bool:
        if not self.are_wanted:
            gdb.post_event(lambda: self._remove([address]))
        return self.are_wanted and self._should_stop()

    def _remove(self, addresses: list[int]) -> None:
        for address in addresses:
            if not self.are_wanted and address in self._entries:
                self._entries.pop(address).delete()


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
