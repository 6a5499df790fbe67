"""Whom the `gpu` check blames. There is no GPU here, so the framework and the op are made up."""

import json
import shutil
import sys

import pytest
from support.cli import execute, write

from envforge.render.runtime_files import RUNTIME

NO_KERNEL = "raise RuntimeError('CUDA error: no kernel image is available for execution on the device')"


def probed(folder, convolve, add):
    runtime = shutil.copytree(RUNTIME, folder / "runtime")
    write(
        runtime / "checks/made_up_cuda.py", f"def require_gpu(): pass\ndef convolve(*_, on_gpu): {convolve}"
    )
    expected = {"framework": "made_up", "script": str(write(folder / "op.py", f"def add(*_): {add}"))}
    result = execute(sys.executable, runtime, "checks.gpu", json.dumps(expected))
    return result.status, json.loads(result.out)["detail"]


@pytest.mark.parametrize(
    ("convolve", "add", "detail"),
    [
        (NO_KERNEL, NO_KERNEL, "made_up itself has no code for this GPU; choose another release"),
        ("raise RuntimeError('Unsupported GPU architecture')", "", "made_up itself has no code for this GPU"),
        (
            "return [1]",
            NO_KERNEL,
            "the .cu op has no code for this GPU; add its architecture to `cuda.archs`",
        ),
        ("return [1]", "raise RuntimeError('out of memory')", "RuntimeError: out of memory"),
    ],
)
def test_it_says_whose_kernel_the_gpu_cannot_run(tmp_path, convolve, add, detail):
    status, said = probed(tmp_path, convolve, add)
    assert status == 1, said
    assert said.startswith(detail), said


@pytest.mark.parametrize(
    ("on_gpu", "status", "detail"),
    [
        ([1, 2.001], 0, "the CPU's values come from a cuDNN convolution"),
        ([1, 3], 1, "a convolution gives [1, 3]... on the GPU, but [1, 2]... on the CPU"),
        ([1], 1, "a convolution gives [1]... on the GPU"),
    ],
    ids=["rounded", "wrong", "short"],
)
def test_a_convolution_has_to_give_the_cpus_values(tmp_path, on_gpu, status, detail):
    ended, said = probed(tmp_path, f"return {on_gpu} if on_gpu else [1, 2]", "return [5, 7, 9]")
    assert ended == status, said
    assert said.startswith(detail), said
