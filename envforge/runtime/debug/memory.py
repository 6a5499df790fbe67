"""Reading the debugged program. Nothing in it is ever called, so nothing can crash or hang it."""

from __future__ import annotations

import functools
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


def address_of(value: gdb.Value) -> int:
    if value.address is None:
        raise gdb.error("the value is not in memory")
    return int(value.address)


def class_at(address: int) -> str | None:
    """The class of the object there, going by its vtable; None if it is no object."""
    try:
        symbol = gdb.execute(f"info symbol {read('P', address)}", to_string=True)
    except (gdb.error, OverflowError):
        return None
    return symbol.split()[2] if symbol.startswith("vtable for ") else None


@functools.cache
def layout_of(framework: str) -> dict[str, int]:
    """As the image's build measured it; empty if that failed."""
    path = Path(__file__).with_name(f"{framework}_layout.txt")
    lines = path.read_text().splitlines() if path.exists() else []
    return {name: int(number) for name, number in map(str.split, lines)}
