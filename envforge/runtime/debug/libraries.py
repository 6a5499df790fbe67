"""Has gdb read the framework's symbols only when they are needed, since that takes seconds and 600 MB.

gdb cannot unwind the stack through a library that it has not read, so an unwinder of ours does that.
"""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gdb
import gdb.unwinder

from .call_frames import CallFrames, Place
from .memory import read, read_bytes
from .ownership import is_frameworks_library, is_source_build, is_users_source

# By their numbers in DWARF: the stack pointer, and the registers that a function keeps for its caller.
_X86 = (7, {3: "rbx", 6: "rbp", 7: "rsp", **{number: f"r{number}" for number in range(12, 16)}})
_ARM = (31, {**{number: f"x{number}" for number in range(19, 31)}, 31: "sp"})
# Where the loader tells a debugger that its list of libraries has changed. Not every loader has the probes.
_LOADER_FUNCTION, _LOADER_PROBES = "_dl_debug_state", ("init_complete", "reloc_complete")


@functools.cache
def _table_addresses() -> dict[str, int]:
    sections = gdb.execute("info files", to_string=True)
    found = re.findall(r"^\s*(0x\w+) - \w+ is \.eh_frame_hdr(?: in (.*))?$", sections, re.MULTILINE)
    return {
        file or gdb.selected_inferior().progspace.filename or "": int(address, 16) for address, file in found
    }


@functools.cache
def call_frames(library: str) -> CallFrames:
    """Raises ValueError if it has none."""
    if library not in _table_addresses():
        _table_addresses.cache_clear()
    if library not in _table_addresses():
        raise ValueError(f"{library} has no .eh_frame_hdr")
    return CallFrames(read_bytes, _table_addresses()[library])


def loaded_libraries() -> dict[str, bool]:
    """With whether gdb has read the symbols of each."""
    listed: Any = gdb.execute_mi("-file-list-shared-libraries")["shared-libraries"]
    return {library["id"]: str(library["symbols-loaded"]) == "1" for library in listed}


def read_symbols(libraries: Iterable[str]) -> None:
    # gdb takes a basic regular expression, in which a dot may stand for any special character.
    if patterns := [re.sub(r"[^\w/-]", ".*", library, flags=re.ASCII) + "$" for library in libraries]:
        gdb.execute("sharedlibrary " + r"\|".join(patterns), to_string=True)


def read_symbols_of_stack(depth: int = 30) -> None:
    """So that the frames of a crash inside the framework have names."""
    libraries = set()
    with contextlib.suppress(gdb.error):  # a damaged stack
        frame: gdb.Frame | None = gdb.newest_frame()
        while frame and frame.level() < depth and not (frame.name() or "").startswith("_PyEval_"):
            symtab = frame.find_sal().symtab
            if symtab and is_users_source(symtab.fullname()):
                break
            libraries.add(gdb.solib_name(frame.pc()))
            frame = frame.older()
    read_symbols(name for name, is_read in loaded_libraries().items() if name in libraries and not is_read)


class _Unwinder(gdb.unwinder.Unwinder):
    def __call__(self, pending_frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        pc = int(pending_frame.read_register("pc"))
        library = gdb.solib_name(pc)
        if library is None or gdb.selected_inferior().progspace.objfile_for_address(pc):
            return None
        try:
            # A return address may already be past the end of its function.
            return self._unwind(pending_frame, library, pc - bool(pending_frame.level()))
        except (ValueError, KeyError, OverflowError, gdb.error):
            return None

    def _unwind(self, pending: gdb.PendingFrame, library: str, pc: int) -> gdb.UnwindInfo:
        stack_pointer, names = _ARM if "aarch64" in pending.architecture().name() else _X86
        rules, registers = call_frames(library).rules_at(pc), {}
        for number, name in names.items():
            if not (value := pending.read_register(name)).is_optimized_out:
                registers[number] = int(value) % 2**64

        def address(place: Place) -> int:
            found = place.offset + (frame_address if place.register is None else registers[place.register])
            return int(read("P", found)) if place.is_indirect else found

        frame_address = address(rules.frame_address)
        registers |= {number: read("P", address(place)) for number, place in rules.saved.items()}
        registers[stack_pointer] = frame_address
        callers = {name: registers[number] for number, name in names.items() if number in registers}
        callers["pc"] = registers[rules.return_register] % 2**48  # Arm signs it in the upper bits
        info = pending.create_unwind_info(gdb.unwinder.FrameId(frame_address, rules.function))
        for name, content in callers.items():
            info.add_saved_register(name, gdb.Value(content))
        return info


class _LoaderHook(gdb.Breakpoint):
    def __init__(self, location: str, reader: SymbolReader) -> None:
        super().__init__(location, internal=True)
        self._reader = reader

    def stop(self) -> bool:
        self._reader.read_wanted()
        return False


class SymbolReader:
    """Create it before the program starts. To attach, turn auto-solib-add off, and call `read_wanted`."""

    def __init__(self) -> None:
        # Whoever builds the framework from source wants to see inside it.
        self._reads_all = is_source_build()
        self._hooks: list[_LoaderHook] = []
        gdb.unwinder.register_unwinder(None, _Unwinder("envforge"), replace=True)
        gdb.events.new_objfile.connect(self._on_read)
        gdb.events.free_objfile.connect(self._on_unload)
        gdb.events.breakpoint_created.connect(self._on_breakpoint)

    def read_wanted(self) -> None:
        unread = (name for name, is_read in loaded_libraries().items() if not is_read)
        read_symbols(name for name in unread if self._reads_all or not _can_wait(name))

    def _on_read(self, event: Any) -> None:
        """gdb reads the loader by itself. The hooks in the loader then choose among the other libraries."""
        if _is_loader(event.new_objfile):
            gdb.execute("set auto-solib-add off")
            if not self._hooks:
                probes = gdb.execute("info probes stap rtld", to_string=True)
                places = [f"-probe-stap rtld:{name}" for name in _LOADER_PROBES if name in probes]
                self._hooks = [_LoaderHook(place, self) for place in (_LOADER_FUNCTION, *places)]

    def _on_unload(self, event: Any) -> None:
        if _is_loader(event.objfile):  # the program starts again, or calls exec
            gdb.execute("set auto-solib-add on")
            call_frames.cache_clear()
            _table_addresses.cache_clear()

    def _on_breakpoint(self, added: gdb.Breakpoint) -> None:
        if added.visible and added.pending and not _is_in_users_file(added.location or ""):
            self._reads_all = True


def _can_wait(library: str) -> bool:
    return "/lib-dynload/" in library or is_frameworks_library(library)


def _is_loader(objfile: gdb.Objfile) -> bool:
    return bool(re.search(r"/ld-(linux[^/]*|[\d.]+\.so)$", objfile.filename or ""))


def _is_in_users_file(location: str) -> bool:
    place = re.fullmatch(r"(?:-source )?'?(.+?)'?(?::| -line )\d+", location)
    if not place:
        return False
    if Path(place[1]).is_absolute():
        return is_users_source(place[1])
    return any(Path(place[1]).name in files for _, _, files in os.walk(os.environ["WORKSPACE"]))
