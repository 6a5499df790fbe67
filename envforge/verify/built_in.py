"""Our own checks. Each is a probe that runs in the image, with what it should find there."""

from dataclasses import replace
from typing import Any

from envforge.common import layout
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import FrameworkPlan
from envforge.host.gpus import ContainerGpus
from envforge.lock.model import LockedEnvironment
from envforge.lock.solve_requests import compiled_versions
from envforge.lock.update import cudnn_version
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.launch.launchers import launcher_arguments
from envforge.plan.model import CudaPlan, Plan
from envforge.plan.releases import companion_names
from envforge.render.vscode.launches import editor_text
from envforge.verify.debug_checks import cpp_sample, debug_probes, linked_to
from envforge.verify.probe import SAMPLES_IN_IMAGE, Probe
from envforge.verify.source_checks import built_as_asked_probe, stop_in_source_probe


def probes(plan: Plan, lock: LockedEnvironment, gpus: ContainerGpus) -> list[Probe]:
    framework = plan.python_framework
    samples = f"{SAMPLES_IN_IMAGE}/{framework.name if framework else 'plain'}"
    tools = {
        "python": layout.PYTHON,
        "writable": [layout.ENV_PREFIX, layout.HOME, layout.CACHE],
        "cuda_tools": ["nvcc", "cuda-gdb"] if plan.cuda and plan.cuda.has_nvcc else [],
    }
    versions = {
        "python": plan.python,
        "prefix": layout.ENV_PREFIX,
        "homes": [layout.ENV_PREFIX, *([layout.SOURCE_TREE] if plan.source_build else [])],
        "modules": [framework.name, *framework.companions] if framework else [],
        "framework_version": framework and framework.version,
        "pip": {package.name: package.version for package in lock.pins.pip.packages if package.version},
        "conda": {package.file.split("/")[1]: package.sha256 for package in lock.pins.conda.packages},
        "provided": sorted(lock.pins.conda.provided),
        "in_base": plan.requests.in_base,
        "overruled": sorted(plan.requests.overruled),
        "compiled": sorted(compiled_versions(plan, lock.pins.extensions)),
        "compiled_against": [*FRAMEWORKS[framework.name].aliases, *companion_names(framework)]
        if framework
        else [],
    }
    source = plan.source_build
    checks = [
        Probe("tools", "tools.py", tools, 180),
        Probe("versions", "versions.py", versions, 300),
        *([built_as_asked_probe(plan, source, lock)] if source else []),
        *([Probe("framework", f"{framework.name}_works.py", {}, 300)] if framework else []),
        Probe("libraries", "libraries.py", _libraries(plan, lock), 300),
        *(_import_probe(plan, extension) for extension in plan.extensions),
        Probe("extension", "extension.py", {"script": f"{samples}/run.py"}, 900),
        *(_cuda_probes(plan, plan.cuda, f"{samples}/run_cuda.py", gpus) if plan.cuda else []),
        *([_distributed_probe(framework, samples)] if framework else []),
        *([_cpp_program_probe(plan)] if linked_to(plan) else []),
        *debug_probes(plan, gpus),
        *([stop_in_source_probe(plan, source)] if source else []),
    ]
    left_out = source.skips if source else {}
    return [replace(check, why_skipped=left_out.get(check.id, check.why_skipped)) for check in checks]


def _import_probe(plan: Plan, extension: ExtensionPlan) -> Probe:
    expected = {
        "installed": f"{layout.EXTENSIONS}/{extension.name}/installed.json",
        "framework": plan.python_framework and plan.python_framework.name,
        "modules": extension.spec.modules,
        "has_symbols": extension.spec.build_type != "release",
    }
    return Probe(extension.check_id, "imported.py", expected, 300)


def _distributed_probe(framework: FrameworkPlan, samples: str) -> Probe:
    launcher = [*map(editor_text, launcher_arguments(framework, 2))]
    return Probe(
        "distributed", "distributed.py", {"launcher": launcher, "script": f"{samples}/all_reduce.py"}, 300
    )


def _cpp_program_probe(plan: Plan) -> Probe:
    expected = {**cpp_sample(plan), "framework": linked_to(plan), "has_package": bool(plan.python_framework)}
    return Probe("cpp-program", "cpp_program.py", expected, 900)


def _libraries(plan: Plan, lock: LockedEnvironment) -> dict[str, Any]:
    cuda = plan.cuda
    toolkit = [layout.ENV_PREFIX, *([layout.BASE_CUDA] if cuda and cuda.in_base else [])]
    return {
        "framework": plan.python_framework and plan.python_framework.name,
        "cuda": cuda and cuda.version,
        "cudnn": cudnn_version(plan, lock),
        "folders": {"cuDNN": [layout.ENV_PREFIX], "cuBLAS": toolkit, "CUDA runtime": toolkit},
    }


def _cuda_probes(plan: Plan, cuda: CudaPlan, script: str, gpus: ContainerGpus) -> list[Probe]:
    no_nvcc = (
        None if cuda.has_nvcc else f"conda-forge has no nvcc before CUDA 12, and this is CUDA {cuda.version}"
    )
    compiles = not no_nvcc and "cuda-extension" not in plan.project.spec.skip_checks
    extension = {"script": script, "cuda": cuda.version, "archs": cuda.archs}
    on_gpu = {
        "framework": plan.python_framework and plan.python_framework.name,
        "script": script if compiles else None,
    }
    nothing_to_run = (
        None if plan.python_framework or compiles else "there is no framework, and no .cu op, to run on it"
    )
    return [
        Probe("cuda-extension", "cuda_extension.py", extension, 1800, why_skipped=no_nvcc),
        Probe("gpu", "gpu.py", on_gpu, 1800, why_skipped=gpus.why_none or nothing_to_run),
    ]
