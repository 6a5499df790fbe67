"""What a wheel says of itself, and the way to wheels that the planner is given."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from typing import Protocol

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from envforge.common.hashing import digest
from envforge.common.platforms import Platform
from envforge.common.versions import minor
from envforge.formats.build_labels import compute_platform_of
from envforge.frameworks.model import Index
from envforge.spec.compatibility import CPU, LIBRARIES, Build

_VERSION_FILES = ("torch/version.py", "paddle/version/__init__.py", "paddle/version.py")
_CUDA_PINS = ("cuda-toolkit", "nvidia-cuda-runtime")


@dataclass(frozen=True)
class WheelFile:
    name: str
    version: Version
    pythons: tuple[str, ...]
    location: str
    """A URL or a path."""
    sha256: str | None = None

    @property
    def is_remote(self) -> bool:
        return "://" in self.location


@dataclass(frozen=True)
class WheelFacts:
    compute_platform: str
    build: Build
    requires: tuple[Requirement, ...]
    """Those that hold in our images."""
    content: str
    """A digest that changes with any file in it."""

    def accepts(self, name: str, version: Version) -> bool:
        return all(r.specifier.contains(version, prereleases=True) for r in self.requires if r.name == name)


class Catalog(Protocol):
    def files(self, index: Index | None, name: str, fits: Callable[[Version], bool]) -> list[WheelFile]:
        """The Linux wheels on that index, or on PyPI. A HostError if it cannot be read."""

    def file_at(self, location: str) -> WheelFile | None:
        """None if it is not named like a wheel for our images."""

    def facts(self, file: WheelFile) -> WheelFacts: ...


def read_facts(wheel: zipfile.ZipFile, version: Version, platform: Platform) -> WheelFacts:
    """Raises ValueError for a wheel that is damaged."""
    names = wheel.namelist()
    metadata = next((name for name in names if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)), None)
    if metadata is None:
        raise ValueError("it has no METADATA")
    declared = map(
        Requirement, BytesHeaderParser().parsebytes(wheel.read(metadata)).get_all("Requires-Dist", ())
    )
    requires = tuple(r for r in declared if not r.marker or r.marker.evaluate(platform.markers))
    for requirement in requires:
        requirement.name = canonicalize_name(requirement.name)
    source = "".join(wheel.read(name).decode(errors="replace") for name in _VERSION_FILES if name in names)
    content = digest([(info.filename, info.CRC) for info in wheel.infolist()])

    cuda = (
        _assigned(source, "cuda|cuda_version") or _pin(requires, *_CUDA_PINS) or compute_platform_of(version)
    )
    if cuda in (None, CPU):
        return WheelFacts(CPU, Build(), requires, content)
    wanted = " ".join(
        f"{r.name} {' '.join(r.extras)}" for r in requires if r.name.startswith(("nvidia", "cuda"))
    )
    brought = set(re.findall(r"[a-z]+", wanted))
    if any("/libcudnn" in name for name in names):
        brought.add("cudnn")
    lacks = [library for library in LIBRARIES if library not in brought]
    compiled = re.search(r"^compiled_cuda_archs\s*=(.*)", source, re.MULTILINE)
    build = Build(
        cudnn=_pin(requires, "nvidia-cudnn") or _assigned(source, "cudnn_version"),
        lacks=("all",) if len(lacks) == len(LIBRARIES) else tuple(lacks),
        archs=tuple(re.findall(r"\d{2,3}", compiled[1])) if compiled else (),
    )
    return WheelFacts(minor(str(cuda)), build, requires, content)


def exact_version(requirement: Requirement) -> str | None:
    return next((s.version for s in requirement.specifier if s.operator in ("==", "===")), None)


def _pin(requires: tuple[Requirement, ...], *names: str) -> str | None:
    pins = (exact_version(r) for r in requires if re.sub(r"-cu\d+$", "", r.name) in names)
    number = re.match(r"\d+(\.\d+){1,3}", next(filter(None, pins), ""))
    return number and number[0]


def _assigned(source: str, names: str) -> str | None:
    match = re.search(
        rf"^(?:{names})\s*(?::[^=\n]+)?=\s*['\"](\d+(?:\.\d+){{1,3}})['\"]", source, re.MULTILINE
    )
    return match and match[1]
