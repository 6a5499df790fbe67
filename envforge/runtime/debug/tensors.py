"""Each framework's tensor, read from the address of its implementation, or else a text that says why not."""

from __future__ import annotations

from dataclasses import replace

from .memory import class_at, layout_of, read, read_int64s
from .tensor_text import Tensor, dense_strides, item_size

NOT_CONSTRUCTED = "<not constructed yet>"
_MAX_RANK = 64
# torch stores these numbers in saved files, so they never change.
_TORCH_DTYPES = {
    0: "uint8", 1: "int8", 2: "int16", 3: "int32", 4: "int64", 5: "float16", 6: "float32", 7: "float64",
    8: "complex32", 9: "complex64", 10: "complex128", 11: "bool", 12: "qint8", 13: "quint8", 14: "qint32",
    15: "bfloat16", 23: "float8_e5m2", 24: "float8_e4m3fn", 27: "uint16", 28: "uint32", 29: "uint64",
}  # fmt: skip
_TORCH_DEVICES = {0: "cpu", 1: "cuda", 6: "hip", 9: "xla", 12: "xpu", 14: "meta"}


def torch_tensor(impl: int) -> Tensor | str:
    at, kind = layout_of("torch"), class_at(impl)
    if kind == "c10::UndefinedTensorImpl":
        return "Tensor(undefined)"
    if kind is None or not 0 <= (rank := read("q", impl + at["rank"])) <= _MAX_RANK:
        return NOT_CONSTRUCTED
    is_inline = rank <= at["inline_rank"]
    sizes = impl + at["sizes"] if is_inline else read("P", impl + at["sizes"])
    strides = sizes + 8 * (at["inline_rank"] if is_inline else rank)
    number = read("H", impl + at["dtype"])
    device, index = read("b", impl + at["device"]), read("b", impl + at["device"] + 1)
    keys = read("Q", impl + at["keys"])
    tensor = Tensor(
        read_int64s(sizes, rank),
        read_int64s(strides, rank),
        _TORCH_DTYPES.get(number, f"ScalarType {number}"),
        _TORCH_DEVICES.get(device, f"DeviceType {device}") + (f":{index}" if device and index >= 0 else ""),
        kind="" if kind == "c10::TensorImpl" else kind,
        is_conjugate=bool(keys & at["conjugate"]),
        is_negative=bool(keys & at["negative"]),
    )
    if not tensor.kind and (storage := read("P", impl + at["storage"])):
        offset = read("q", impl + at["offset"]) * item_size(tensor.dtype)
        tensor = _with_storage(tensor, storage, at, offset)
    return tensor


def paddle_tensor(impl: int) -> Tensor | str:
    if not impl:
        return "Tensor(undefined)"
    at, kind = layout_of("paddle"), class_at(impl)
    if kind != "phi::DenseTensor":
        return f"Tensor(<{kind}>)" if kind else NOT_CONSTRUCTED
    names = {
        (key.split(":")[0], number): key.split(":")[1].lower() for key, number in at.items() if ":" in key
    }
    shape, number = paddle_dims(impl + at["dims"]), read("i", impl + at["dtype"])
    strides = paddle_dims(impl + at["strides"]) if "strides" in at else ()
    strides = strides if len(strides) == len(shape) else dense_strides(shape)
    tensor = Tensor(shape, strides, names.get(("DataType", number), f"DataType {number}"), "none")
    if not (holder := read("P", impl + at["holder"])):
        return tensor if 0 in shape else replace(tensor, kind="not allocated yet")
    place = read("b", holder + at["device"])
    device = names.get(("AllocationType", place), f"AllocationType {place}")
    device = {"gpu": f"gpu:{read('b', holder + at['device_id'])}", "gpupinned": "gpu_pinned"}.get(
        device, device
    )
    return _with_storage(replace(tensor, device=device), holder, at, read("q", impl + at["offset"]))


def paddle_dims(address: int) -> tuple[int, ...]:
    at = layout_of("paddle")
    rank = read("i", address + at["dims_rank"])
    return read_int64s(address + at["dims_values"], rank if 0 <= rank <= _MAX_RANK else 0)


def _with_storage(tensor: Tensor, storage: int, at: dict[str, int], offset: int) -> Tensor:
    data, size = read("P", storage + at["data"]), read("q", storage + at["bytes"])
    return replace(tensor, storage=range(data, data + size), start=data + offset)
