"""The lock, as the lists that the installers in the build read."""

import re
from collections.abc import Iterable

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envforge.common import layout
from envforge.common.versions import major
from envforge.frameworks import FRAMEWORKS
from envforge.lock.model import CondaPins, Pins, PipPackage
from envforge.plan.compat_data import cuda_facts, toolchain
from envforge.plan.model import Plan
from envforge.plan.releases import caps_of


def framework_wheels(plan: Plan, pins: Pins) -> list[PipPackage]:
    distribution = plan.framework and plan.framework.distribution
    return [
        package
        for package in pins.pip.packages
        if package.name == distribution or (package.index and not plan.requests.index_of(package.name))
    ]


def named_indexes(plan: Plan, pins: Pins) -> dict[str, list[PipPackage]]:
    """The packages of each of the spec's own indexes that has any."""
    groups: dict[str, list[PipPackage]] = {}
    for package in pins.pip.packages:
        if package.index and plan.requests.index_of(package.name):
            groups.setdefault(package.index, []).append(package)
    return dict(sorted(groups.items()))


def cuda_wheels(plan: Plan, pins: Pins) -> list[PipPackage]:
    """They are large, and change only with the framework, so they get a layer of their own."""
    is_nvidias = re.compile(r"nvidia-.*|triton").fullmatch
    return [
        p
        for p in pins.pip.packages
        if plan.cuda and is_nvidias(p.name) and p.file and p.file.endswith(".whl") and not p.index
    ]


def package_lists(plan: Plan, pins: Pins) -> dict[str, str]:
    """Keyed by their paths in the build context."""
    wheels, libraries = framework_wheels(plan, pins), cuda_wheels(plan, pins)
    for_build = [
        p for p in pins.pip.packages if pins.source and p.name in pins.source.built_with and not p.index
    ]
    caps = [cap.requires for cap in caps_of(plan.framework)] if plan.framework else []
    caps = [cap for cap in caps if canonicalize_name(Requirement(cap).name) not in plan.requests.overruled]
    arch = plan.project.platform.arch
    lists = {
        **{f"index-{name}.txt": _pip_lines(packages) for name, packages in named_indexes(plan, pins).items()},
        **{
            f"{name}.txt": [f"{name}=={installer.version} --hash=sha256:{installer.sha256[arch]}"]
            for name, installer in toolchain().installers.items()
        },
        "tools.txt": _conda_lines(pins.tools),
        "conda.txt": _conda_lines(pins.conda),
        "pip.txt": _pip_lines(
            p for p in pins.pip.packages if not p.index and p not in wheels + libraries + for_build
        ),
        "constraints.txt": [*_framework_pins(plan, pins), *caps, *_cudnn_pins(plan, pins)],
        "build-constraints.txt": _framework_pins(plan, pins),
        "conda-pinned.txt": _conda_constraints(plan),
    }
    if wheels:
        lists["framework.txt"] = _pip_lines(wheels, "===" if plan.cuda else "==")
    if plan.source_build:
        lists["source.txt"] = _pip_lines(for_build)
    if libraries:
        lists["cuda.txt"] = _pip_lines(libraries)
    if paths := plan.requests.import_paths:
        lists["workspace.pth"] = [f"{layout.WORKSPACE}/{path}".removesuffix("/.") for path in paths]
    header = "# Rendered by envforge from the lock."
    return {f"locked/{name}": "\n".join([header, *lines, ""]) for name, lines in lists.items()}


def _conda_lines(pins: CondaPins) -> list[str]:
    return [f"{package.channel} {package.file} {package.sha256}" for package in pins.packages]


def _pip_lines(packages: Iterable[PipPackage], equals: str = "==") -> list[str]:
    return [
        (f"{package.name} @ {package.url}" if package.url else f"{package.name}{equals}{package.version}")
        + (f" --hash=sha256:{package.sha256}" if package.sha256 else "")
        for package in packages
    ]


def _framework_pins(plan: Plan, pins: Pins) -> list[str]:
    if not plan.framework:
        return []
    framework = FRAMEWORKS[plan.framework.name]
    installed = {**pins.conda.provided, **{package.name: package.version for package in pins.pip.packages}}
    if plan.source_build:
        installed[plan.framework.distribution] = plan.framework.version
    held = [name for name in (plan.framework.distribution, *plan.framework.companions) if name in installed]
    # No version is below 0, which rules out the framework's other names.
    rivals = [f"{name}<0" for name in framework.aliases if name != plan.framework.distribution]
    return [*(f"{name}=={installed[name]}" for name in held), *rivals]


def _cudnn_pins(plan: Plan, pins: Pins) -> list[str]:
    if not (plan.cuda and plan.cuda.cudnn):
        return []
    names = (f"nvidia-cudnn-cu{cuda}" for cuda in sorted({*cuda_facts().drivers, major(plan.cuda.version)}))
    return [f"{name}=={pins.cudnns[name]}" if name in pins.cudnns else f"{name}<0" for name in names]


def _conda_constraints(plan: Plan) -> list[str]:
    aliases = FRAMEWORKS[plan.framework.name].aliases if plan.framework else ()
    cuda = ("cuda-version", "cudatoolkit", "cudnn") if plan.cuda else ()
    held = [request for request in plan.requests.conda if request.name in ("python", *aliases, *cuda)]
    return [request.text for request in (*held, *plan.requests.conda_constraints)]
