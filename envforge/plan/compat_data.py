"""The files in data/, as typed values, with the rows that a spec adds."""

from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from packaging.version import Version

from envforge.formats.validation import Section
from envforge.formats.yaml_tree import load_data
from envforge.frameworks.data import (
    own_releases,
)
from envforge.spec.compatibility import Compatibility, Release, Toolkit

DATA = Path(__file__).with_name("data")
RowT = TypeVar("RowT", bound=Section)


class CudaFacts(Section):
    sources: dict[str, str]
    default: str
    first_conda_nvcc: str
    toolkits: dict[str, Toolkit]
    drivers: dict[str, str]
    archs: dict[str, str]
    arm_only_archs: tuple[str, ...]
    cudnn: dict[str, tuple[str, ...]]
    compiler: tuple[str, ...]
    libraries: dict[str, str]
    in_nvidia_image: tuple[str, ...]


class Pythons(Section):
    default: str
    supported: tuple[str, ...]


class Installer(Section):
    version: str
    sha256: dict[str, str]
    """Of its wheel for each processor."""


class Toolchain(Section):
    sources: dict[str, str]
    python: Pythons
    default_base: str
    oldest_glibc: str
    unsupported_bases: str
    moving_bases: str
    glibc: dict[str, str]
    system_gcc: dict[str, int]
    default_gcc: int
    default_clang: int
    installers: dict[str, Installer]
    apt: tuple[str, ...]
    apt_for_wheels: dict[str, tuple[str, ...]]
    tools: tuple[str, ...]
    optional_tools: tuple[str, ...]
    clangd: tuple[str, ...]
    runtime: tuple[str, ...]
    beside_compiler: tuple[str, ...]
    pip: tuple[str, ...]
    common_pip: tuple[str, ...]


@cache
def toolchain() -> Toolchain:
    return Toolchain.model_validate(load_data(DATA / "toolchain.yaml"))


@cache
def cuda_facts() -> CudaFacts:
    return CudaFacts.model_validate(load_data(DATA / "cuda.yaml"))


def known_releases(name: str, added: Compatibility) -> dict[str, Release]:
    """Oldest first."""
    return _with_rows(own_releases(name), getattr(added, name))


def known_toolkits(added: Compatibility) -> dict[str, Toolkit]:
    """Oldest first."""
    return _with_rows(cuda_facts().toolkits, added.cuda)


def _with_rows(ours: dict[str, RowT], theirs: dict[str, RowT]) -> dict[str, RowT]:
    rows = amended(ours, theirs)
    return {version: rows[version] for version in sorted(rows, key=Version)}


def amended(ours: Any, theirs: Any) -> Any:
    """Rows and mappings merge, key by key; anything else is replaced."""
    if isinstance(ours, Section):
        changes = {key: amended(getattr(ours, key), getattr(theirs, key)) for key in theirs.model_fields_set}
        return ours.model_copy(update=changes)
    if isinstance(ours, dict):
        return ours | {key: amended(ours.get(key), value) for key, value in theirs.items()}
    return theirs
