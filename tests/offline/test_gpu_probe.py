"""Whom the `gpu` check blames. There is no GPU here, so the framework and the op are made up."""

import json
import sys

import pytest
from support.cli import execute, write

from envforge.verify.probe import PROBES

NO_KERNEL = "raise RuntimeError('CUDA error: no kernel image is available for execution on the device')"


@pytest.mark.parametrize(
    ("convolve", "add", "detail"),
    [
        (NO_KERNEL, NO_KERNEL, "made_up itself has no code for this GPU; choose another release"),
        (
            "return [1]",
            NO_KERNEL,
            "the .cu op has no code for this GPU; add its architecture to `cuda.archs`",
        ),
        ("return [1]", "raise RuntimeError('out of memory')", "RuntimeError: out of memory"),
    ],
)
def test_it_says_whose_kernel_the_gpu_cannot_run(tmp_path, convolve, add, detail):
    write(tmp_path / "made_up_cuda.py", f"def require_gpu(): pass\ndef convolve(*_, on_gpu): {convolve}")
    expected = {"framework": "made_up", "script": str(write(tmp_path / "op.py", f"def add(*_): {add}"))}
    result = execute(
        sys.executable, "-B", PROBES / "gpu.py", json.dumps(expected), env={"PYTHONPATH": str(tmp_path)}
    )
    assert result.status == 1
    assert json.loads(result.out)["detail"].startswith(detail)
