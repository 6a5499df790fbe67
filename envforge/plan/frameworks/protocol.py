"""What the stages need to know of a framework."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from envforge.plan.model import FrameworkPlan, Index, Request
from envforge.plan.source.model import Owned, Wanted
from envforge.spec.rows import CPU, Release


@dataclass(frozen=True)
class CppInstall:
    folder: str
    include_folders: tuple[str, ...]
    variables: Mapping[str, str]
    """What the image sets, for CMake to find it."""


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
    def arch_variable(self) -> str:
        """The variable that tells its extensions which GPU architectures to compile for."""

    @property
    def include_folders(self) -> tuple[str, ...]:
        """Where its C++ headers are, below site-packages."""

    @property
    def switch_prefix(self) -> str:
        """What the switches of its source build start with."""

    @property
    def switch_values(self) -> tuple[str, str]:
        """Off and on, as all of its build files read them."""

    @property
    def cpp_install(self) -> CppInstall:
        """Its C++ libraries, where they are built alone."""

    def source_variables(self, wanted: Wanted) -> Mapping[str, Owned]:
        """What the spec's own keys set for its source build."""

    def distribution(self, flavour: str) -> str:
        """Its name to pip."""

    def index(self, flavour: str, *, version: str | None = None, nightly: bool = False) -> Index:
        """Its own index for that build. With no version, it is the index of today's releases."""

    def wheels(self, version: str, release: Release, flavour: str, index: Index | None) -> dict[str, str]:
        """The full version of its wheel and of each companion's, on that index or on PyPI."""

    def conda_packages(self, plan: FrameworkPlan) -> tuple[Request, ...]:
        """The packages that install it from conda-forge."""

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        """What the image sets for it."""


def build_tag(flavour: str) -> str:
    """cpu, or cu124 for CUDA 12.4."""
    return flavour if flavour == CPU else f"cu{flavour.replace('.', '')}"
