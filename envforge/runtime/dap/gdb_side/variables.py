"""What the editor shows of a value, and what the value expands to."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import gdb

from ...debug.printers import Printer
from ...debug.python_objects import UNREADABLE, PythonObject
from ...debug.tensor_text import Tensor

Shown = gdb.Value | PythonObject | Tensor | str
Children = Iterable[tuple[str, Shown]]
_LONGEST_TEXT = 2000
_STRUCTS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
_REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)


@dataclass(frozen=True)
class Parts:
    named: Callable[[], Children] | None = None
    length: int = 0
    item: Callable[[int], Shown] = str


def text_of(value: Shown) -> str:
    if not isinstance(value, gdb.Value):
        return str(value)
    try:
        return _plain(value).format_string(max_depth=2, max_elements=20, max_characters=200)[:_LONGEST_TEXT]
    except UNREADABLE as error:
        return f"<{error}>"


def type_of(value: Shown) -> str:
    if isinstance(value, gdb.Value):
        return str(value.type)
    try:
        return value.type_name if isinstance(value, PythonObject) else ""
    except UNREADABLE:
        return ""


def parts_of(value: Shown) -> Parts | None:
    try:
        if isinstance(value, gdb.Value):
            return _native_parts(_plain(value))
        if isinstance(value, PythonObject):
            return _python_parts(value)
        return _tensor_parts(value) if isinstance(value, Tensor) else None
    except UNREADABLE:
        return None


def row_of(tensor: Tensor, index: int) -> Tensor | str:
    row = tensor.row(index)
    return row if row.shape else row.values()


def _plain(value: gdb.Value) -> gdb.Value:
    return value.referenced_value() if value.type.strip_typedefs().code in _REFERENCES else value


def _tensor_parts(tensor: Tensor) -> Parts:
    def facts() -> Children:
        yield "shape", str(list(tensor.shape))
        yield "strides", str(list(tensor.strides))
        yield "dtype", tensor.dtype
        yield "device", tensor.device
        yield from tensor.statistics().items()

    length = tensor.shape[0] if tensor.shape and tensor.has_values else 0
    return Parts(facts, length, lambda index: row_of(tensor, index))


def _python_parts(value: PythonObject) -> Parts | None:
    if tensor := value.tensor():
        return _tensor_parts(tensor)
    if value.kind in ("list", "tuple"):
        return Parts(None, value.length(), value.item) if value.length() else None
    if value.kind == "dict":
        return Parts(lambda: ((str(key), item) for key, item in value.entries())) if value.length() else None
    if not value.kind and value.attributes():
        return Parts(lambda: value.attributes().items())
    return None


def _native_parts(value: gdb.Value) -> Parts | None:
    printer: Any = gdb.default_visualizer(value)
    if isinstance(printer, Printer):
        content = printer.content()
        return parts_of(content) if isinstance(content, Tensor | PythonObject) else None
    if printer is not None:
        return Parts(lambda: _printers_children(printer)) if hasattr(printer, "children") else None
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return Parts(None, kind.range()[1] + 1, lambda index: value[index])
    if kind.code in _STRUCTS and kind.fields():
        return Parts(lambda: _fields(value))
    if kind.code == gdb.TYPE_CODE_PTR and not value.is_optimized_out and int(value):
        target = kind.target().strip_typedefs().code
        if target in _STRUCTS:
            return _native_parts(value.cast(value.dynamic_type).dereference())
        if target not in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC):
            return Parts(lambda: [("*", value.dereference())])
    return None


def _fields(value: gdb.Value) -> Iterator[tuple[str, Shown]]:
    for field in value.type.strip_typedefs().fields():
        if hasattr(field, "bitpos") and not field.artificial:  # not a static member, nor the vtable
            yield field.name or "<unnamed>", value[field]


def _printers_children(printer: Any) -> Iterator[tuple[str, Shown]]:
    children = ((name, one if isinstance(one, gdb.Value) else str(one)) for name, one in printer.children())
    if not (hasattr(printer, "display_hint") and printer.display_hint() == "map"):
        return children
    # Keys and values take turns.
    return ((f"[{text_of(key)}]", item) for (_, key), (_, item) in zip(children, children, strict=False))
