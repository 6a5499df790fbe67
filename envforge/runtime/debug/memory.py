"""Reading the debugged program. Nothing in it is ever called, so nothing can crash or hang it."""

from __future__ import annotations

import functools
import re
import struct
from pathlib import Path
from typing import Any

import gdb


def read_bytes(address: int, count: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, count)) if count else b""


def read(code: str, address: int) -> Any:
    """One value, by its code in `struct`."""
    return struct.unpack(code, read_bytes(address, struct.calcsize(code)))[0]


def read_int64s(address: int, count: int) -> tuple[int, ...]:
    return struct.unpack(f"{count}q", read_bytes(address, 8 * count))


def read_text(address: int) -> str:
    """A C string."""
    return gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string("utf-8", errors="replace")


def address_of(value: gdb.Value) -> int:
    if value.address is None:
        raise gdb.error("the value is not in memory")
    return int(value.address)


def class_at(address: int) -> str | None:
    """The class of the object there; None if it is no object. It needs none of the library's symbols."""
    try:
        return type_name(read("P", read("P", address) - 8))
    except (gdb.error, OverflowError, ValueError):
        return None


def type_name(type_info: int) -> str:
    """The name in a std::type_info."""
    mangled = read_text(read("P", type_info + 8)).removeprefix("*")
    if not re.fullmatch(r"\w+", mangled, re.ASCII):
        raise gdb.error("there is no type there")
    return _demangled(mangled)


@functools.cache
def _demangled(mangled: str) -> str:
    named = gdb.execute(f"demangle -l c++ _ZTS{mangled}", to_string=True)
    return named.strip().removeprefix("typeinfo name for ")


@functools.cache
def layout_of(framework: str) -> dict[str, int]:
    """As the image's build measured it; empty if that failed."""
    path = Path(__file__).with_name(f"{framework}_layout.txt")
    lines = path.read_text().splitlines() if path.exists() else []
    return {name: int(number) for name, number in map(str.split, lines)}
