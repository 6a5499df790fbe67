"""The checks that compile and run programs: our samples, and the user's extensions."""

from envforge.common import layout
from envforge.frameworks import FRAMEWORKS
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.launch.model import launcher_arguments
from envforge.render.clangd import clangd_settings
from envforge.render.vscode.launches import editor_text
from envforge.verify.checks.definition import Check, CheckList, Expected, Target
from envforge.verify.replays import Samples, cpp_sample, linked_to

CHECKS = CheckList()


def import_check(extension: ExtensionPlan) -> Check:
    def expected(target: Target) -> Expected:
        return {
            "installed": f"{layout.EXTENSIONS}/{extension.name}/installed.json",
            "framework": target.framework,
            "modules": extension.spec.modules,
            "has_symbols": extension.spec.build_type != "release",
        }

    return Check(extension.check_id, expected, probe="user_extension", seconds=300)


@CHECKS.add("extension", probe="extension", seconds=900, compiles_op=True)
def _extension(target: Target) -> Expected:
    return {"script": Samples(target.plan).path("run.py")}


def _why_no_nvcc(target: Target) -> str | None:
    cuda = target.plan.cuda
    if cuda and not cuda.has_nvcc:
        return f"conda-forge has no nvcc before CUDA 12, and this is CUDA {cuda.version}"
    return None


@CHECKS.add(
    "cuda-extension",
    probe="cuda_extension",
    seconds=1800,
    applies=lambda plan: plan.cuda,
    why_impossible=_why_no_nvcc,
)
def _cuda_extension(target: Target) -> Expected:
    cuda = target.plan.cuda
    assert cuda
    return {"script": Samples(target.plan).path("run_cuda.py"), "cuda": cuda.version, "archs": cuda.archs}


def _compiles_cuda_op(target: Target) -> bool:
    return not _why_no_nvcc(target) and "cuda-extension" not in target.plan.project.spec.skip_checks


def _why_gpu_stays_idle(target: Target) -> str | None:
    if target.gpus.why_none or target.framework or _compiles_cuda_op(target):
        return None
    return "there is no framework and no .cu op to run on the GPU"


@CHECKS.add(
    "gpu",
    probe="gpu",
    seconds=1800,
    applies=lambda plan: plan.cuda,
    why_impossible=_why_gpu_stays_idle,
    needs_gpu=True,
)
def _gpu(target: Target) -> Expected:
    script = Samples(target.plan).path("run_cuda.py") if _compiles_cuda_op(target) else None
    return {"framework": target.framework, "script": script}


@CHECKS.add("distributed", probe="distributed", seconds=300, applies=lambda plan: plan.python_framework)
def _distributed(target: Target) -> Expected:
    framework = target.plan.python_framework
    assert framework
    return {
        "launcher": [editor_text(word) for word in launcher_arguments(framework, 2)],
        "script": Samples(target.plan).path("all_reduce.py"),
    }


@CHECKS.add("cpp-program", probe="cpp_program", seconds=900, applies=linked_to)
def _cpp_program(target: Target) -> Expected:
    plan = target.plan
    return {**cpp_sample(plan), "framework": linked_to(plan), "has_package": bool(target.framework)}


@CHECKS.add("clangd", probe="clangd", seconds=300, applies=lambda plan: plan.project.spec.clangd)
def _clangd(target: Target) -> Expected:
    expected = {"settings": clangd_settings(target.plan), "header": "Python.h", "code": "PyObject* object;"}
    if target.framework:
        expected["header"] = FRAMEWORKS[target.framework].extension_header
        expected["code"] = f"auto count(const {target.framework}::Tensor& a) {{ return a.numel(); }}"
    return expected
