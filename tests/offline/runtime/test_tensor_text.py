"""A tensor's text. A small stand-in for gdb reads this process; tests/engine/test_printers.py uses gdb."""

import ctypes
import importlib
import struct
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def tensor(monkeypatch):
    process = SimpleNamespace(read_memory=ctypes.string_at)
    monkeypatch.setitem(sys.modules, "gdb", SimpleNamespace(error=OSError, selected_inferior=lambda: process))
    tensor_text = importlib.import_module("envforge.runtime.debug.tensor_text")

    buffers = []

    def make(content, shape, strides, dtype, device="cpu"):
        buffers.append(ctypes.create_string_buffer(content))
        start = ctypes.addressof(buffers[-1])
        return tensor_text.Tensor(shape, strides, dtype, device, range(start, start + len(content)), start)

    return make


@pytest.fixture
def shown(tensor):
    return lambda *arguments: str(tensor(*arguments))


def test_a_transposed_tensor_follows_its_strides(shown):
    text = shown(struct.pack("6q", *range(6)), (3, 2), (1, 3), "int64")
    assert text == "[[0, 3], [1, 4], [2, 5]] Tensor(shape=[3, 2], dtype=int64, device=cpu, strides=[1, 3])"


def test_a_long_tensor_shows_its_ends(shown):
    assert shown(bytes(range(200)), (200,), (1,), "uint8").startswith("[0, 1, 2, ..., 197, 198, 199] ")


def test_bfloat16_is_the_upper_half_of_a_float(shown):
    assert shown(struct.pack("f", -1.5)[2:], (), (), "bfloat16").startswith("-1.5 Tensor(")


def test_nothing_is_read_outside_the_storage_or_the_cpu(shown):
    assert "no storage" in shown(bytes(4), (2,), (1,), "float32")
    assert "not in the CPU's memory" in shown(bytes(8), (2,), (1,), "float32", "cuda:0")


def test_rows_and_statistics_follow_the_strides_and_leave_out_nans(tensor):
    content = struct.pack("6f", 1, -99, float("nan"), 99, 5, 99)
    every_other = tensor(content, (3,), (2,), "float32")
    assert every_other.statistics() == {"min": "1", "max": "5", "NaNs": "1"}
    assert tensor(content, (2, 3), (1, 2), "float32").row(1).values() == "[-99, 99, 99]"


def test_statistics_say_when_a_tensor_is_too_large(tensor):
    assert tensor(b"\x07", (10**6,), (0,), "uint8").statistics()["max"] == "7"
    assert "only for up to 1,000,000" in str(tensor(b"\x07", (10**6 + 1,), (0,), "uint8").statistics())
