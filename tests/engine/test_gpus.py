"""What the engine and the probes make of a machine with no GPU."""

import json
import shutil

import pytest
from support.checks import ON_A_GPU
from support.cli import envforge, write
from support.gpus import BLACKWELL, T4_ON_AN_OLD_DRIVER, path_with_driver

from envforge.render.runtime_files import RUNTIME

without_a_gpu = pytest.mark.skipif(ON_A_GPU == "passed", reason="this machine has a GPU")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gpu", "warning"),
    [
        (T4_ON_AN_OLD_DRIVER, "driver 470.82.01 is too old: CUDA 12.4 here needs driver 550"),
        (
            BLACKWELL,
            "torch 2.6.0 for CUDA 12.4 has no code for the NVIDIA GeForce RTX 5090 (architecture 12.0)",
        ),
    ],
)
def test_a_misfit_is_told_before_anything_is_fetched(workspace, tmp_path, gpu, warning):
    write("envforge.yaml", "torch: 2.6.0\ncuda: {version: 12.4, from: nvidia-image}")
    nowhere = {"ENVFORGE_CONDA_MIRROR": "http://127.0.0.1:9"}
    assert warning in envforge("build", env={"PATH": path_with_driver(tmp_path, gpu), **nowhere}).err


@without_a_gpu
def test_a_gpu_that_the_spec_demands_is_looked_for_before_the_build(plain, workspace):
    result = envforge("build", plain.variant(workspace, "container: {gpus: all}"))
    result.fails(3, "this machine has no NVIDIA GPU")


def test_require_gpu_fails_a_cpu_image(plain):
    result = envforge("build", plain.folder, "--require-gpu", "--json")
    assert (result.status, result.checks["gpu"]["status"]) == (1, "failed")


@pytest.mark.slow
@without_a_gpu
def test_require_gpu_fails_what_was_skipped_for_want_of_one(torch_cuda):
    assert torch_cuda.result.checks["gpu"]["detail"] == "this machine has no NVIDIA GPU"
    result = envforge("build", torch_cuda.folder, "--require-gpu", "--json")
    assert result.status == 1
    not_passed = {id: status for id, status in result.statuses.items() if status != "passed"}
    assert not_passed == dict.fromkeys(["gpu", "debug:cuda-gdb", "test:scale"], "failed")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["torch", "paddle"])
def test_the_gpu_probe_does_not_take_the_cpu_for_a_gpu(request, name):
    built = request.getfixturevalue(name)
    probes = shutil.copytree(RUNTIME, built.folder / "runtime")
    convolve = f"import runtime.checks.{name}_cuda as f; "
    convolve += "print(f.convolve([[[[1., 2.]]]], [[[[3., 4.]]]], on_gpu=False))"
    script = f'python -c "{convolve}"; python runtime checks.gpu "$0"'
    result = built.run("sh", "-c", script, json.dumps({"framework": name}))
    shutil.rmtree(probes)
    assert result.out.startswith("[11.0]")
    result.fails(1)
    assert "says that CUDA is not available" in result.out


@pytest.mark.slow
@without_a_gpu
def test_the_gpu_probe_fails_when_the_kernel_cannot_run(plain_cuda):
    probes = shutil.copytree(RUNTIME, plain_cuda.folder / "runtime")
    expected = {"framework": None, "script": "runtime/checks/samples/plain/run_cuda.py"}
    result = plain_cuda.run("python", "runtime", "checks.gpu", json.dumps(expected))
    shutil.rmtree(probes)
    result.fails(1)
    assert "CUDA driver version is insufficient" in result.out
