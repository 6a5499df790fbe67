"""What a release cannot do with a CUDA version or a GPU is found before anything is built."""

import pytest
from support.cli import write
from support.plans import plan_of, texts

from envforge.build.hardware import warn_of_misfits
from envforge.common.progress import SILENT
from envforge.frameworks.data import own_releases
from envforge.host.gpus import Gpu

pytestmark = pytest.mark.usefixtures("workspace")
SOURCE = "\nbuild_from_source: true"


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        (
            "torch: 2.6\ncuda: {version: 12.8, archs: [9.0, 12.0]}" + SOURCE,
            [":2:36: torch 2.6.0 cannot be built for 12.0", "choose torch 2.7.0, the first release"],
        ),
        (
            "torch: 2.5\ncuda: {version: 12.8, archs: [10.0+PTX]}" + SOURCE,
            [":2:31: torch 2.5.1 cannot be built for 10.0", "9.0 or 9.0a."],
        ),
        (
            "torch: 2.3\ncuda: {version: 12.1, archs: [9.0a]}" + SOURCE,
            [":2:31: torch 2.3.1 cannot be built for 9.0a", "choose torch 2.4.0"],
        ),
        (
            "torch: 2.7.1\ncuda: 12.9" + SOURCE,
            [":2:7: the source of torch 2.7.1 does not build with CUDA 12.9", "12.6 or 12.8, or another"],
        ),
        (
            "torch: 2.4.1\ncuda: 12.9" + SOURCE,
            [":2:7: the source of torch 2.4.1 does not build with CUDA 12.9"],
        ),
        (
            "torch: {version: latest, from: nightly}\ncuda: 12",
            [":2:7: envforge knows no nightly of torch for CUDA 12", "is built for CUDA 13.2", "two-part"],
        ),
    ],
)
def test_plan_refuses_it_with_the_place_and_a_remedy(cli, spec, said):
    write("envforge.yaml", spec)
    result = cli("plan")
    result.fails(2, *said)


@pytest.mark.parametrize(
    ("spec", "archs"),
    [
        ("torch: 1.13\ncuda: 11.8" + SOURCE, "7.0 8.0"),
        ("torch: 2.5\ncuda: 12.8" + SOURCE, "7.0 8.0 9.0"),
        ("torch: 2.6\ncuda: 12.8" + SOURCE, "7.0 8.0 9.0 10.0"),
        ("torch: 2.7\ncuda: 12.8" + SOURCE, "7.0 8.0 9.0 10.0 12.0"),
        ("torch: 2.13\ncuda: 13.0" + SOURCE, "7.5 8.0 9.0 10.0 12.0"),
        ("cuda: 13.0", "7.5 8.0 9.0 10.0 12.0"),
    ],
)
def test_the_default_architectures_are_those_that_the_release_takes_and_a_pc_can_have(spec, archs):
    assert plan_of(spec).cuda.archs == tuple(archs.split())


@pytest.mark.parametrize("version", own_releases("torch"))
def test_the_default_architectures_of_a_source_build_can_be_written_in_the_spec(version):
    archs = plan_of(f"torch: {version}\ncuda: auto{SOURCE}").cuda.archs
    assert plan_of(f"torch: {version}\ncuda: {{archs: {list(archs)}}}{SOURCE}").cuda.archs == archs


@pytest.mark.parametrize("framework", ["torch: 2.6", "paddle: 2.6.2", "paddle: 3.3.1"])
@pytest.mark.parametrize("cuda", ["11.8", "12.4", "{version: 12.4, from: nvidia-image}"])
def test_a_source_build_has_nccl_where_it_is_told_to_look(framework, cuda):
    plan = plan_of(f"{framework}\ncuda: {cuda}{SOURCE}")
    assert plan.source_build.variables["NCCL_ROOT"] == "$CONDA_PREFIX"
    assert "nccl" in texts(plan.requests.conda)
    assert "nccl" not in plan.requests.in_base


def test_a_wheel_takes_the_nccl_of_nvidias_image():
    assert "nccl" not in texts(plan_of("paddle: 2.6.2\ncuda: 11.8").requests.conda)


def test_a_suffix_that_paddles_build_drops_gets_a_note():
    cuda = "\ncuda: {version: 12.6, archs: [8.0, 8.6+PTX, 9.0a]}"
    first, second = plan_of(f"paddle: 3.3.1{cuda}{SOURCE}").notes
    assert "paddle itself is compiled for 8.6, because its build does not accept a suffix" in first
    assert second.endswith("only extensions get 9.0a")
    assert plan_of(f"torch: 2.6{cuda}{SOURCE}").notes == ()


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("torch: 2.11\ncuda: 12.9", ("2.11.0", "pytorch-cu129")),
        ("torch: 2.12\ncuda: 12.9", ("2.12.1", "pytorch-cu129")),
        ("torch: latest\ncuda: 12.9", ("2.13.0", "pytorch-cu129")),
        # As the locks of earlier releases have it.
        ("torch: 2.11\ncuda: 12", ("2.11.0", "pytorch-cu128")),
        ("torch: 2.13\ncuda: 12", ("2.13.0", "pytorch-cu126")),
    ],
)
def test_cuda_12_9_builds_are_taken_where_the_spec_names_them(spec, expected):
    framework = plan_of(spec).framework
    assert (framework.version, framework.index.name) == expected


@pytest.mark.parametrize(
    ("spec", "capability", "remedy"),
    [
        ("paddle: 3.3.1\ncuda: auto", "12.0", "choose CUDA 12.8 or newer"),
        ("cuda: 13.0", "7.0", "choose CUDA 12.9 or older"),
        ("torch: 2.6\ncuda: 12.8" + SOURCE, "12.0", "choose a release of torch that supports 12.0"),
        ("torch: 2.7\ncuda: {version: 12.8, archs: [9.0]}" + SOURCE, "12.0", "add 12.0 to `cuda.archs`"),
    ],
)
def test_the_remedy_for_a_gpu_with_no_code_is_one_that_plan_accepts(spec, capability, remedy):
    (warning,) = warn_of_misfits(plan_of(spec), [Gpu("GPU", "600.0", capability)], SILENT)
    assert warning.endswith(f"; {remedy}")


@pytest.mark.parametrize(
    ("head", "entry", "needed"),
    [
        ("paddle: 3.3.1\ncuda: auto", "launcher: paddle", (0, 2)),
        ("paddle: 3.3.1\ncuda: auto", "launcher: paddle, gpus: 3", (3, 3)),
        ("paddle: 3.3.1\ncuda: auto", "launcher: paddle, env: {CUDA_VISIBLE_DEVICES: '-1,-1'}", (0, 0)),
        ("paddle: 3.3.1", "launcher: paddle", (0, 0)),
        ("torch: 2.6\ncuda: auto", "launcher: torchrun", (0, 0)),
    ],
)
def test_paddles_launcher_needs_no_gpu_or_one_for_each_rank(head, entry, needed):
    (launch,) = plan_of(f"{head}\nlaunch: [{{name: a, program: a.py, nproc: 2, {entry}}}]").launches
    assert (launch.gpus_needed(has_gpu=False), launch.gpus_needed(has_gpu=True)) == needed
