"""PyTorch."""

from collections.abc import Mapping

from packaging.version import Version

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
from envforge.spec.compatibility import Release


class Torch:
    name = "torch"
    aliases = ("torch", "pytorch", "pytorch-cpu", "pytorch-gpu", "libtorch")
    cpu_is_on_pypi = False
    wheel_links_programs = True
    launcher = "torchrun"
    arch_variable = "TORCH_CUDA_ARCH_LIST"
    extension_header = "torch/extension.h"
    include_folders = ("torch/include", "torch/include/torch/csrc/api/include")
    switch_prefix = "USE_"
    switch_values = ("0", "1")
    cpp_install = CppInstall(
        "/opt/libtorch",
        ("include", "include/torch/csrc/api/include"),
        {"Torch_DIR": "/opt/libtorch/share/cmake/Torch"},
    )

    def source_variables(self, wanted: SourceBuildOptions) -> Mapping[str, DerivedVariable]:
        def switch(is_on: object, key: str) -> DerivedVariable:
            return DerivedVariable(str(int(bool(is_on))), key)

        build_type = "build_from_source.build_type"
        variables = {
            "PYTORCH_BUILD_VERSION": DerivedVariable(wanted.version, "torch"),
            "PYTORCH_BUILD_NUMBER": DerivedVariable("0", "torch"),
            "DEBUG": switch(wanted.build_type == "debug", build_type),
            "REL_WITH_DEB_INFO": switch(wanted.build_type == "relwithdebinfo", build_type),
            "CMAKE_BUILD_TYPE": DerivedVariable(CMAKE_BUILD_TYPES[wanted.build_type], build_type),
            "USE_CUDA": switch(wanted.archs, "cuda"),
            "USE_CUDNN": switch(wanted.has_cudnn, "cudnn" if wanted.archs else "cuda"),
        }
        if wanted.archs:
            variables[self.arch_variable] = DerivedVariable(";".join(wanted.archs), "cuda.archs")
        return variables

    def distribution(self, compute_platform: str) -> str:
        return "torch"

    def index(self, compute_platform: str, *, version: str | None = None, nightly: bool = False) -> Index:
        tag = build_tag(compute_platform)
        path = f"nightly/{tag}" if nightly else tag
        root = framework_facts(self.name).index
        return Index(f"pytorch-{path.replace('/', '-')}", root, path, "torch_index", compute_platform, tag)

    def wheels(
        self, version: str, release: Release, compute_platform: str, index: Index | None
    ) -> dict[str, str]:
        label = f"+{index.label}" if index else ""
        return {name: pin + label for name, pin in {"torch": version, **release.companions}.items()}

    def conda_packages(self, plan: FrameworkPlan) -> tuple[str, ...]:
        kind = "cuda" if plan.cuda else "cpu"
        companions = (f"{name} * {kind}*" for name in plan.companions)
        build = kind + (plan.cuda or "").replace(".", "")
        return (f"pytorch =={plan.version} {build}*", *companions)

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        return {
            "TORCH_EXTENSIONS_DIR": f"{build_dir}/torch_extensions",
            "Torch_DIR": f"{site_packages}/torch/share/cmake/Torch",
        }

    def launcher_arguments(self, version: str, nproc: int, build_dir: Variable) -> tuple[Value, ...]:
        arguments = ["torch.distributed.run", f"--nproc_per_node={nproc}"]
        arguments += ["--rdzv_backend=c10d", "--rdzv_endpoint=127.0.0.1:0"]
        if Version(version).major >= 2:
            # Or it waits minutes for a host name that does not resolve.
            arguments.append("--local_addr=127.0.0.1")
        return tuple((argument,) for argument in arguments)

    def cudnn_search_order(self, release: tuple[int, int]) -> CudnnSearchOrder:
        """torch leaves the search to the dynamic loader."""
        return CudnnSearchOrder(("LD_PRELOAD", "LD_LIBRARY_PATH", "wheel", "cache"))
