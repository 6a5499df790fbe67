"""PyTorch."""

from collections.abc import Mapping

from envforge.plan.facts import framework_facts
from envforge.plan.frameworks.protocol import build_tag
from envforge.plan.model import FrameworkPlan, Index, Request
from envforge.spec.rows import Release


class Torch:
    name = "torch"
    aliases = ("torch", "pytorch", "pytorch-cpu", "pytorch-gpu", "libtorch")
    cpu_is_on_pypi = False
    arch_variable = "TORCH_CUDA_ARCH_LIST"
    include_folders = ("torch/include", "torch/include/torch/csrc/api/include")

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
