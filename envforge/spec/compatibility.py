"""Rows of compatibility data. envforge's own data files and a spec's `compatibility:` have the same form."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from envforge.formats.validation import Section
from envforge.spec.cuda import Architectures
from envforge.spec.values import ImageName, Many, Text, matching

CPU = "cpu"
LIBRARIES = ("cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "nvrtc")

Number = Annotated[Text, matching(r"\d{1,4}(\.\d{1,4}){0,3}", "a version", "Write one like 9.1.0.")]
Minor = Annotated[Text, matching(r"\d{1,2}\.\d{1,2}", "a version with two parts", "Write one like 12.4.")]
ReleaseNumber = Annotated[Text, matching(r"\d+\.\d+\.\d+", "a release", "Write one like 2.6.0.")]
ComputePlatform = Annotated[
    Text, matching(r"cpu|\d{1,2}\.\d{1,2}", "a build", "Write cpu, or a CUDA such as 12.4.")
]
Package = Annotated[str, matching(r"[a-z0-9][a-z0-9-]*", "a package", "Write its name in lower case.")]
Library = Annotated[
    str, matching("|".join(["all", *LIBRARIES]), "a library", f"Write all, or from {', '.join(LIBRARIES)}.")
]


def _empty_if_absent(value: Any) -> Any:
    return {} if value is None else value


class Build(Section):
    """One wheel of a release."""

    cudnn: Number | None = None
    """The cuDNN that it brings, or else was built for."""
    lacks: Many[Library] = ()
    """NVIDIA's libraries that it does not bring, or all."""
    archs: Architectures = ()
    """The GPU architectures that it has code for."""
    suffix: Annotated[str, matching(r"(\.post\d+)?", "a suffix", "Write one like .post112.")] = ""
    """What its version ends in, for Paddle 2."""

    @property
    def missing(self) -> tuple[str, ...]:
        return LIBRARIES if "all" in self.lacks else self.lacks


class Release(Section):
    """One release of a framework."""

    python: Many[Minor] = ()
    """The Python versions that it has wheels for."""
    companions: dict[Package, Number] = {}
    """The version of each package that goes with it."""
    without: dict[Package, Many[Minor]] = {}
    """The Python versions for which a companion has no wheel."""
    pypi: Minor | None = None
    """The CUDA build that is on PyPI. The others are on the framework's own index."""
    wheels: dict[ComputePlatform, Annotated[Build, BeforeValidator(_empty_if_absent)]] = {}
    """Its builds: cpu, and each CUDA version."""
    conda_forge: Many[ComputePlatform] = ()
    """The builds that conda-forge is known to have."""


class Toolkit(Section):
    """One version of CUDA."""

    gcc: int | None = None
    """The newest gcc that its nvcc takes."""
    clang: int | None = None
    """The newest clang that its nvcc takes."""
    driver: Number | None = None
    """The driver that it was released with."""
    image: ImageName | None = None
    """NVIDIA's devel image."""


class Compatibility(Section):
    """Rows to add to envforge's data. One for a known release or toolkit amends it."""

    torch: dict[ReleaseNumber, Release] = {}
    paddle: dict[ReleaseNumber, Release] = {}
    cuda: dict[Minor, Toolkit] = {}
