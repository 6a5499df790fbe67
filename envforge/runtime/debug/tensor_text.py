"""A tensor in the program's memory: its text on one line, its rows and its statistics."""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass, replace
from typing import Any

import gdb

from .memory import read_bytes

_CODES = {
    "bool": "?", "uint8": "B", "int8": "b", "int16": "h", "int32": "i", "int64": "q",
    "uint16": "H", "uint32": "I", "uint64": "Q", "float16": "e", "bfloat16": "2s", "float32": "f",
    "float64": "d", "complex32": "2e", "complex64": "2f", "complex128": "2d",
}  # fmt: skip
_WHOLE_UP_TO = 100
_AT_EACH_END = 3
_AT_MOST = 216
_MOST_VALUES_MEASURED = 10**6
_MOST_BYTES_MEASURED = 2**26


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str
    device: str
    storage: range = range(0)
    """The addresses of its buffer."""
    start: int = 0
    """That of its first element."""
    kind: str = ""
    """What it is, if it is not a dense tensor."""
    is_conjugate: bool = False
    is_negative: bool = False

    def __str__(self) -> str:
        facts = [f"shape={list(self.shape)}", f"dtype={self.dtype}", f"device={self.device}"]
        if not self.kind and math.prod(self.shape) > 1 and not self._is_contiguous():
            facts.append(f"strides={list(self.strides)}")
        values = self.values()
        if values.startswith("<"):
            return f"Tensor({', '.join(facts)}, {values})"
        # The values come first, since an editor's side bar cuts the text short.
        return f"{values} Tensor({', '.join(facts)})"

    @property
    def has_values(self) -> bool:
        return not self.values().startswith("<")

    def row(self, index: int) -> Tensor:
        start = self.start + index * self.strides[0] * item_size(self.dtype)
        return replace(self, shape=self.shape[1:], strides=self.strides[1:], start=start)

    def statistics(self) -> dict[str, str]:
        """The minimum and the maximum leave the NaNs out."""
        count, size = math.prod(self.shape), item_size(self.dtype)
        if not count or not self.has_values:
            return {}
        axes = list(zip(self.shape, self.strides, strict=True))
        span = size * (1 + sum((length - 1) * stride for length, stride in axes))
        if count > _MOST_VALUES_MEASURED or span > _MOST_BYTES_MEASURED:
            return {"min, max, NaNs": "<only for up to 1,000,000 values, within 64 MB of memory>"}
        offsets = [0]
        for length, stride in axes:
            offsets = [offset + index * stride * size for offset in offsets for index in range(length)]
        content = read_bytes(self.start, span)
        values = [self._number(content[offset : offset + size]) for offset in offsets]
        numbers = [value for value in values if value == value]
        nans = {"NaNs": str(count - len(numbers))}
        if not numbers or "complex" in self.dtype:
            return nans
        return {"min": _number_text(min(numbers)), "max": _number_text(max(numbers)), **nans}

    def _is_contiguous(self) -> bool:
        pairs = zip(self.shape, self.strides, dense_strides(self.shape), strict=True)
        return all(size == 1 or stride == dense for size, stride, dense in pairs)

    def values(self) -> str:
        if self.kind:
            return f"<{self.kind}>"
        if 0 in self.shape:
            return "[]"
        if self.device not in ("cpu", "gpu_pinned"):
            return "<values are not in the CPU's memory>"
        if self.dtype not in _CODES:
            return "<values of this type are not shown>"
        try:
            return self._nested(0, self.start, [_AT_MOST])
        except (gdb.error, IndexError):
            return "<it has no storage for its values>"

    def _nested(self, axis: int, address: int, budget: list[int]) -> str:
        if axis == len(self.shape):
            budget[0] -= 1
            return self._element(address)
        size, step = self.shape[axis], self.strides[axis] * item_size(self.dtype)
        is_cut = math.prod(self.shape) > _WHOLE_UP_TO and size > 2 * _AT_EACH_END
        indices = [*range(_AT_EACH_END), None, *range(size - _AT_EACH_END, size)] if is_cut else range(size)
        items = []
        for index in indices:
            is_shown = index is not None and budget[0] > 0
            items.append(self._nested(axis + 1, address + (index or 0) * step, budget) if is_shown else "...")
            if not is_shown and budget[0] <= 0:
                break
        return f"[{', '.join(items)}]"

    def _element(self, address: int) -> str:
        if address + item_size(self.dtype) - 1 not in self.storage:
            raise IndexError
        return _number_text(self._number(read_bytes(address, item_size(self.dtype))))

    def _number(self, raw: bytes) -> Any:
        is_brain_float = self.dtype == "bfloat16"  # the upper half of a float32
        parts = (
            struct.unpack("f", b"\0\0" + raw) if is_brain_float else struct.unpack(_CODES[self.dtype], raw)
        )
        value = complex(*parts) if len(parts) == 2 else parts[0]
        value = value.conjugate() if self.is_conjugate else value
        return -value if self.is_negative else value


def _number_text(value: complex) -> str:
    return str(value) if isinstance(value, int) else f"{value:.6g}"


def item_size(dtype: str) -> int:
    return struct.calcsize(_CODES.get(dtype, "B"))


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
