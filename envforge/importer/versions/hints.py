"""What a line says about the versions of Python, the framework and CUDA."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from envforge.common.platforms import AMD64
from envforge.common.versions import minor
from envforge.errors import Place
from envforge.formats.build_labels import CPU_LABEL, find_compute_platform
from envforge.formats.conda import split_match_spec
from envforge.formats.requirement_limits import require_modest
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.data import framework_facts
from envforge.plan.compat_data import toolchain

_CONDA_CUDA = ("pytorch-cuda", "cudatoolkit", "cudatoolkit-dev", "cuda-version", "cuda-toolkit", "cuda")
_PART_OF_CUDA = re.compile(r"cuda-(nvcc|cudart|runtime)|nvidia-cuda-runtime(-cu\d+)?")
_FOR_A_GPU = ("paddlepaddle-gpu", "pytorch-gpu")
_FOR_THE_CPU = ("cpuonly", "pytorch-cpu")


@dataclass(frozen=True)
class VersionHint:
    subject: str
    """python, cuda, cpu, a framework, or one of its companions."""
    versions: SpecifierSet
    source: str
    place: Place
    is_weak: bool = False
    """It only suggests a version, and yields to a line that asks for one."""
    marker: Marker | None = None

    @property
    def is_pin(self) -> bool:
        return any(limit.operator == "==" for limit in self.versions)

    def holds_for(self, python: str) -> bool:
        return _holds(self.marker, python)

    @property
    def is_for_linux(self) -> bool:
        return holds_on_linux(self.marker)


def _holds(marker: Marker | str | None, python: str) -> bool:
    image = {**AMD64.markers, "python_version": python}
    try:
        return not marker or Marker(str(marker)).evaluate({**image, "python_full_version": f"{python}.0"})
    except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName):
        return False


def holds_on_linux(marker: Marker | str | None) -> bool:
    return any(_holds(marker, python) for python in toolchain().python.supported)


def framework_of(package: str) -> str | None:
    """The framework that a package is, or is built for."""
    for name, framework in FRAMEWORKS.items():
        if package in (name, *framework.aliases, *framework_facts(name).companions):
            return name
    return None


def is_companion(package: str) -> bool:
    return any(package in framework_facts(name).companions for name in FRAMEWORKS)


def pip_hints(requirement: Requirement, place: Place) -> Iterator[VersionHint]:
    name, source = canonicalize_name(requirement.name), str(requirement).partition(";")[0].strip()
    limits, url = str(requirement.specifier), unquote(requirement.url or "")
    if wheel := re.search(r"/\w+-(\d[^-/]*)-[^/]*\.whl", url):
        limits = f"=={wheel[1]}"
    for subject, versions, is_weak in _about(name, limits, f"{limits} {url}"):
        yield VersionHint(subject, versions, source, place, is_weak, requirement.marker)
    if wheel and not framework_of(name):
        yield from (replace(hint, marker=requirement.marker) for hint in torch_label_hints(url, name, place))


def conda_hints(text: str, place: Place) -> Iterator[VersionHint]:
    parts = split_match_spec(text)
    if not parts:
        return
    channel, name, limits, build = parts
    if prefix := re.fullmatch(r"=?(\d[\d.]*?)\.?\*?", limits):
        limits = f"=={prefix[1]}.*"
    if name == "python":
        yield VersionHint(name, _of_minor(limits), text, place)
    elif name in _CONDA_CUDA:
        yield VersionHint("cuda", _of_minor(limits), text, place)
    for subject, versions, is_weak in _about(name, limits.replace("=*", ""), f"{limits} {build}"):
        yield VersionHint(subject, versions, text, place, is_weak)
    yield from label_hints(channel, text, place)


def label_hints(text: str, source: str, place: Place) -> Iterator[VersionHint]:
    """From a URL, a channel or a path with a part such as cu121, cuda-11.8 or cpu."""
    for subject, versions in _labelled(text):
        yield VersionHint(subject, versions, source, place, is_weak=True)


def torch_label_hints(url: str, source: str, place: Place) -> Iterator[VersionHint]:
    """From the URL of wheels that are built for one release of torch, with a part such as torch-2.4.0."""
    if match := re.search(r"(?<![a-z])(?:cu\d+)?torch-?([12]\.\d+)(\.[1-9])?", url):
        limits = f"=={match[1]}{match[2] or '.*'}"
        yield VersionHint("torch", SpecifierSet(limits), source, place, is_weak=True)


def specifier(limits: str) -> SpecifierSet:
    """For the release alone, without a build's label. What cannot be read sets no limit."""
    release = re.sub(r"(\.post\d+|\.?(dev|rc|a|b)\d+)*(\+[\w.]+)?(?=,|$)", "", limits.replace("===", "=="))
    try:
        return SpecifierSet(re.sub(r"^=(?!=)", "==", release))
    except InvalidSpecifier:
        return SpecifierSet()


def _about(name: str, limits: str, build: str) -> Iterator[tuple[str, SpecifierSet, bool]]:
    if framework := framework_of(name):
        if name != framework or name in FRAMEWORKS[framework].aliases:  # PyPI's `paddle` is something else
            yield name if is_companion(name) else framework, specifier(limits), False
            yield from ((subject, versions, False) for subject, versions in _labelled(build))
    elif _PART_OF_CUDA.fullmatch(name):
        yield "cuda", _of_minor(limits), True
    if name in _FOR_A_GPU + _FOR_THE_CPU:
        yield "cuda" if name in _FOR_A_GPU else "cpu", SpecifierSet(), False


def _labelled(text: str) -> Iterator[tuple[str, SpecifierSet]]:
    platform = find_compute_platform(text)
    if platform == CPU_LABEL:
        yield "cpu", SpecifierSet()
    elif platform:
        yield "cuda", SpecifierSet(f"=={platform}.*")


def _of_minor(limits: str) -> SpecifierSet:
    """The patch release of Python and of CUDA is the lock's business."""
    pin = re.fullmatch(r"={1,3}(\d+(?:\.\d+)*)(?:\.\*)?", limits)
    return specifier(f"=={minor(pin[1])}.*" if pin else limits)


def python_hint(limits: str, source: str, place: Place) -> VersionHint:
    require_modest(limits, place)
    return VersionHint("python", _of_minor(limits.replace(" ", "")), source, place)
