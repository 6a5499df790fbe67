"""Choosing the CUDA toolkit, where it comes from, and the driver that it needs."""

from dataclasses import dataclass

from packaging.version import Version

from envforge.common.text import join_words
from envforge.common.versions import major
from envforge.errors import InputError
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.archs import choose_archs, framework_archs
from envforge.plan.compat_data import cuda_facts, known_toolkits
from envforge.plan.compute_platform import cuda_of_base, cuda_versions, suits, wanted_compute_platform
from envforge.plan.cudnn import choose_cudnn
from envforge.plan.model import CudaPlan, Decision, Request, Requests
from envforge.spec.compatibility import LIBRARIES, Toolkit
from envforge.spec.cuda import AUTO, CudaSpec
from envforge.spec.project import Project

SANITIZER = "cuda-sanitizer-api"
"""The package that has compute-sanitizer. A lock that lacks it is not stale."""


@dataclass(frozen=True)
class CudaChoice:
    plan: CudaPlan
    base: str | None
    """NVIDIA's image, where it takes the place of the default base."""
    requests: Requests
    decisions: tuple[Decision, ...]


def choose_cuda(project: Project, framework: FrameworkPlan | None) -> CudaChoice | None:
    wanted = project.spec.cuda
    if wanted is None:
        return None
    version, why = _version(project, wanted, framework)
    toolkit = known_toolkits(project.spec.compatibility).get(version, Toolkit())
    in_base, source = _source(project, wanted, version, toolkit)
    has_nvcc = in_base or conda_has_nvcc(version)
    cudnn, cudnn_decision, requests = choose_cudnn(project, version, framework)
    archs, archs_decision, notes = choose_archs(project, version, framework)
    driver = _driver(version, toolkit, in_base)
    if not has_nvcc:
        in_wheel = " ".join(framework_archs(framework)) or "unknown"
        archs_decision = Decision(
            "archs",
            in_wheel,
            "the architectures that the framework has code for; there is no nvcc to compile for others",
        )
        notes += (
            "conda-forge has no nvcc before CUDA 12, "
            f"so this image has only the libraries of CUDA {version}, and cannot compile a .cu file",
        )
    requests += _packages(project, version, framework, in_base, requests) + Requests(notes=notes)
    in_framework = archs if project.spec.build_from_source else framework_archs(framework)
    plan = CudaPlan(version, in_base, has_nvcc, archs, in_framework, cudnn, driver and driver[0])
    if driver:
        driver_decision = Decision("driver", f"{driver[0]} or newer", driver[1])
    else:
        driver_decision = Decision("driver", "unknown", f"envforge has no data for CUDA {version}")
    decisions = (
        Decision("cuda", version, why),
        source,
        cudnn_decision,
        archs_decision,
        driver_decision,
    )
    return CudaChoice(plan, toolkit.image if in_base and not project.spec.base else None, requests, decisions)


def conda_has_nvcc(version: str) -> bool:
    return Version(version) >= Version(cuda_facts().first_conda_nvcc)


def pinning_package(version: str) -> str:
    """The conda package whose version holds the others to that CUDA."""
    return "cuda-version" if conda_has_nvcc(version) else "cudatoolkit"


def _version(project: Project, wanted: CudaSpec, framework: FrameworkPlan | None) -> tuple[str, str]:
    if framework and framework.cuda:
        if framework.source == "source" and framework.cuda not in framework.release.wheels:
            _require_known(project, framework.cuda)
            return (
                framework.cuda,
                f"no wheel of {framework} is built for this CUDA version, but the source supports it",
            )
        if framework.source == "conda-forge" and framework.cuda not in framework.release.conda_forge:
            _require_known(project, framework.cuda)
            return (
                framework.cuda,
                f"`envforge lock` will show whether conda-forge has {framework} for this CUDA version",
            )
        if framework.cuda == wanted.version:
            return framework.cuda, f"from the spec; {framework} is built for it"
        if framework.cuda == cuda_of_base(project):
            return framework.cuda, f"from the base image; {framework} is built for it"
        among = "" if wanted.version == AUTO else f" for CUDA {wanted.version}"
        return framework.cuda, f"the default build of {framework}{among}"
    asked = wanted_compute_platform(project)
    if asked == AUTO:
        return cuda_facts().default, "the default"
    why = "from the spec" if asked == wanted.version else "from the base image"
    matching = _require_known(project, asked)
    return (asked, why) if "." in asked else (matching[-1], f"the newest known {asked}.x")


def _require_known(project: Project, version: str) -> list[str]:
    """The toolkits that it may mean. One that is newer than the data is taken on trust."""
    known = cuda_versions(known_toolkits(project.spec.compatibility))
    matching = [toolkit for toolkit in known if suits(toolkit, version)]
    if not matching and not ("." in version and Version(version) > Version(known[-1])):
        remedy = f"Choose from {join_words(known, 'or')}, or add a row under `compatibility`."
        raise InputError(
            f"envforge does not know CUDA {version}", remedy, place=project.place("cuda", "version")
        )
    return matching


def _source(project: Project, wanted: CudaSpec, version: str, toolkit: Toolkit) -> tuple[bool, Decision]:
    """Whether the base brings the toolkit, and why."""
    base, source, why = project.spec.base, wanted.source, "from the spec"
    nvidias = cuda_of_base(project)
    is_devel = nvidias is not None and "devel" in str(base)
    if nvidias not in (None, version):
        remedy = (
            f"Remove `base`, or name an image such as {toolkit.image}." if toolkit.image else "Remove `base`."
        )
        raise InputError(f"{base} has CUDA {nvidias}, not {version}", remedy, place=project.place("base"))
    if source is None:
        source, why = "conda-forge", "the default: conda-forge's packages can be locked, and need no registry"
        if is_devel:
            source, why = "nvidia-image", "the base is an NVIDIA image"
        elif not conda_has_nvcc(version) and toolkit.image:
            source, why = "nvidia-image", "conda-forge has no nvcc before CUDA 12"
            if base:
                raise InputError(
                    f"nvcc for CUDA {version} comes with NVIDIA's image, but the spec names another base",
                    f"Remove `base` to build on {toolkit.image}.",
                    "Or under `cuda`, write `from: nvidia-image` if this base has the toolkit in "
                    "/usr/local/cuda, or `from: conda-forge` to get only the libraries.",
                    place=project.place("base"),
                )
        elif not conda_has_nvcc(version):
            why = f"envforge knows no NVIDIA image for CUDA {version}"
    if source == "conda-forge":
        parts = "nvcc, cuda-gdb and libraries" if conda_has_nvcc(version) else "only libraries, with no nvcc"
        return False, Decision("toolkit", f"conda-forge ({parts})", why)

    if nvidias and not is_devel:
        cause = f"{base} is not a devel image, so it has no nvcc"
        remedy = (
            f"Remove `base` to get {toolkit.image}." if toolkit.image else "Name a devel image in `base`."
        )
        raise InputError(cause, remedy, place=project.place("base"))
    if not base and not toolkit.image:
        having = [v for v, row in known_toolkits(project.spec.compatibility).items() if row.image]
        raise InputError(
            f"envforge knows no NVIDIA image for CUDA {version}",
            f"envforge knows the images for CUDA {join_words(having)}.",
            "Write `from: conda-forge`, or name the image in `base`.",
            place=project.place("cuda", "from"),
        )
    return True, Decision("toolkit", "from the base image", why)


def _driver(version: str, toolkit: Toolkit, in_base: bool) -> tuple[str, str] | None:
    if in_base and toolkit.driver:
        # Its NVIDIA_REQUIRE_CUDA makes exceptions only for some long-term drivers.
        return major(toolkit.driver), "NVIDIA's image does not start on most older drivers"
    if oldest := cuda_facts().drivers.get(major(version)):
        jit = f"; PTX JIT needs driver {major(toolkit.driver)}" if toolkit.driver else ""
        return oldest, f"this driver supports every CUDA {major(version)}.x{jit}"
    return (toolkit.driver, f"CUDA {version} was released with this driver") if toolkit.driver else None


def _packages(
    project: Project, version: str, framework: FrameworkPlan | None, in_base: bool, cudnn: Requests
) -> Requests:
    """What the wheel and the base do not bring."""
    facts = cuda_facts()
    missing = framework.build.missing if framework else LIBRARIES
    names: list[str] = []
    tools: tuple[Request, ...] = ()
    if not in_base and conda_has_nvcc(version):
        names = [*facts.compiler, *(facts.libraries[name] for name in missing if name in facts.libraries)]
        # A mirror may lack this version's; a later debugger reads an earlier toolkit's code.
        later = f"cuda-gdb >={version},<{int(major(version)) + 1}"
        tools = (
            Request("cuda-gdb", f"cuda-gdb {version}.*", project.place("cuda"), fallback=later),
            Request(SANITIZER, f"{SANITIZER} {version}.*", fallback=later.replace("cuda-gdb", SANITIZER)),
        )
    elif not in_base and "cudnn" in missing:
        names = ["cudatoolkit"]
    # NVIDIA's image has NCCL in /usr, where a source build with conda's compiler cannot use it.
    takes_bases_nccl = in_base and not project.spec.build_from_source
    if framework and {"cudnn", "nccl"} <= set(missing) and not takes_bases_nccl:
        names.append("nccl")
    pinned = pinning_package(version)
    pin = (Request(pinned, f"{pinned} {version}.*", project.place("cuda")),)
    wanted = tuple(Request(name, name, project.place("cuda")) for name in names if name != pinned)
    return Requests(
        conda=wanted + pin if names or cudnn.conda else (),
        conda_constraints=() if names or cudnn.conda else pin,
        in_base=facts.in_nvidia_image if in_base else (),
        tools=tools,
    )
