"""On a GPU, the framework's convolution and our own kernel give the CPU's values."""

import contextlib
import importlib
import runpy
from typing import Any, Iterator

from .probe import Failed, report, require, require_equal

# Small whole numbers, which even TensorFloat-32 holds exactly.
_IMAGE = [[[[float((row * 7 + column * 3) % 5) for column in range(8)] for row in range(8)]]]
_KERNEL = [[[[1.0, 0.0, -1.0], [2.0, 1.0, 0.0], [0.0, -2.0, 3.0]]]]
# CUDA's message, and that of Paddle's own test.
_NO_CODE = ("no kernel image is available", "Unsupported GPU architecture")


def check(expected: Any) -> str:
    shown = []
    if expected["framework"]:
        framework = importlib.import_module(f".{expected['framework']}_cuda", __package__)
        with _explaining_missing_kernel(
            f"{expected['framework']} itself", "choose another release of it, or another `cuda`"
        ):
            device = framework.require_gpu()
            on_cpu, on_gpu = (framework.convolve(_IMAGE, _KERNEL, on_gpu=on_gpu) for on_gpu in (False, True))
        agrees = len(on_cpu) == len(on_gpu) and all(abs(a - b) < 1e-2 for a, b in zip(on_cpu, on_gpu))
        require(agrees, f"a convolution gives {on_gpu[:4]}... on the GPU, but {on_cpu[:4]}... on the CPU")
        shown.append(f"a cuDNN convolution on {device}")
    if expected.get("script"):
        with _explaining_missing_kernel("the .cu op", "add its architecture to `cuda.archs`"):
            sums = runpy.run_path(expected["script"])["add"]([1.0, 2.0, 3.0], [4.0, 5.0, 6.0])
        require_equal("the kernel's add([1, 2, 3], [4, 5, 6])", sums, [5.0, 7.0, 9.0])
        shown.append("the .cu op's kernel")
    return f"the CPU's values come from {' and from '.join(shown)}"


@contextlib.contextmanager
def _explaining_missing_kernel(owner: str, remedy: str) -> Iterator[None]:
    """The message is the same whoever's kernel it is."""
    try:
        yield
    except Exception as error:
        if not any(message in str(error) for message in _NO_CODE):
            raise
        raise Failed(f"{owner} has no code for this GPU; {remedy}") from None


if __name__ == "__main__":
    report(check)
