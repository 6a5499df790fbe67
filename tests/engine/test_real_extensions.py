"""Extensions whose setup.py imports the framework: other people's from PyPI, and one in the workspace."""

import re

import pytest
from support.checks import skipping_all_but
from support.cli import envforge, write
from support.extensions import module_source

from envforge.verify.probe import SAMPLES

SPEC = """
extensions:
  - {source: torchsort==0.1.10, build_type: debug}
  - torch-cluster==1.6.3
tests:
  - {name: use, run: python use.py}
"""
USE = """import torch, torch_cluster, torchsort
ranks = torchsort.soft_rank(torch.tensor([[3.0, 1.0, 2.0]]), regularization_strength=0.01)
points = torch.tensor([[0.0], [1.0], [10.0]])
print(ranks.round().tolist(), torch_cluster.knn(points, torch.tensor([[9.0]]), 1)[1].tolist())
"""
SETUPS = {
    "torch": """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension
setup(name="my_op", ext_modules=[CppExtension("my_op", ["op.cpp"])], cmdclass={"build_ext": BuildExtension})
""",
    "paddle": """from paddle.utils.cpp_extension import CppExtension, setup
setup(name="my_op", ext_modules=CppExtension(sources=["op.cpp"]))
""",
}
CALLS = {
    "torch": "import torch, my_op\nprint(my_op.add(*map(torch.tensor, ([1, 2, 3], [4, 5, 6]))).tolist())\n",
    "paddle": "import paddle, my_op\n"
    "print(my_op.envforge_add(*map(paddle.to_tensor, ([1, 2, 3], [4, 5, 6]))).tolist())\n",
}
EDITS = {"torch": ("a + b", "a - b"), "paddle": ("experimental::add", "experimental::subtract")}
# As many projects have it, though a build never sees a GPU.
KERNEL_IF_ON_A_GPU = """import os, torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension
if torch.cuda.is_available() or os.environ.get("FORCE_CUDA") == "1":
    op = CUDAExtension("my_op", ["op.cpp", "kernel.cu"])
else:
    op = CppExtension("my_op", ["op.cpp"])
setup(name="my_op", ext_modules=[op], cmdclass={"build_ext": BuildExtension})
"""


@pytest.mark.slow
def test_they_compile_against_our_torch_and_give_the_right_answers(torch, workspace):
    write("use.py", USE)
    torch.variant(workspace, SPEC + skipping_all_but("versions"))
    result = envforge("build", "--json").ok()
    assert result.checks["test:use"]["detail"] == "[[3.0, 1.0, 2.0]] [2]"
    assert all(
        "with debug symbols" in result.checks[f"import:{name}"]["detail"]
        for name in ("torchsort", "torch-cluster")
    )


@pytest.mark.slow
@pytest.mark.parametrize("framework", SETUPS)
def test_a_local_one_stops_in_gdb_and_is_rebuilt(request, workspace, framework):
    sample = (SAMPLES / framework / "envforge_op.cpp").read_text()
    line = sample[: sample.index("the debugger stops here")].count("\n") + 1
    write("ops/op.cpp", sample)
    write("ops/setup.py", SETUPS[framework])
    write("call.py", CALLS[framework])
    spec = "extensions: [{source: ./ops, build_type: debug}]\n"
    spec += f"launch: [{{name: op, debugger: gdb, program: call.py, break_at: 'ops/op.cpp:{line}'}}]\n"
    request.getfixturevalue(framework).variant(workspace, spec + skipping_all_but("versions"))
    statuses = envforge("build", "--json").ok().statuses
    assert (statuses["import:my-op"], statuses["launch:op"]) == ("passed", "passed")
    write("ops/op.cpp", sample.replace(*EDITS[framework]))
    assert "[-3, -3, -3]" in envforge("run", "--", "sh", "-ec", "envforge-rebuild; python call.py").ok().out


@pytest.mark.slow
def test_a_local_one_gets_its_kernel_with_no_gpu_and_loses_it_without_force_cuda(torch_cuda, workspace):
    write("ops/op.cpp", module_source("my_op"))
    write("ops/kernel.cu", "__global__ void twice(float* values) { values[threadIdx.x] *= 2; }\n")
    write("ops/setup.py", KERNEL_IF_ON_A_GPU)
    torch_cuda.variant(workspace, f"extensions: [./ops]\n{skipping_all_but()}")
    assert envforge("build", "--json").ok().statuses["import:my-op"] == "passed"
    script = """ours=$(python -c 'import torch, my_op; print(my_op.__file__)')
        cuobjdump --list-elf $ours; cuobjdump --list-ptx $ours; echo ===
        cd ops; env -u FORCE_CUDA CUDA_VISIBLE_DEVICES= python setup.py build_ext --inplace >&2
        ! cuobjdump --list-elf my_op*.so 2>&1"""
    forced, unforced = envforge("run", "--", "sh", "-ec", script).ok().out.split("===")
    assert set(re.findall(r"sm_\d+\.\w+", forced)) == {"sm_80.cubin", "sm_90.cubin", "sm_90.ptx"}
    assert "does not contain device code" in unforced
