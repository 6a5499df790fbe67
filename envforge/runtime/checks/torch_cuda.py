"""What the CUDA probes need of torch."""

from __future__ import annotations

import contextlib
from pathlib import Path

import torch

from .probe import require

VERSION = str(torch.__version__)
FOLDER = Path(torch.__file__).parent


def built_for() -> tuple[str | None, str | None]:
    """CUDA and cuDNN."""
    cudnn = getattr(torch._C, "_cudnn", None) if torch.version.cuda else None
    return torch.version.cuda, cudnn and ".".join(map(str, cudnn.getCompileVersion()))


def open_library(name: str) -> None:
    """Importing torch has loaded the others."""
    if name == "libcudnn":
        with contextlib.suppress(RuntimeError):  # it raises on a mismatch, which the caller words better
            torch.backends.cudnn.version()


def require_gpu() -> str:
    require(torch.cuda.is_available(), "torch says that CUDA is not available")
    accepted = torch.backends.cudnn.is_acceptable(torch.zeros(1, device="cuda"))
    require(accepted, "cuDNN does not accept a tensor on the GPU")
    return str(torch.cuda.get_device_name())


def convolve(image: object, kernel: object, *, on_gpu: bool) -> list[float]:
    tensors = [torch.tensor(values, device="cuda" if on_gpu else "cpu") for values in (image, kernel)]
    return list(torch.nn.functional.conv2d(*tensors).flatten().tolist())
