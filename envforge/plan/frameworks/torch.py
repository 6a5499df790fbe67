"""PyTorch."""

from collections.abc import Mapping

from envforge.plan.facts import framework_facts
from envforge.plan.model import FrameworkPlan, IndexWheel, Request, Requests
from envforge.plan.releases import release_of

# PyPI's Linux wheels are CUDA builds. The `+cpu` label exists on this index alone.
CPU_INDEX = "pytorch-cpu"


def cpu_index_url(mirror: str | None = None) -> str:
    return f"{mirror or framework_facts('torch').index}/cpu"


class Torch:
    name = "torch"
    distribution = "torch"
    aliases = ("torch", "pytorch", "pytorch-cpu", "pytorch-gpu", "libtorch")

    def requests(self, plan: FrameworkPlan) -> Requests:
        if plan.source == "conda-forge":
            companions = (Request(name, f"{name} * cpu*") for name in plan.companions)
            return Requests(conda=(Request("pytorch", f"pytorch =={plan.version} cpu*"), *companions))
        versions = {"torch": plan.version, **release_of(plan).companions}
        return Requests(
            pip=tuple(Request(name, name) for name in ("torch", *plan.companions)),
            index_wheels=tuple(IndexWheel(name, f"{pin}+cpu", CPU_INDEX) for name, pin in versions.items()),
        )

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        return {
            "TORCH_EXTENSIONS_DIR": f"{build_dir}/torch_extensions",
            "Torch_DIR": f"{site_packages}/torch/share/cmake/Torch",
        }
