"""Tells gdb how to show tensors, their shapes and the standard containers."""

from __future__ import annotations

import importlib
import re
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import gdb

from .memory import address_of, layout_of, read, read_int64s
from .python_objects import PythonObject
from .tensors import NOT_CONSTRUCTED, paddle_dims, paddle_tensor, torch_tensor

_LONGEST_SHOWN = 64


class Printer:
    def __init__(self, value: gdb.Value, read_value: Callable[[gdb.Value], object]) -> None:
        self._value, self._read_value = value, read_value

    def content(self) -> object:
        """A tensor, a Python object or a text."""
        try:
            return self._read_value(self._value)
        except (gdb.error, OverflowError):
            # An editor shows every local, those below the current line too.
            return "<optimized out>" if self._value.is_optimized_out else NOT_CONSTRUCTED

    def to_string(self) -> str:
        return str(self.content())


def _word(value: gdb.Value, index: int = 0) -> int:
    """By position, since clang may leave a class's members out of the debug information."""
    if value.address is not None:
        return int(read("P", int(value.address) + 8 * index))
    words = gdb.lookup_type("unsigned long").array(value.type.sizeof // 8 - 1)  # gdb 14 has no `Value.bytes`
    return int(value.cast(words)[index])


def _int_array(value: gdb.Value) -> str:
    length = _word(value, 1)
    numbers = read_int64s(_word(value), min(length, _LONGEST_SHOWN))
    items = list(map(str, numbers))
    if length > _LONGEST_SHOWN:
        items.append(f"... ({length} in all)")
    return f"[{', '.join(items)}]"


_SHOWN: dict[str, tuple[str, Callable[[gdb.Value], object]]] = {
    r"at::Tensor(Base)?": ("torch", lambda value: torch_tensor(_word(value))),
    r"c10::ArrayRef<long( int)?>": ("torch", _int_array),
    r"paddle::(experimental::)?Tensor": ("paddle", lambda value: paddle_tensor(_word(value))),
    r"phi::DenseTensor": ("paddle", lambda value: paddle_tensor(address_of(value))),
    r"(phi|common)::DDim": ("paddle", lambda value: str(list(paddle_dims(address_of(value))))),
}


def _find(value: gdb.Value) -> Printer | None:
    if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        if value.is_optimized_out:
            return None
        value = value.referenced_value()
    name = value.type.strip_typedefs().unqualified().tag or ""
    if re.fullmatch(r"pybind11::(handle|object|function|dict|list|tuple|str|args|kwargs)", name):
        return Printer(value, lambda value: PythonObject(_word(value)))
    for pattern, (framework, show) in _SHOWN.items():
        if re.fullmatch(pattern, name) and layout_of(framework):
            return Printer(value, show)
    return None


def register() -> None:
    # The compiler's own printers, or else the base's.
    folders = [*Path("/opt/env/share").glob("gcc-*/python"), Path("/usr/share/gcc/python")]
    if folder := next((folder for folder in folders if (folder / "libstdcxx").is_dir()), None):
        sys.path.insert(0, str(folder))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SyntaxWarning)  # older ones predate gdb's Python
            importlib.import_module("libstdcxx.v6").register_libstdcxx_printers(None)
    gdb.pretty_printers.insert(0, _find)
