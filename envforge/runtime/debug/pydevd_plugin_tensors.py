"""Has debugpy expand a tensor as gdb does. It runs inside the program, on Python 3.8 or newer."""

from __future__ import annotations

import math
from typing import Any

from _pydevd_bundle.pydevd_extension_api import TypeResolveProvider

_PAGE = 100
_MOST_VALUES_MEASURED = 10**6


class _Text:
    """Shown without quotes, and with nothing to expand."""

    def __init__(self, value: object) -> None:
        self._text = str(value)

    def __repr__(self) -> str:
        return self._text


class _MoreRows:
    def __init__(self, tensor: Any, start: int) -> None:
        self.tensor, self.start = tensor, start

    def __repr__(self) -> str:
        return f"from [{self.start}] on"


class TensorResolver(TypeResolveProvider):  # type: ignore[misc]
    def can_provide(self, type_object: type, type_name: str) -> bool:
        names = {f"{one.__module__}.{one.__name__}" for one in type_object.__mro__}
        return type_object in (_Text, _MoreRows) or not names.isdisjoint({"torch.Tensor", "paddle.Tensor"})

    def get_dictionary(self, value: Any) -> dict[str, object]:
        if isinstance(value, _Text):
            return {}
        if isinstance(value, _MoreRows):
            return _rows(value.tensor, value.start)
        try:
            return {**_facts(value), **_statistics(value), **_gradient(value), **_rows(value, 0)}
        except Exception as error:  # a sparse or a meta tensor, for example
            return {"shape": _Text(list(value.shape)), "values": _Text(f"<{error}>")}

    def get_contents_debug_adapter_protocol(self, value: Any, fmt: object = None) -> list[Any]:
        """debugpy would sort what `get_dictionary` gives."""
        return [(name, item, None) for name, item in self.get_dictionary(value).items()]

    def resolve(self, value: Any, name: str) -> object:
        return self.get_dictionary(value).get(name)


def _is_torchs(tensor: Any) -> bool:
    return hasattr(tensor, "is_meta")


def _facts(tensor: Any) -> dict[str, object]:
    facts = {
        "shape": list(tensor.shape),
        "strides": list(tensor.stride() if _is_torchs(tensor) else tensor.get_strides()),
        "dtype": str(tensor.dtype).rpartition(".")[2],
        "device": tensor.device if _is_torchs(tensor) else tensor.place,
    }
    return {name: _Text(value) for name, value in facts.items()}


def _statistics(tensor: Any) -> dict[str, object]:
    if math.prod(tensor.shape) > _MOST_VALUES_MEASURED:
        return {"min, max, NaNs": _Text("<only for up to 1,000,000 values>")}
    values = tensor.detach().flatten().tolist()
    numbers = [value for value in values if value == value]
    nans = {"NaNs": len(values) - len(numbers)}
    if not numbers or isinstance(numbers[0], complex):
        return {**nans}
    return {"min": min(numbers), "max": max(numbers), **nans}


def _gradient(tensor: Any) -> dict[str, object]:
    """Both frameworks warn when they are asked for that of an intermediate result."""
    return {"grad": tensor.grad} if tensor.is_leaf and tensor.grad is not None else {}


def _rows(tensor: Any, start: int) -> dict[str, object]:
    length, rows = tensor.shape[0] if tensor.shape else 0, {}
    for index in range(start, min(start + _PAGE, length)):
        row = tensor.detach()[index]
        rows[f"[{index}]"] = row if row.shape else row.item()
    if start + _PAGE < length:
        rows["more"] = _MoreRows(tensor, start + _PAGE)
    return rows
