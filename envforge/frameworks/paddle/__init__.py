"""PaddlePaddle."""

from collections.abc import Mapping

from packaging.version import Version

from envforge.common import layout
from envforge.formats.variables import Value, Variable
from envforge.frameworks.base import CppInstall, CudnnSearchOrder, build_tag
from envforge.frameworks.data import framework_facts
from envforge.frameworks.model import (
    CMAKE_BUILD_TYPES,
    DerivedVariable,
    FrameworkPlan,
    Index,
    SourceBuildOptions,
)
from envforge.spec.compatibility import CPU, Release

# Earlier releases have their builds on one page of links.
_FIRST_ON_AN_INDEX = Version("2.6.2")


class Paddle:
    name = "paddle"
    aliases = ("paddlepaddle", "paddlepaddle-gpu")
    cpu_is_on_pypi = True
    wheel_links_programs = False
    launcher = "paddle"
    # For our nvcc to read. PADDLE_CUDA_ARCH_LIST makes Paddle 3 crash on a setup.py with no dict of flags.
    arch_variable = "CUDA_ARCH_LIST"
    extension_header = "paddle/extension.h"
    include_folders = ("paddle/include", "paddle/include/third_party")
    switch_prefix = "WITH_"
    switch_values = ("OFF", "ON")
    cpp_install = CppInstall(
        "/opt/paddle_inference", (".", "paddle/include"), {"PADDLE_LIB": "/opt/paddle_inference"}
    )

    def source_variables(self, wanted: SourceBuildOptions) -> Mapping[str, DerivedVariable]:
        archs = " ".join(arch.removesuffix("+PTX").replace(".", "") for arch in wanted.archs or ())
        variables = {
            "PADDLE_VERSION": DerivedVariable(wanted.version, "paddle"),
            "PY_VERSION": DerivedVariable(wanted.python, "python"),
            "PYTHON_EXECUTABLE": DerivedVariable(layout.PYTHON, "python"),
            "CMAKE_BUILD_TYPE": DerivedVariable(
                CMAKE_BUILD_TYPES[wanted.build_type], "build_from_source.build_type"
            ),
            "WITH_GPU": DerivedVariable("ON" if archs else "OFF", "cuda"),
        }
        if archs:
            variables["CUDA_ARCH_NAME"] = DerivedVariable("Manual", "cuda.archs")
            variables["CUDA_ARCH_BIN"] = DerivedVariable(archs, "cuda.archs")
        return variables

    def distribution(self, compute_platform: str) -> str:
        return "paddlepaddle" if compute_platform == CPU else "paddlepaddle-gpu"

    def index(self, compute_platform: str, *, version: str | None = None, nightly: bool = False) -> Index:
        channel, tag = "nightly" if nightly else "stable", build_tag(compute_platform)
        is_old = version is not None and Version(version) < _FIRST_ON_AN_INDEX
        path = "whl/linux/mkl/avx/stable.html" if is_old else f"packages/{channel}/{tag}"
        root = framework_facts(self.name).index
        return Index(f"paddle-{channel}-{tag}", root, path, "paddle_index", compute_platform)

    def wheels(
        self, version: str, release: Release, compute_platform: str, index: Index | None
    ) -> dict[str, str]:
        return {self.distribution(compute_platform): version + release.wheels[compute_platform].suffix}

    def conda_packages(self, plan: FrameworkPlan) -> tuple[str, ...]:
        return ()

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        return {"PADDLE_EXTENSION_DIR": f"{build_dir}/paddle_extensions"}

    def launcher_arguments(self, version: str, nproc: int, build_dir: Variable) -> tuple[Value, ...]:
        logs: Value = ("--log_dir=", build_dir, "/paddle-logs")
        return ("paddle.distributed.launch",), (f"--nproc_per_node={nproc}",), logs

    def cudnn_search_order(self, release: tuple[int, int]) -> CudnnSearchOrder:
        """From dynamic_loader.cc: PR 33722 moved /usr/local/cuda/lib64 last, and PR 60841 added versions."""
        if release >= (3, 0) or release == (0, 0):
            return CudnnSearchOrder(("wheel", "LD_LIBRARY_PATH", "cache", "system"))
        loader = ("LD_LIBRARY_PATH", "wheel", "cache")
        if release >= (2, 2):
            caveat = "FLAGS_cudnn_dir is not read"
            return CudnnSearchOrder((*loader, "system"), is_versioned=False, caveat=caveat)
        caveat = (
            "Before 2.2 that folder is hard-coded to come first, and no environment variable changes that"
        )
        return CudnnSearchOrder(
            ("system", *loader), is_versioned=False, ignores_variables=True, caveat=caveat
        )
