"""What the stages need to know of a framework."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from envforge.formats.variables import Value, Variable
from envforge.frameworks.model import DerivedVariable, FrameworkPlan, Index, SourceBuildOptions
from envforge.spec.compatibility import CPU, Release


@dataclass(frozen=True)
class CppInstall:
    folder: str
    include_folders: tuple[str, ...]
    variables: Mapping[str, str]
    """What the image sets, for CMake to find it."""


@dataclass(frozen=True)
class CudnnSearchOrder:
    """Where a framework looks for cuDNN. doctor/search_order.py describes each place."""

    places: tuple[str, ...]
    is_versioned: bool = True
    """Whether it opens libcudnn.so.9, and not libcudnn.so."""
    ignores_variables: bool = False
    caveat: str = ""


class Framework(Protocol):
    @property
    def name(self) -> str:
        """Its key in the spec, its module, and the name of its data files, probes and samples."""

    @property
    def aliases(self) -> tuple[str, ...]:
        """Every pip or conda package that would install its module."""

    @property
    def cpu_is_on_pypi(self) -> bool: ...

    @property
    def wheel_links_programs(self) -> bool:
        """Whether a C++ program can link to the libraries in its wheel."""

    @property
    def launcher(self) -> str:
        """The name that a launch entry gives its distributed launcher."""

    @property
    def arch_variable(self) -> str:
        """The variable that tells its extensions which GPU architectures to compile for."""

    @property
    def include_folders(self) -> tuple[str, ...]:
        """Where its C++ headers are, below site-packages."""

    @property
    def extension_header(self) -> str:
        """What an extension includes."""

    @property
    def switch_prefix(self) -> str:
        """What the switches of its source build start with."""

    @property
    def switch_values(self) -> tuple[str, str]:
        """Off and on, as all of its build files read them."""

    @property
    def cpp_install(self) -> CppInstall:
        """Its C++ libraries, where they are built alone."""

    def source_variables(self, wanted: SourceBuildOptions) -> Mapping[str, DerivedVariable]:
        """What the spec's own keys set for its source build."""

    def distribution(self, compute_platform: str) -> str:
        """Its name to pip."""

    def index(self, compute_platform: str, *, version: str | None = None, nightly: bool = False) -> Index:
        """Its own index for that build. With no version, it is the index of today's releases."""

    def wheels(
        self, version: str, release: Release, compute_platform: str, index: Index | None
    ) -> dict[str, str]:
        """The full version of its wheel and of each companion's, on that index or on PyPI."""

    def conda_packages(self, plan: FrameworkPlan) -> tuple[str, ...]:
        """The match specs that install it from conda-forge."""

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        """What the image sets for it."""

    def launcher_arguments(self, version: str, nproc: int, build_dir: Variable) -> tuple[Value, ...]:
        """The launcher's module and options. They make it take a free port."""

    def cudnn_search_order(self, release: tuple[int, int]) -> CudnnSearchOrder: ...


def build_tag(compute_platform: str) -> str:
    """cpu, or cu124 for CUDA 12.4."""
    return compute_platform if compute_platform == CPU else f"cu{compute_platform.replace('.', '')}"
