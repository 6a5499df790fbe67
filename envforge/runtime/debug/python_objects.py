"""Python's objects, read from memory with the interpreter's own debug information. For Python 3.8 on."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import gdb

from .memory import address_of, class_at, layout_of, read, read_bytes, read_text
from .tensor_text import Tensor
from .tensors import paddle_tensor, torch_tensor

_HEAD = 16  # the size of a PyObject
_ITEMS_SHOWN = 8
_CHARACTERS_SHOWN = 200
_INLINE_VALUES, _MANAGED_DICT = 1 << 2, 1 << 4
_KINDS = {
    **{name: name for name in ("NoneType", "bool", "int", "float", "str", "bytes", "list", "tuple", "dict")},
    **{name: name for name in ("cell", "type", "function")},
    "torch._C.TensorBase": "torch",
    "torch._C._TensorBase": "torch",
    "Tensor": "paddle",
}
# A module of torch or Paddle keeps some of its attributes in these dicts.
_MODULE_PARTS = ("_parameters", "_buffers", "_modules", "_sub_layers")
UNREADABLE = (gdb.error, OverflowError, ValueError)


@functools.cache
def _pointer_to(name: str) -> gdb.Type:
    return gdb.lookup_type(name).pointer()


def forget_types() -> None:
    _pointer_to.cache_clear()


def cast(name: str, address: int) -> gdb.Value:
    return gdb.Value(address).cast(_pointer_to(name))


def has(value: gdb.Value, name: str) -> bool:
    try:
        value[name]
    except gdb.error:
        return False
    return True


def member(value: gdb.Value, newer: str, older: str) -> gdb.Value:
    return value[newer if has(value, newer) else older]


def text_at(address: int, limit: int = 10_000) -> str:
    head = cast("PyASCIIObject", address)
    state = head["state"]
    kind = int(state["kind"])
    if state["compact"]:
        layout = "PyASCIIObject" if state["ascii"] else "PyCompactUnicodeObject"
        start = address + _pointer_to(layout).target().sizeof
    else:
        start = int(cast("PyUnicodeObject", address)["data"]["any"])
    raw = read_bytes(start, min(int(head["length"]), limit) * kind)
    return raw.decode({1: "latin-1", 2: "utf-16-le"}.get(kind, "utf-32-le"), errors="replace")


def bytes_at(address: int, limit: int = 10**7) -> bytes:
    value = cast("PyBytesObject", address)
    return read_bytes(address_of(value["ob_sval"]), min(int(value["ob_base"]["ob_size"]), limit))


@dataclass(frozen=True)
class PythonObject:
    address: int

    def __str__(self) -> str:
        try:
            return self._text(depth=0) if self.address else "<null>"
        except UNREADABLE:
            return f"<unreadable object at {self.address:#x}>"

    @property
    def _type(self) -> gdb.Value:
        return cast("PyTypeObject", read("P", self.address + 8))

    @property
    def type_name(self) -> str:
        return read_text(int(self._type["tp_name"]))

    @functools.cached_property
    def kind(self) -> str:
        """The built-in type that it derives from; `torch` or `paddle` for a tensor; or else empty."""
        found, one = "", self._type
        for _ in range(100):
            if not one:
                break
            kind = _KINDS.get(read_text(int(one["tp_name"])), "")
            # torch's Python class is called Tensor, like Paddle's C class.
            found = kind if kind and found in ("", "paddle") else found
            one = one["tp_base"]
        return found

    def tensor(self) -> Tensor | None:
        if self.kind not in ("torch", "paddle") or not layout_of(self.kind):
            return None
        # Some releases of torch put a flag before the pointer.
        for impl in (read("P", self.address + _HEAD), read("P", self.address + _HEAD + 8)):
            if "Tensor" in (class_at(impl) or ""):
                tensor = torch_tensor(impl) if self.kind == "torch" else paddle_tensor(impl)
                return tensor if isinstance(tensor, Tensor) else None
        return None

    def without_cell(self) -> PythonObject:
        """A variable that a nested function uses is kept in a cell."""
        return PythonObject(read("P", self.address + _HEAD)) if self.kind == "cell" else self

    def length(self) -> int:
        """Of a list, a tuple or a dict."""
        return int(read("q", self.address + _HEAD))

    def item(self, index: int) -> PythonObject:
        """Of a list or a tuple."""
        items = cast("PyListObject" if self.kind == "list" else "PyTupleObject", self.address)["ob_item"]
        start = int(items) if self.kind == "list" else address_of(items)
        return PythonObject(read("P", start + 8 * index))

    def entries(self) -> Iterator[tuple[PythonObject, PythonObject]]:
        """Of a dict."""
        table = cast("PyDictObject", self.address)
        values = table["ma_values"]
        start = address_of(values["values"]) if values and has(values, "values") else int(values)
        return _entries(table["ma_keys"], start)

    def names(self) -> dict[str, PythonObject]:
        """Of a dict whose keys are names."""
        return _by_name(self.entries())

    def attributes(self) -> dict[str, PythonObject]:
        """Those that the object stores. A property would have to be called."""
        stored = self._stored_attributes()
        for part in _MODULE_PARTS:
            if part in stored and stored[part].kind == "dict":
                stored |= stored[part].names()
        return stored

    def _stored_attributes(self) -> dict[str, PythonObject]:
        kind = self._type
        flags, offset = int(kind["tp_flags"]), int(kind["tp_dictoffset"])
        values = 0
        if offset > 0:
            table = read("P", self.address + offset)
        elif flags & _MANAGED_DICT:
            table = read("P", self.address - 24)
            if flags & _INLINE_VALUES:  # from 3.13 on
                values = self.address + int(kind["tp_basicsize"])
            elif table & 1:  # 3.12
                table, values = 0, table + 1
            elif not has(kind, "tp_watched"):  # 3.11
                values = read("P", self.address - 32)
        else:
            return {}
        if table:
            return PythonObject(table).names()
        if not values:
            return {}
        keys = cast("PyHeapTypeObject", int(kind))["ht_cached_keys"]
        return _by_name(_entries(keys, address_of(cast("PyDictValues", values)["values"])))

    def _text(self, depth: int) -> str:
        kind = self.kind
        if tensor := self.tensor():
            return str(tensor)
        if kind in ("list", "tuple", "dict"):
            return self._container_text(depth)
        if kind == "NoneType":
            return "None"
        if kind in ("bool", "int"):
            return self._integer_text()
        if kind == "float":
            return repr(read("d", self.address + _HEAD))
        if kind in ("str", "bytes"):
            content = (text_at if kind == "str" else bytes_at)(self.address, _CHARACTERS_SHOWN + 1)
            return repr(content[:_CHARACTERS_SHOWN]) + ("..." if content[_CHARACTERS_SHOWN:] else "")
        if kind == "type":
            return f"<class {read_text(int(cast('PyTypeObject', self.address)['tp_name']))}>"
        if kind == "function":
            return f"<function {text_at(int(cast('PyFunctionObject', self.address)['func_qualname']))}>"
        return f"<{self.type_name} at {self.address:#x}>"

    def _container_text(self, depth: int) -> str:
        shown = 0 if depth > 1 else min(self.length(), _ITEMS_SHOWN)
        if self.kind == "dict":
            entries = itertools.islice(self.entries(), shown)
            items = [f"{key._text(depth + 1)}: {value._text(depth + 1)}" for key, value in entries]
        else:
            items = [self.item(index)._text(depth + 1) for index in range(shown)]
        if self.length() > shown:
            items.append("...")
        brackets = {"list": "[]", "tuple": "()", "dict": "{}"}[self.kind]
        comma = "," if self.kind == "tuple" and self.length() == 1 else ""
        return f"{brackets[0]}{', '.join(items)}{comma}{brackets[1]}"

    def _integer_text(self) -> str:
        number = cast("PyLongObject", self.address)
        if has(number, "long_value"):  # from 3.12 on
            number = number["long_value"]
            count, is_negative = int(number["lv_tag"]) >> 3, int(number["lv_tag"]) & 3 == 2
        else:
            count, is_negative = abs(self.length()), self.length() < 0
        if count > 100:
            return f"<int of about {30 * count} bits>"
        digits = address_of(number["ob_digit"])
        value = sum(read("I", digits + 4 * place) << 30 * place for place in range(count))
        return str(bool(value)) if self.kind == "bool" else str(-value if is_negative else value)


def _entries(keys: gdb.Value, values: int) -> Iterator[tuple[PythonObject, PythonObject]]:
    """`values` is the address of their array, for a dict that shares its keys with others."""
    if has(keys, "dk_log2_index_bytes"):  # from 3.11 on
        index_bytes, has_hashes = 1 << int(keys["dk_log2_index_bytes"]), not keys["dk_kind"]
    else:
        size = int(keys["dk_size"])
        index_bytes, has_hashes = size * (1 + (size > 0xFF) + 2 * (size > 0xFFFF)), True
    start = address_of(keys["dk_indices"]) + index_bytes + 8 * has_hashes
    for index in range(int(keys["dk_nentries"])):
        entry = start + index * (16 + 8 * has_hashes)
        key, value = read("P", entry), read("P", values + 8 * index if values else entry + 8)
        if key and value:
            yield PythonObject(key), PythonObject(value)


def _by_name(entries: Iterator[tuple[PythonObject, PythonObject]]) -> dict[str, PythonObject]:
    return {text_at(key.address): value for key, value in entries if key.kind == "str"}
