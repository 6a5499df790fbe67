"""What the probes make of Paddle's CUDA wheels. Those need a GPU or Paddle's index, so Paddle is made up."""

import json
import sys

import pytest
from support.cli import execute, write

from envforge.render.runtime_files import RUNTIME


def python(folder, *arguments, **variables):
    return execute(sys.executable, "-B", *arguments, env={"PYTHONPATH": str(folder), **variables})


@pytest.mark.parametrize(("visible", "seen"), [(None, "0"), ("2,3", "2"), ("", "")])
def test_the_framework_check_uses_one_gpu_at_most(tmp_path, monkeypatch, visible, seen):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    write(tmp_path / "numpy.py", "")
    write(tmp_path / "paddle.py", "import os\nraise OSError(repr(os.environ['CUDA_VISIBLE_DEVICES']))")
    variables = {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
    result = python(tmp_path, RUNTIME, "checks.paddle_works", **variables)
    assert json.loads(result.out)["detail"] == f"OSError: {seen!r}"


@pytest.mark.parametrize(
    ("requirement", "oldest"),
    [
        ('nvidia-cudnn-cu12==9.5.1.17; platform_system == "Linux"', "9.5.1"),
        ("nvidia-cudnn-cu12 (==9.5.1.17)", "9.5.1"),
        ("nvidia-cudnn-cu12==9.10.2.21", "9.9.0"),
        ("nvidia-cudnn-cu12==8.9.6.50", "9.9.0"),
        ("numpy", "9.9.0"),
    ],
)
def test_the_wheels_own_pin_of_an_older_cudnn_is_accepted(tmp_path, requirement, oldest):
    package = "class version: cuda_version, cudnn_version = '12.6', '9.9.0'\n"
    package += "__version__ = '3.3.1'\nis_compiled_with_cuda = lambda: True\n"
    write(tmp_path / "paddle/__init__.py", package)
    write(tmp_path / "paddlepaddle_gpu-3.3.1.dist-info/METADATA", f"Name: a\nRequires-Dist: {requirement}\n")
    result = python(
        tmp_path, "-c", "from envforge.runtime.checks import paddle_cuda; print(*paddle_cuda.built_for())"
    )
    assert result.ok().out.split() == ["12.6", oldest]
