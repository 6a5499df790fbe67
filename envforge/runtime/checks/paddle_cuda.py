"""What the CUDA probes need of Paddle."""

from __future__ import annotations

import ctypes
import re
from pathlib import Path

import paddle

from .probe import require
from .shared_libraries import is_compatible, mapped

VERSION = str(paddle.__version__)
FOLDER = Path(paddle.__file__).parent

# Paddle's own function for opening cuBLAS, which it otherwise calls only on a GPU.
_OPEN_CUBLAS = ("_ZN3phi7dynload18GetCublasDsoHandleEv", "_ZN6paddle8platform7dynload18GetCublasDsoHandleEv")
_CUDNN_PIN = r"^Requires-Dist: nvidia-cudnn-cu\d+ ?\(?==(\d+\.\d+\.\d+)"
# Early releases do not record what they were built for. Their install guide goes by the wheel's suffix.
_EARLY_BUILDS = {"post101": ("10.1", "7.6"), "post110": ("11.0", "8.0"), "post111": ("11.1", "8.1")}
_EARLY_BUILDS.update({"post112": ("11.2", "8.1"), "": ("10.2", "7.6")})


def built_for() -> tuple[str | None, str | None]:
    """CUDA and cuDNN."""
    if not paddle.is_compiled_with_cuda():
        return None, None
    if hasattr(paddle.version, "cudnn_version"):
        return paddle.version.cuda_version, _oldest_cudnn(paddle.version.cudnn_version)
    installed = " ".join(path.name for path in FOLDER.parent.glob("paddlepaddle_gpu-*"))
    return next(build for suffix, build in _EARLY_BUILDS.items() if suffix in installed)


def _oldest_cudnn(compiled_with: str) -> str:
    """Some wheels pin an older cuDNN than they were compiled with. Paddle only warns of that."""
    for metadata in FOLDER.parent.glob("paddlepaddle_gpu-*.dist-info/METADATA"):
        pin = re.search(_CUDNN_PIN, metadata.read_text(encoding="utf-8"), re.MULTILINE)
        if pin and is_compatible(compiled_with, pin[1]):
            return pin[1]
    return compiled_with


def open_library(name: str) -> None:
    if name == "libcudnn":
        paddle.device.get_cudnn_version()
    elif name == "libcublas":
        own = [ctypes.CDLL(path) for path in mapped(r"(libphi|libpaddle|core_(no)?avx).*\.so")]
        openers = [
            getattr(library, symbol) for library in own for symbol in _OPEN_CUBLAS if hasattr(library, symbol)
        ]
        if openers:
            openers[0]()
        else:
            ctypes.CDLL("libcublas.so")


def require_gpu() -> str:
    # A CUDA build that finds no device only warns, and then computes on the CPU.
    require(paddle.get_device().startswith("gpu"), "Paddle says that CUDA is not available")
    require(paddle.device.get_cudnn_version(), "Paddle cannot load cuDNN, so it would convolve without it")
    name = getattr(getattr(paddle.device, "cuda", None), "get_device_name", paddle.get_device)
    return str(name())


def convolve(image: object, kernel: object, *, on_gpu: bool) -> list[float]:
    paddle.set_device("gpu" if on_gpu else "cpu")
    result = paddle.nn.functional.conv2d(paddle.to_tensor(image), paddle.to_tensor(kernel))
    return list(result.numpy().flatten().tolist())
