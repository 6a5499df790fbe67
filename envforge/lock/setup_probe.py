"""Usage: setup_probe.py FACTS

Runs ./setup.py until it calls setup(), and saves the dependencies that it passes. The framework and the build
tools are not installed here, so every module that is missing gets a stand-in.
"""

import json
import os
import re
import runpy
import sys
from collections.abc import Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

_ALWAYS_REPLACED = ("setuptools", "distutils", "pkg_resources", "skbuild", "torch", "paddle")


class _Anything(MagicMock):
    def __mro_entries__(self, _: object) -> tuple[type, ...]:
        return (type("Base", (), {"__init__": lambda *_, **__: None, "with_options": _Anything()}),)


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return _KNOWN.get(name, _Anything())


class _StandIns(MetaPathFinder, Loader):
    def __init__(self, only: Sequence[str] = ()) -> None:
        self._only = only

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        top = name.partition(".")[0]
        # The standard library tries modules of other systems, and has to hear that they are missing.
        is_ours = top in self._only if self._only else top not in (*sys.stdlib_module_names, "org", "java")
        return ModuleSpec(name, self, is_package=True) if is_ours else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _lines(value: Any) -> Iterator[str]:
    for item in value.splitlines() if isinstance(value, str) else value or ():
        for line in item.splitlines() if isinstance(item, str) else ():
            if line := re.sub(r"(^|\s)#.*", "", line).strip():
                yield line


def _setup(**arguments: Any) -> None:
    lines = [*_lines(arguments.get("install_requires"))]
    for key, group in (arguments.get("extras_require") or {}).items():
        extra, _, marker = key.partition(":")
        if not extra or extra.replace("_", "-") in (name.replace("_", "-") for name in _FACTS["extras"]):
            lines += (f"{line}; {marker}" if marker else line for line in _lines(group))
    Path(_FACTS["answer"]).write_text(json.dumps(lines))
    os._exit(0)


if __name__ == "__main__":
    _FACTS = json.loads(sys.argv[1])
    _KNOWN: dict[str, Any] = {
        "setup": _setup,
        "__version__": _FACTS["version"],
        "version": _Anything(cuda=_FACTS["cuda"], hip=None),
        "cuda": _Anything(**{"is_available.return_value": bool(_FACTS["cuda"])}),
        "CUDA_HOME": _FACTS["cuda"] and "/usr/local/cuda",
        "ROCM_HOME": None,
        "IS_HIP_EXTENSION": False,
        "parse_requirements": lambda text: list(_lines(text)),
        "parse_version": lambda text: tuple(map(int, re.findall(r"\d+", str(text)))),
        **dict.fromkeys(("find_packages", "find_namespace_packages", "include_paths"), lambda *_, **__: []),
    }
    sys.meta_path = [_StandIns(_ALWAYS_REPLACED), *sys.meta_path, _StandIns()]
    sys.argv, sys.path = ["setup.py", "egg_info"], [str(Path.cwd()), *sys.path]
    runpy.run_path(str(Path("setup.py").absolute()), run_name="__main__")
