"""A tensor's text. A small stand-in for gdb reads this process; tests/engine/test_printers.py uses gdb."""

import ctypes
import importlib
import struct
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def shown(monkeypatch):
    process = SimpleNamespace(read_memory=ctypes.string_at)
    monkeypatch.setitem(sys.modules, "gdb", SimpleNamespace(error=OSError, selected_inferior=lambda: process))
    tensor_text = importlib.import_module("envforge.runtime.debug.tensor_text")

    def show(content, shape, strides, dtype, device="cpu"):
        buffer = ctypes.create_string_buffer(content)
        start = ctypes.addressof(buffer)
        return str(
            tensor_text.Tensor(shape, strides, dtype, device, range(start, start + len(content)), start)
        )

    return show


def test_a_transposed_tensor_follows_its_strides(shown):
    text = shown(struct.pack("6q", *range(6)), (3, 2), (1, 3), "int64")
    assert text == "Tensor(shape=[3, 2], dtype=int64, device=cpu, strides=[1, 3], [[0, 3], [1, 4], [2, 5]])"


def test_a_long_tensor_shows_its_ends(shown):
    assert shown(bytes(range(200)), (200,), (1,), "uint8").endswith("[0, 1, 2, ..., 197, 198, 199])")


def test_bfloat16_is_the_upper_half_of_a_float(shown):
    assert shown(struct.pack("f", -1.5)[2:], (), (), "bfloat16").endswith(", -1.5)")


def test_nothing_is_read_outside_the_storage_or_the_cpu(shown):
    assert "no storage" in shown(bytes(4), (2,), (1,), "float32")
    assert "not in the CPU's memory" in shown(bytes(8), (2,), (1,), "float32", "cuda:0")
