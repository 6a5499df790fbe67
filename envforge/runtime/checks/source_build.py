"""A source build is what the spec asked for, by CMake's account and by the framework's own."""

from __future__ import annotations

import importlib
import json
import re
from pathlib import Path
from typing import Any

from .probe import report, require, require_equal


def check(expected: Any) -> str:
    records = Path(expected["records"])
    built = json.loads((records / "built.json").read_bytes())
    configured = records / "configured.txt"
    require(
        configured.exists(), "CMake did not read envforge's CMAKE_TOOLCHAIN_FILE, so nothing can be read back"
    )
    settings = dict(line.split("=", 1) for line in configured.read_text().splitlines())
    commits = [built["commit"]]
    if built["version"]:
        found, wanted = (
            ".".join(version.split(".")[:2]) for version in (built["version"], expected["version"])
        )
        require_equal("the source's version", found, wanted)
    facts = [expected["version"]]
    if expected["module"]:
        own = _BUILD_INFO[expected["module"]](importlib.import_module(expected["module"]))
        require_equal("its version", own["version"].partition("+")[0], expected["version"])
        commits += re.findall(r"^[0-9a-f]{40}$", own["commit"])
        settings.update(own["settings"])
        require_equal("its CUDA", own["cuda"] or "none", expected["cuda"] or "none")
        require(own["has_cudnn"] or not expected["has_cudnn"], "the build left cuDNN out")
        require(expected["has_cudnn"] or not own["has_cudnn"], "it has cuDNN, which the spec leaves out")
    for commit in commits if expected["commit"] else ():
        require_equal("its commit", commit, expected["commit"])
    facts += [f"commit {built['commit'][:10]}"] if built["commit"] else []
    require_equal("its build type", settings.get("CMAKE_BUILD_TYPE"), expected["build_type"])
    facts += [expected["build_type"], f"CUDA {expected['cuda']}" if expected["cuda"] else "CPU"]
    for name in expected["imports"]:
        facts.append(f"imported {importlib.import_module(name).__name__}")
    return f"{', '.join(facts)}; {_compare_switches(expected['switches'], settings)}"


def _compare_switches(wanted: dict[str, bool], settings: dict[str, str]) -> str:
    read = {
        name: settings[name].upper() in ("1", "ON", "TRUE", "YES", "Y") for name in wanted if name in settings
    }
    turned = [f"{name} {'on' if is_on else 'off'}" for name, is_on in read.items() if is_on != wanted[name]]
    require(not turned, f"contrary to the spec, the build turned {', '.join(turned)}")
    unknown = [name for name in wanted if name not in read]
    return " ".join(f"{name}={int(is_on)}" for name, is_on in read.items()) + (
        f"; not read back, as the source declares no such option: {', '.join(unknown)}" if unknown else ""
    )


def _torch(torch: Any) -> dict[str, Any]:
    settings = dict(re.findall(r"\b(USE_\w+|BUILD_TYPE)=(\w+)", torch.__config__.show()))
    return {
        "version": str(torch.__version__),
        "commit": torch.version.git_version,
        "cuda": torch.version.cuda,
        "has_cudnn": torch.backends.cudnn.is_available(),
        "settings": {
            name.replace("BUILD_TYPE", "CMAKE_BUILD_TYPE"): value for name, value in settings.items()
        },
    }


def _paddle(paddle: Any) -> dict[str, Any]:
    has_cuda = paddle.is_compiled_with_cuda()
    return {
        "version": paddle.version.full_version,
        "commit": paddle.version.commit,
        "cuda": has_cuda and ".".join(paddle.version.cuda().split(".")[:2]),
        "has_cudnn": has_cuda and paddle.version.cudnn() != "False",
        "settings": {},
    }


_BUILD_INFO = {"torch": _torch, "paddle": _paddle}

if __name__ == "__main__":
    report(check)
