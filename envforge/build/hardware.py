"""Warnings for an image that does not fit this machine's GPUs or processor."""

from collections.abc import Iterable, Iterator, Sequence

from packaging.version import Version

from envforge.common.platforms import ARM64
from envforge.common.progress import Progress
from envforge.common.text import join_words
from envforge.engine.base import Engine
from envforge.errors import HostError
from envforge.host.gpus import ContainerGpus, Gpu, host_gpus
from envforge.plan.archs import needed_toolkit, refused_archs, runs_on, toolkit_archs
from envforge.plan.arm import BOTH_PLATFORMS, obstacle_to_arm
from envforge.plan.compat_data import cuda_facts
from envforge.plan.model import CudaPlan, Plan
from envforge.spec.project import PERSONAL_SPEC, Project


def warn_of_misfits(
    plan: Plan, gpus: Iterable[Gpu], progress: Progress, said: Iterable[str] = ()
) -> list[str]:
    """Returns the warnings. They do not stop a build, which may be meant for another machine."""
    cuda = plan.cuda
    warnings = list(dict.fromkeys(text for gpu in gpus for text in _misfits(plan, cuda, gpu))) if cuda else []
    for warning in warnings:
        if warning not in said:
            progress.note(warning)
    return warnings


def require_named_gpus(project: Project, found: ContainerGpus, progress: Progress) -> None:
    if found.gpus or project.gpus == "none":
        return
    if project.gpus != "auto":
        remedy = f"Write `gpus: auto` under `container`, in the spec or in {PERSONAL_SPEC}."
        raise HostError(f"`container.gpus` asks for a GPU, but {found.why_none}", remedy)
    if host_gpus():
        progress.note(f"the container gets no GPU: {found.why_none}")


def newest_cuda_for(driver: str) -> str | None:
    """The major version."""
    majors = [cuda for cuda, oldest in cuda_facts().drivers.items() if Version(driver) >= Version(oldest)]
    return max(majors, key=int, default=None)


def _misfits(plan: Plan, cuda: CudaPlan, gpu: Gpu) -> Iterator[str]:
    if cuda.driver and Version(gpu.driver) < Version(cuda.driver):
        remedy, newest = "upgrade the driver", newest_cuda_for(gpu.driver)
        if newest and cuda.version.startswith(f"{newest}."):
            remedy += ", or write `from: conda-forge` under `cuda`"
        elif newest:
            remedy += f", or choose CUDA {newest}"
        yield f"driver {gpu.driver} is too old: CUDA {cuda.version} here needs driver {cuda.driver}; {remedy}"
    if gpu.capability is None:
        return
    # A source build has code for `cuda.archs`, so its remedy is that of the extensions.
    if cuda.framework_archs and not plan.source_build and not runs_on(cuda.framework_archs, gpu.capability):
        yield (
            f"{plan.framework} for CUDA {cuda.version} has no code for the {gpu}, only for "
            f"{join_words(cuda.framework_archs)}; choose another release or CUDA"
        )
    elif cuda.has_nvcc and not runs_on(cuda.archs, gpu.capability):
        owners = f"{plan.framework} and extensions" if plan.source_build else "extensions"
        yield f"{owners} will have no code for the {gpu}; {_way_to_compile_for(gpu.capability, plan, cuda)}"


def _way_to_compile_for(arch: str, plan: Plan, cuda: CudaPlan) -> str:
    """One that `plan` does not refuse."""
    if arch not in toolkit_archs(cuda.version) and (toolkit := needed_toolkit(arch, cuda.version)):
        return f"choose {toolkit}"
    if plan.framework and arch in refused_archs(plan.framework):
        return f"choose a release of {plan.framework.name} that supports {arch}"
    return f"add {arch} to `cuda.archs`"


def warn_of_emulation(plans: Sequence[Plan], engine: Engine, progress: Progress) -> None:
    warnings = (
        f"the engine is {engine.platform or engine.machine}, so it has to emulate a {plan.project.platform} "
        f"image. Emulation is much slower, and gdb does not work there. {_remedy(plan, engine)}"
        for plan in plans
        if plan.project.platform != engine.platform
    )
    for warning in dict.fromkeys(warnings):
        progress.note(warning)


def _remedy(plan: Plan, engine: Engine) -> str:
    other_machine = f"To debug C++, work on a {plan.project.platform} machine"
    if engine.platform is None:
        return f"{other_machine}."
    if engine.platform == ARM64 and (obstacle := obstacle_to_arm(plan)):
        return f"{other_machine}, or change the spec: {obstacle}."
    if str(engine.platform) in plan.project.spec.platforms:
        return f"To debug C++, build a {engine.platform} variant; `envforge plan` lists them."
    return f"To build a native image, write `{BOTH_PLATFORMS}` in the spec."
