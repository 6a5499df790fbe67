"""PyTorch."""

from collections.abc import Mapping

from envforge.plan.facts import framework_facts
from envforge.plan.frameworks.protocol import CppInstall, build_tag
from envforge.plan.model import FrameworkPlan, Index, Request
from envforge.plan.source.model import CMAKE_BUILD_TYPES, Owned, Wanted
from envforge.spec.rows import Release


class Torch:
    name = "torch"
    aliases = ("torch", "pytorch", "pytorch-cpu", "pytorch-gpu", "libtorch")
    cpu_is_on_pypi = False
    arch_variable = "TORCH_CUDA_ARCH_LIST"
    include_folders = ("torch/include", "torch/include/torch/csrc/api/include")
    switch_prefix = "USE_"
    switch_values = ("0", "1")
    cpp_install = CppInstall(
        "/opt/libtorch",
        ("include", "include/torch/csrc/api/include"),
        {"Torch_DIR": "/opt/libtorch/share/cmake/Torch"},
    )

    def source_variables(self, wanted: Wanted) -> Mapping[str, Owned]:
        def switch(is_on: object, key: str) -> Owned:
            return Owned(str(int(bool(is_on))), key)

        build_type = "build_from_source.build_type"
        return {
            "PYTORCH_BUILD_VERSION": Owned(wanted.version, "torch"),
            "PYTORCH_BUILD_NUMBER": Owned("0", "torch"),
            "DEBUG": switch(wanted.build_type == "debug", build_type),
            "REL_WITH_DEB_INFO": switch(wanted.build_type == "relwithdebinfo", build_type),
            "CMAKE_BUILD_TYPE": Owned(CMAKE_BUILD_TYPES[wanted.build_type], build_type),
            "USE_CUDA": switch(wanted.archs, "cuda"),
            "USE_CUDNN": switch(wanted.has_cudnn, "cudnn" if wanted.archs else "cuda"),
            **({self.arch_variable: Owned(";".join(wanted.archs), "cuda.archs")} if wanted.archs else {}),
        }

    def distribution(self, flavour: str) -> str:
        return "torch"

    def index(self, flavour: str, *, version: str | None = None, nightly: bool = False) -> Index:
        tag = build_tag(flavour)
        path = f"nightly/{tag}" if nightly else tag
        root = framework_facts(self.name).index
        return Index(f"pytorch-{path.replace('/', '-')}", root, path, "torch_index", flavour, tag)

    def wheels(self, version: str, release: Release, flavour: str, index: Index | None) -> dict[str, str]:
        label = f"+{index.label}" if index else ""
        return {name: pin + label for name, pin in {"torch": version, **release.companions}.items()}

    def conda_packages(self, plan: FrameworkPlan) -> tuple[Request, ...]:
        kind = "cuda" if plan.cuda else "cpu"
        companions = (Request(name, f"{name} * {kind}*") for name in plan.companions)
        build = kind + (plan.cuda or "").replace(".", "")
        return (Request("pytorch", f"pytorch =={plan.version} {build}*"), *companions)

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        return {
            "TORCH_EXTENSIONS_DIR": f"{build_dir}/torch_extensions",
            "Torch_DIR": f"{site_packages}/torch/share/cmake/Torch",
        }
