"""A library's .eh_frame, which says where each function keeps its caller's registers.

gdb reads this table only together with all of a library's symbols, which takes seconds for a framework.
The format is in the Linux Standard Base, and in section 6.4 of the DWARF standard.
"""

from __future__ import annotations

import bisect
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

# Version 1, then a table of pairs of 32-bit offsets. Every linker writes this form.
_HEADER = b"\x01\x1b\x03\x3b"
_POINTER_SIZES = {0: 8, 3: 4, 4: 8, 11: 4, 12: 8}
_BASE_REGISTER, _DEREFERENCE = 0x70, b"\x06"


class Place(NamedTuple):
    """An address: a register's value plus an offset. With no register, it counts from the frame's address."""

    register: int | None
    offset: int
    is_indirect: bool = False


@dataclass
class Rules:
    function: int
    return_register: int
    frame_address: Place = field(default_factory=lambda: Place(0, 0))
    saved: dict[int, Place] = field(default_factory=dict)


class _Bytes:
    def __init__(self, content: bytes) -> None:
        self._content, self._position = content, 0

    def __bool__(self) -> bool:
        return self._position < len(self._content)

    def take(self, count: int) -> bytes:
        self._position += count
        return self._content[self._position - count : self._position]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def text(self) -> bytes:
        return self.take(self._content.index(0, self._position) + 1 - self._position)[:-1]

    def leb128(self, *, signed: bool = False) -> int:
        value, shift, byte = 0, 0, 0x80
        while byte & 0x80:
            byte = self.number(1)
            value |= (byte & 0x7F) << shift
            shift += 7
        return value - (1 << shift) if signed and byte & 0x40 else value

    def expression(self) -> Place:
        """Only the form that compilers write for a function that aligns its stack."""
        code = _Bytes(self.take(self.leb128()))
        register, offset, rest = code.number(1) - _BASE_REGISTER, code.leb128(signed=True), code.take(100)
        if register not in range(32) or rest not in (b"", _DEREFERENCE):
            raise ValueError("this expression is not supported")
        return Place(register, offset, is_indirect=bool(rest))


class CallFrames:
    """Its methods raise ValueError for what they cannot read."""

    def __init__(self, read: Callable[[int, int], bytes], header: int) -> None:
        """`header` is the address of .eh_frame_hdr."""
        form, _, count = struct.unpack("<4siI", read(header, 12))
        if form != _HEADER:
            raise ValueError("this .eh_frame_hdr has no table")
        self._read, self._header = read, header
        self._table = memoryview(read(header + 12, 8 * count)).cast("i")

    def functions(self) -> list[int]:
        return [self._header + offset for offset in self._table[::2]]

    def rules_at(self, pc: int) -> Rules:
        index = bisect.bisect_right(self._table[::2], pc - self._header) - 1
        if index < 0:
            raise ValueError("no function is there")
        function, address = (self._header + offset for offset in self._table[2 * index : 2 * index + 2])
        entry = self._record(address)
        common = self._record(address + 4 - entry.number(4))
        common.take(5)  # its id and version
        augmentation = common.text()
        code_unit, data_unit = common.leb128(), common.leb128(signed=True)
        rules = Rules(function, return_register=common.number(1))
        size = _address_size(augmentation, _Bytes(common.take(common.leb128())))
        entry.take(size)
        if pc >= function + entry.number(size):
            raise ValueError("no function is there")
        entry.take(entry.leb128())
        _follow(common, rules, data_unit, steps=0)
        _follow(entry, rules, data_unit, steps=(pc - function) // code_unit)
        return rules

    def _record(self, address: int) -> _Bytes:
        return _Bytes(self._read(address + 4, int.from_bytes(self._read(address, 4), "little")))


def _address_size(augmentation: bytes, data: _Bytes) -> int:
    if augmentation.startswith(b"z"):
        for letter in augmentation[1:].decode():
            size = _POINTER_SIZES.get(data.number(1) & 0xF, 0)
            if letter == "R" and size:
                return size
            if letter == "P":
                data.take(size)
    raise ValueError("this entry's addresses are in an unknown form")


def _follow(code: _Bytes, rules: Rules, unit: int, steps: int) -> None:
    """Applies the instructions for the function's first `steps` units of code."""
    initial, remembered = dict(rules.saved), []
    while code and steps >= 0:
        byte = code.number(1)
        operation, operand = (byte & 0xC0, byte & 0x3F) if byte & 0xC0 else (byte, None)
        match operation:
            case 0x40:  # advance_loc
                steps -= byte & 0x3F
            case 0x02 | 0x03 | 0x04:  # advance_loc1, 2 and 4
                steps -= code.number(1 << (operation - 2))
            case 0x80 | 0x05 | 0x11:  # offset, offset_extended and offset_extended_sf
                register = code.leb128() if operand is None else operand
                rules.saved[register] = Place(None, unit * code.leb128(signed=operation == 0x11))
            case 0xC0 | 0x06:  # restore and restore_extended
                register = code.leb128() if operand is None else operand
                rules.saved.pop(register, None)
                if register in initial:
                    rules.saved[register] = initial[register]
            case 0x08:  # same_value
                rules.saved.pop(code.leb128(), None)
            case 0x0A:  # remember_state
                remembered.append((rules.frame_address, dict(rules.saved)))
            case 0x0B if remembered:  # restore_state
                rules.frame_address, rules.saved = remembered.pop()
            case 0x0C:  # def_cfa
                rules.frame_address = Place(code.leb128(), code.leb128())
            case 0x0D:  # def_cfa_register
                rules.frame_address = Place(code.leb128(), rules.frame_address.offset)
            case 0x0E:  # def_cfa_offset
                rules.frame_address = Place(rules.frame_address.register, code.leb128())
            case 0x0F:  # def_cfa_expression
                rules.frame_address = code.expression()
            case 0x10:  # expression
                register = code.leb128()
                rules.saved[register] = code.expression()
            case 0x2E:  # GNU_args_size
                code.leb128()
            case 0x00 | 0x2D:  # nop, and Arm's mark for a signed return address
                pass
            case _:
                raise ValueError(f"the instruction {byte:#x} is not supported")
