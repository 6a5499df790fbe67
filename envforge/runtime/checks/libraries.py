"""The cuDNN, cuBLAS, CUDA runtime and libstdc++ that really load are ones that the framework works with."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import itertools
import os
import shlex
import shutil
from pathlib import Path
from typing import Any, Callable

from .probe import Failed, output_of, report, require
from .shared_libraries import (
    cublas_version,
    cudnn_version,
    is_compatible,
    libstdcxx_version,
    mapped,
    numbers,
    run_in_fork,
    runtime_version,
)

_LIBRARIES: dict[str, tuple[str, Callable[[str], str | None]]] = {
    "cuDNN": ("libcudnn", cudnn_version),
    "cuBLAS": ("libcublas", cublas_version),
    "CUDA runtime": ("libcudart", runtime_version),
}
# A library, and the one that it links to. The loader seeks that anew, and LD_LIBRARY_PATH outranks a wheel.
_PARTNERS = (("libcublas", "libcublasLt"), ("libcusparse", "libnvJitLink"), ("libcusolver", "libcusparse"))


def check(expected: Any) -> str:
    """In an image, `expected` also has the planned `cuda` and `cudnn`, and each library's `folders`."""
    name = expected["framework"] or "plain"
    framework = importlib.import_module(f".{name}_cuda", __package__)
    cuda, cudnn = framework.built_for()
    if "cuda" in expected and name == "plain":
        cuda, cudnn = expected["cuda"], expected["cudnn"]
    elif "cuda" in expected:
        built, planned = (f"CUDA {version}" if version else "the CPU" for version in (cuda, expected["cuda"]))
        require(built == planned, f"{name} is built for {built}, not for {planned}")
    found, faults = [], []
    for label, built_for in (("cuDNN", cudnn), ("cuBLAS", cuda), ("CUDA runtime", cuda)):
        try:
            found += [_examined(label, framework, built_for, expected)] if built_for else []
        except Failed as fault:
            faults.append(str(fault))
    require(not faults, "; ".join(faults))
    if cuda:
        _require_one_origin(framework)
    return "; ".join([*found, _libstdcxx()])


def load(label: str, framework: Any) -> list[tuple[str, str | None]]:
    """The path and version of each copy that the framework ends up with."""
    name, version_of = _LIBRARIES[label]
    framework.open_library(name)
    return [(path, version_of(path)) for path in mapped(rf"{name}(-[0-9a-f]+)?\.so")]


def _examined(label: str, framework: Any, built_for: str, expected: Any) -> str:
    try:
        copies = run_in_fork(lambda: load(label, framework))
    except Failed as fault:
        raise Failed(f"{label} does not load: {fault}") from None
    if not copies and label == "CUDA runtime":
        return f"{label} {built_for}, linked into {expected['framework']}"
    require(copies, f"no {label} loads")
    require(len(copies) == 1, f"{label} loads twice, from {' and '.join(path for path, _ in copies)}")
    ((path, version),) = copies
    described = f"{label} {version or '(of unknown version)'} from {path}"
    wanted = built_for if label == "cuDNN" else f"CUDA {built_for}"
    needs = f"{expected['framework']} was built for" if expected["framework"] else "the spec has"
    if version and not is_compatible(version, built_for):
        with contextlib.suppress(Failed):
            # The version is that of the parts, so the path alone may blame a sound libcudnn.
            strays = _stray_parts(path, framework) if label == "cuDNN" else []
            described += f", with parts from {Path(strays[0]).parent}," if strays else ""
        raise Failed(f"{described} loads, but {needs} {wanted}")
    folders = expected.get("folders", {}).get(label, ["/"])
    is_ours = any(Path(folder).resolve() in Path(path).parents for folder in folders)
    require(is_ours, f"{described} loads, and not the environment's")
    if label == "cuDNN":
        locked = numbers(expected.get("cudnn") or version)[:3]
        require(
            numbers(version)[: len(locked)] == locked,
            f"{described} loads, but {expected.get('cudnn')} is locked",
        )
        strays = _stray_parts(path, framework)
        require(not strays, f"cuDNN from {path} loads a part of another cuDNN: {' and '.join(strays)}")
    return described


def _stray_parts(cudnn: str, framework: Any) -> list[str]:
    """From version 8 on, libcudnn only opens the libraries that do the work, and searches for them anew."""

    def parts() -> list[str]:
        framework.open_library("libcudnn")
        for name in ("cudnnOpsVersionCheck", "cudnnOpsInferVersionCheck"):
            getattr(ctypes.CDLL(cudnn), name, lambda: None)()
        return mapped("libcudnn_")

    try:
        return [path for path in run_in_fork(parts) if Path(path).parent != Path(cudnn).parent]
    except Failed as fault:
        raise Failed(f"a part of cuDNN does not load: {fault}") from None


def _require_one_origin(framework: Any) -> None:
    """Across releases the names stay the same, so a mixed pair loads until a symbol is missing."""

    def copies() -> dict[str, list[str]]:
        framework.open_library("libcublas")
        return {name: mapped(rf"{name}(-[0-9a-f]+)?\.so") for pair in _PARTNERS for name in pair}

    loaded = run_in_fork(copies)
    for name, partner in _PARTNERS:
        for path, other in itertools.product(loaded[name], loaded[partner]):
            # cuBLASLt ships with cuBLAS. The others have packages of their own, in a folder each.
            if name == "libcublas":
                is_mixed = Path(path).parent != Path(other).parent
            else:
                is_mixed = _is_a_wheels(path) and not _is_a_wheels(other)
            require(not is_mixed, f"CUDA libraries of mixed origins load: {path} with {other}")


def _is_a_wheels(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)


def _libstdcxx() -> str:
    path = mapped(r"libstdc\+\+\.so")[0]
    version = libstdcxx_version(path)
    described = f"libstdc++ with GLIBCXX {version} from {path}"
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    # Not through ccache, which itself does not start on an old libstdc++.
    folders = (folder for folder in os.get_exec_path() if folder != "/opt/envforge/fast/bin")
    program = shutil.which(compiler[0], path=os.pathsep.join(folders))
    linked = output_of(program, *compiler[1:], "-print-file-name=libstdc++.so") if program else ""
    if Path(linked).is_absolute():
        needed = libstdcxx_version(linked)
        fault = f"{described} loads, but what {compiler[-1]} compiles may need {needed}"
        require(numbers(version) >= numbers(needed), fault)
    return described


if __name__ == "__main__":
    report(check)
