"""Which packages are compiled against the framework, and so belong under `extensions`."""

import re
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envforge.common.files import display_path, read_text
from envforge.errors import Place
from envforge.frameworks import FRAMEWORKS
from envforge.importer.packages.cuda_demands import line_that_wants_a_gpu, refuses_the_cpu
from envforge.importer.packages.urls import PACKAGE_OF_REPOSITORY, is_wheel, repository_name
from envforge.importer.report import ImportLog
from envforge.importer.versions.hints import VersionHint

# Their setup.py imports torch, and PyPI has no wheel of them.
_ALWAYS = (
    "flash-attn", "causal-conv1d", "mamba-ssm", "grouped-gemm", "transformer-engine-torch", "mmcv-full",
    "torch-scatter", "torch-sparse", "torch-cluster", "torch-spline-conv", "spatial-correlation-sampler",
)  # fmt: skip
# The same is true of these when they come from their repositories.
_FROM_A_URL = (
    "apex", "detectron2", "diff-gaussian-rasterization", "fused-ssim", "groundingdino", "gsplat", "lietorch",
    "minkowskiengine", "mmcv", "natten", "nvdiffrast", "openfold", "pytorch3d", "simple-knn", "tinycudann",
    "torchmcubes", "xformers",
)  # fmt: skip
_ONLY_FOR_CUDA = (
    "flash-attn", "causal-conv1d", "mamba-ssm", "grouped-gemm", "transformer-engine-torch", "fused-ssim",
    "diff-gaussian-rasterization", "gsplat", "lietorch", "nvdiffrast", "simple-knn", "tinycudann",
)  # fmt: skip


def is_compiled(requirement: Requirement) -> bool:
    name, url = canonicalize_name(requirement.name), requirement.url
    if url:
        repository = PACKAGE_OF_REPOSITORY.get(repository_name(url), repository_name(url))
        return not is_wheel(url) and bool({name, repository} & {*_ALWAYS, *_FROM_A_URL})
    # mmcv took over mmcv-full's code with 2.0.
    is_full_mmcv = name == "mmcv" and not re.search(
        r"[=~]=[01]\.|<2(\.0)*\b(?!\.)", str(requirement.specifier)
    )
    return name in _ALWAYS or is_full_mmcv


def package_hints(requirement: Requirement, place: Place) -> Iterator[VersionHint]:
    name = canonicalize_name(requirement.name)
    if is_compiled(requirement):
        yield VersionHint("torch", SpecifierSet(), name, place, is_weak=True, marker=requirement.marker)
    if name in _ONLY_FOR_CUDA:
        yield VersionHint(
            "cuda", SpecifierSet(), f"{name}'s kernels", place, is_weak=True, marker=requirement.marker
        )


def project_hints(folder: Path) -> Iterator[VersionHint]:
    """From its setup.py. One that can also build for the CPU does not ask for CUDA."""
    path = folder / "setup.py"
    text = read_text(path) if path.is_file() else ""
    patterns = {name: rf"{name}\.utils\.cpp_extension" for name in FRAMEWORKS}
    code = re.sub(r"(?m)^.*\bimport\b.*", "", text)
    if not re.search(r"(?m)\bCppExtension\s*(\(|$|if\b|else\b)", code) or refuses_the_cpu(text):
        patterns["cuda"] = r"\bCUDAExtension\b"
    for subject, pattern in patterns.items():
        if match := re.search(rf"(?m)^[^#\n]*?({pattern})", text):
            place = Place(display_path(path), text.count("\n", 0, match.start()) + 1)
            yield VersionHint(subject, SpecifierSet(), match[1], place, is_weak=True)


def remark_on_gpu_test(folder: Path, source: str, log: ImportLog) -> None:
    path = folder / "setup.py"
    if path.is_file() and (line := line_that_wants_a_gpu(read_text(path))):
        log.left_out(
            Place(display_path(path), line),
            f"the kernels of `{source}`: this condition needs a GPU, which an image build never has, and it "
            "ignores FORCE_CUDA. Remove the condition, or give the extension `before: "
            "sed -i 's/torch.cuda.is_available()/True/' setup.py`",
            needs_action=True,
        )
