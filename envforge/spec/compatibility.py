"""Rows of compatibility data. envforge's own data files and a spec's `compatibility:` have the same form."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from envforge.formats.validation import Section
from envforge.spec.cuda import Architectures
from envforge.spec.values import ImageName, Many, Text, matching

CPU = "cpu"
LIBRARIES = ("cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "nvrtc")

Number = Annotated[Text, matching(r"\d{1,4}(\.\d{1,4}){0,3}", "a version", "Write a version such as 9.1.0.")]
Minor = Annotated[
    Text, matching(r"\d{1,2}\.\d{1,2}", "a version with two parts", "Write a version such as 12.4.")
]
ReleaseNumber = Annotated[Text, matching(r"\d+\.\d+\.\d+", "a release", "Write a version such as 2.6.0.")]
ComputePlatform = Annotated[
    Text, matching(r"cpu|\d{1,2}\.\d{1,2}", "a build", "Write cpu, or a CUDA version such as 12.4.")
]
Package = Annotated[
    str, matching(r"[a-z0-9][a-z0-9-]*", "a package", "Write the package's name in lower case.")
]
Library = Annotated[
    str,
    matching(
        "|".join(["all", *LIBRARIES]), "a library", f"Write all, or choose from {', '.join(LIBRARIES)}."
    ),
]


def _empty_if_absent(value: Any) -> Any:
    return {} if value is None else value


class Build(Section):
    """One wheel of a release."""

    cudnn: Number | None = None
    """The cuDNN version that the wheel installs. If it installs none, the version it was built for."""
    lacks: Many[Library] = ()
    """The NVIDIA libraries that the wheel does not install, or all."""
    archs: Architectures = ()
    """The GPU architectures that the wheel has code for."""
    suffix: Annotated[str, matching(r"(\.post\d+)?", "a suffix", "Write a suffix such as .post112.")] = ""
    """The suffix of the wheel's version, for Paddle 2."""

    @property
    def missing(self) -> tuple[str, ...]:
        return LIBRARIES if "all" in self.lacks else self.lacks


class Release(Section):
    """One release of a framework."""

    python: Many[Minor] = ()
    """The Python versions that the release has wheels for."""
    companions: dict[Package, Number] = {}
    """The version of each companion package that matches the release."""
    without: dict[Package, Many[Minor]] = {}
    """The Python versions for which a companion has no wheel."""
    pypi: Minor | None = None
    """The CUDA build that is on PyPI. The others are on the framework's own index."""
    wheels: dict[ComputePlatform, Annotated[Build, BeforeValidator(_empty_if_absent)]] = {}
    """The release's builds: cpu, and each CUDA version."""
    conda_forge: Many[ComputePlatform] = ()
    """The builds that conda-forge is known to have."""


class Toolkit(Section):
    """One version of CUDA."""

    gcc: int | None = None
    """The newest gcc that this version of nvcc supports."""
    clang: int | None = None
    """The newest clang that this version of nvcc supports."""
    driver: Number | None = None
    """The driver version that this CUDA version was released with."""
    image: ImageName | None = None
    """NVIDIA's devel image."""


class Compatibility(Section):
    """Rows to add to envforge's data. A row for a known release or toolkit updates the existing row."""

    torch: dict[ReleaseNumber, Release] = {}
    paddle: dict[ReleaseNumber, Release] = {}
    cuda: dict[Minor, Toolkit] = {}
