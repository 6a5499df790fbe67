"""What the CUDA probes need where there is no framework: the libraries, by the names that programs link."""

from __future__ import annotations

import ctypes

ctypes.CDLL("libstdc++.so.6")


def built_for() -> tuple[str | None, str | None]:
    return None, None


def open_library(name: str) -> None:
    ctypes.CDLL(f"{name}.so")
