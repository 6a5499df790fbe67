"""What a spec with CUDA comes to. Refusals are in test_bad_input.py."""

import re

import pytest
from support.cli import write
from support.plans import plan_of, texts

from envforge.plan.archs import runs_on
from envforge.plan.compat_data import cuda_facts


def test_plan_gives_a_reason_for_each_choice(cli):
    write("envforge.yaml", "torch: 2.1\ncuda: auto")
    rows = [re.split(r"\s{2,}", line) for line in cli("plan").ok().out.splitlines()[1:]]
    assert {subject: choice for subject, choice, _why in rows} == {
        "python": "3.11",
        "torch": "2.1.2 (CUDA 12.1, wheel)",
        "numpy": "numpy<2",
        "setuptools": "setuptools<70",
        "cuda": "12.1",
        "toolkit": "conda-forge (nvcc, cuda-gdb and libraries)",
        "cudnn": "8.9.2.26",
        "archs": "7.0 8.0 9.0",
        "driver": "525.60.13 or newer",
        "compiler": "gcc 11",
        "base": "debian:12-slim",
        "platform": "linux/amd64",
    }


@pytest.mark.parametrize("cuda", ["12.4", "12.4.1", "cu124", "'12.4'", "12", "auto", "{version: 12.4}"])
def test_cuda_as_people_write_it(cli, cuda):
    write("envforge.yaml", f"torch: 2.6.0\ncuda: {cuda}\ncudnn: 9")
    environment = cli("plan", "--json").ok().environment
    assert (environment["cuda"], environment["cudnn"]) == ("12.4", "9.1.0.70")


@pytest.mark.parametrize("archs", ["[8.0, 9.0+PTX]", "'8.0;9.0+ptx'", "8.0 9.0+PTX", "[sm_80, 90+PTX, 8.0]"])
def test_architectures_as_people_write_them(workspace, archs):
    assert plan_of(f"cuda: {{archs: {archs}}}").cuda.archs == ("8.0", "9.0+PTX")


def test_an_open_release_is_the_newest_with_that_cuda(workspace):
    assert plan_of("torch: latest\ncuda: 12.4").framework.version == "2.6.0"


@pytest.mark.parametrize("framework", ["", "torch: 2.6.0"])
def test_auto_takes_the_cuda_of_nvidias_base(workspace, framework):
    cuda = plan_of(f"{framework}\ncuda: auto\nbase: nvidia/cuda:12.6.3-devel-ubuntu24.04").cuda
    assert cuda.version == "12.6"
    assert cuda.in_base is True


def test_the_compiler_is_one_that_nvcc_takes(workspace):
    assert plan_of("torch: 2.6").compiler.label == "gcc 13"
    assert plan_of("torch: 2.6\ncuda: 12.4").compiler.label == "gcc 12"
    assert plan_of("torch: 2.2\ncuda: 12.1").compiler.label == "gcc 11"
    clang = plan_of("torch: 2.6\ncuda: 12.4\ncompiler: clang")
    assert {"clangxx 17.*", "libstdcxx-devel_linux-64 12.*"} <= set(texts(clang.requests.conda))


def test_conda_forge_gives_only_what_the_wheel_does_not_bring(workspace):
    def libraries(spec):
        return {r.name for r in plan_of(spec).requests.conda if re.match("libcu|cudnn", r.name)}

    assert libraries("torch: 2.6.0\ncuda: 12.4") == set()
    assert libraries("torch: 2.16.0\ncuda: 13.2") == {"libcurand-dev"}
    assert libraries("paddle: 2.6.2\ncuda: 12.0") > {"cudnn", "libcublas-dev"}


def test_before_cuda_12_nvcc_comes_from_nvidias_image_or_not_at_all(workspace):
    default = plan_of("paddle: 2.6.2\ncuda: 11.8")
    assert default.base == "nvidia/cuda:11.8.0-devel-ubuntu22.04"
    assert default.cuda.has_nvcc is True
    libraries = plan_of("paddle: 2.6.2\ncuda: {version: 11.8, from: conda-forge}")
    assert libraries.base == "debian:12-slim"
    assert libraries.cuda.has_nvcc is False
    assert "cannot compile a .cu file" in libraries.notes[0]


def test_each_image_is_a_devel_image_of_its_toolkit():
    for version, toolkit in cuda_facts().toolkits.items():
        assert re.match(
            rf"nvidia/cuda:{version}\.\d.*-devel-", toolkit.image or f"nvidia/cuda:{version}.0-devel-"
        )


def test_an_architecture_that_the_wheel_lacks_gets_a_note(workspace):
    (note,) = plan_of("paddle: 2.6.2\ncuda: {version: 11.8, archs: [8.9, 9.0]}").notes
    assert "paddle 2.6.2 has no code for 9.0" in note


@pytest.mark.parametrize(
    ("built", "gpu", "runs"),
    [
        ("8.0", "8.9", True),
        ("8.6", "8.0", False),
        ("8.6", "9.0", False),
        ("8.6+PTX", "12.0", True),
        ("9.0a", "9.0", True),
        ("9.0a+PTX", "10.0", False),
    ],
)
def test_which_gpus_run_which_code(built, gpu, runs):
    assert runs_on([built], gpu) == runs


def test_a_user_can_add_a_release_a_build_and_a_toolkit(workspace):
    rows = """compatibility:
      torch:
        2.6.0: {wheels: {12.8: {cudnn: 9.7.1}}}
        2.99.0: {python: [3.12], wheels: {14.0: {cudnn: 10.1}}}
      cuda:
        14.0: {gcc: 13, driver: 700.1, image: 'nvidia/cuda:14.0.1-devel-ubuntu24.04'}
    """
    assert plan_of(f"torch: 2.6.0\ncuda: 12.8\n{rows}").cuda.cudnn.version == "9.7.1"
    assert plan_of(f"torch: 2.6.0\ncuda: 12.4\n{rows}").cuda.cudnn.version == "9.1.0.70"
    new = plan_of(f"torch: latest\ncuda: {{version: 14, from: nvidia-image}}\n{rows}")
    assert (new.framework.version, new.python, new.compiler.label) == ("2.99.0", "3.12", "gcc 13")
    assert (new.base, new.cuda.driver) == ("nvidia/cuda:14.0.1-devel-ubuntu24.04", "700")


@pytest.mark.parametrize("spec", ["torch: 2.99\ncuda: auto", "paddle: 3.99", "torch: {from: nightly}"])
def test_what_the_data_lacks_needs_the_network(cli, spec, monkeypatch):
    for setting in ("PIP", "TORCH", "PADDLE"):
        monkeypatch.setenv(f"ENVFORGE_{setting}_INDEX", "http://127.0.0.1:9")
    write("envforge.yaml", spec)
    result = cli("plan")
    result.fails(3, "is not in envforge's data")
