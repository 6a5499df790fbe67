"""Indexes and pages of links, and which packages come from each."""

import re
from dataclasses import dataclass

from envforge.errors import Place
from envforge.importer.versions.hints import VersionHint, label_hints, torch_label_hints
from envforge.spec.project import safe_name

FRAMEWORKS_INDEX = re.compile(r"pytorch\.org|pytorch-wheels|paddlepaddle\.org")
_MIRROR = re.compile(r"(?i)pypi|mirror")
# A part of the URL, and the packages that such an index is there for. The key is its name in the spec.
_KNOWN = {
    "pyg": (
        r"\bpyg\.org|pytorch-geometric\.com",
        ("pyg-lib", "torch-scatter", "torch-sparse", "torch-cluster", "torch-spline-conv"),
    ),
    "mmcv": (r"/mmcv/dist/", ("mmcv", "mmcv-full")),
    "detectron2": (r"/detectron2/wheels/", ("detectron2",)),
    "pytorch3d": (r"/pytorch3d/packaging/", ("pytorch3d",)),
    "nvidia": (
        r"\bpypi\.(ngc\.)?nvidia\.com",
        tuple(f"{name}-cu{major}" for name in ("cuml", "cudf", "cugraph", "cuvs") for major in (11, 12, 13)),
    ),
    "dgl": (r"\bdgl\.ai", ("dgl",)),
    "kaolin": (r"nvidia-kaolin", ("kaolin",)),
    "flashinfer": (r"flashinfer\.ai", ("flashinfer", "flashinfer-python")),
    "onnxruntime": (r"/onnxruntime-cuda-\d+/", ("onnxruntime-gpu",)),
}


@dataclass(frozen=True)
class ImportedIndex:
    name: str
    url: str
    packages: tuple[str, ...]
    """Those that come from it, if a file asks for them."""
    source: str
    place: Place

    @property
    def hints(self) -> list[VersionHint]:
        """What its wheels are built for."""
        return [
            *torch_label_hints(self.url, self.source, self.place),
            *label_hints(self.url, self.source, self.place),
        ]

    @property
    def why_not(self) -> str:
        if FRAMEWORKS_INDEX.search(self.url):
            return "the spec's `cuda` chooses the framework's index"
        if self.packages:
            return (
                "no file asks for a package from this index; "
                "to install other packages from it, use `packages.indexes`"
            )
        if _MIRROR.search(self.url):
            return "a mirror is a machine setting; set `pip_index` in your config"
        return (
            "no file says which packages come from this index; "
            "name the index and its packages under `packages.indexes`"
        )


def index_at(url: str, source: str, place: Place, package: str | None = None) -> ImportedIndex:
    """`package` is one that the file ties to it."""
    url, tied = url.strip("\"'"), (package,) if package else ()
    for name, (pattern, packages) in _KNOWN.items():
        if re.search(pattern, url):
            return ImportedIndex(name, url, (*packages, *tied), source, place)
    host = re.sub(r"^.*?//([^/]*@)?|[:/].*", "", url)
    return ImportedIndex(safe_name(host), url, () if _MIRROR.search(host) else tied, source, place)
