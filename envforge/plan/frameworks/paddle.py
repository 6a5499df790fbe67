"""PaddlePaddle."""

from collections.abc import Mapping

from packaging.version import Version

from envforge.common import layout
from envforge.plan.facts import framework_facts
from envforge.plan.frameworks.protocol import CppInstall, build_tag
from envforge.plan.model import FrameworkPlan, Index, Request
from envforge.plan.source.model import CMAKE_BUILD_TYPES, Owned, Wanted
from envforge.spec.rows import CPU, Release

# Earlier releases have their builds on one page of links.
_FIRST_ON_AN_INDEX = Version("2.6.2")


class Paddle:
    name = "paddle"
    aliases = ("paddlepaddle", "paddlepaddle-gpu")
    cpu_is_on_pypi = True
    # For our nvcc to read. PADDLE_CUDA_ARCH_LIST makes Paddle 3 crash on a setup.py with no dict of flags.
    arch_variable = "CUDA_ARCH_LIST"
    include_folders = ("paddle/include", "paddle/include/third_party")
    switch_prefix = "WITH_"
    switch_values = ("OFF", "ON")
    cpp_install = CppInstall(
        "/opt/paddle_inference", (".", "paddle/include"), {"PADDLE_LIB": "/opt/paddle_inference"}
    )

    def source_variables(self, wanted: Wanted) -> Mapping[str, Owned]:
        archs = " ".join(arch.removesuffix("+PTX").replace(".", "") for arch in wanted.archs or ())
        for_gpu = {
            "CUDA_ARCH_NAME": Owned("Manual", "cuda.archs"),
            "CUDA_ARCH_BIN": Owned(archs, "cuda.archs"),
        }
        return {
            "PADDLE_VERSION": Owned(wanted.version, "paddle"),
            "PY_VERSION": Owned(wanted.python, "python"),
            "PYTHON_EXECUTABLE": Owned(layout.PYTHON, "python"),
            "CMAKE_BUILD_TYPE": Owned(CMAKE_BUILD_TYPES[wanted.build_type], "build_from_source.build_type"),
            "WITH_GPU": Owned("ON" if archs else "OFF", "cuda"),
            **(for_gpu if archs else {}),
        }

    def distribution(self, flavour: str) -> str:
        return "paddlepaddle" if flavour == CPU else "paddlepaddle-gpu"

    def index(self, flavour: str, *, version: str | None = None, nightly: bool = False) -> Index:
        channel, tag = "nightly" if nightly else "stable", build_tag(flavour)
        is_old = version is not None and Version(version) < _FIRST_ON_AN_INDEX
        path = "whl/linux/mkl/avx/stable.html" if is_old else f"packages/{channel}/{tag}"
        root = framework_facts(self.name).index
        return Index(f"paddle-{channel}-{tag}", root, path, "paddle_index", flavour)

    def wheels(self, version: str, release: Release, flavour: str, index: Index | None) -> dict[str, str]:
        return {self.distribution(flavour): version + release.wheels[flavour].suffix}

    def conda_packages(self, plan: FrameworkPlan) -> tuple[Request, ...]:
        return ()

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        return {"PADDLE_EXTENSION_DIR": f"{build_dir}/paddle_extensions"}
