"""The import hooks that .pth files install. This file is copied into site-packages.

Every start of Python imports it, so it loads the rest of envforge's runtime only when a hook is needed.
"""

# ruff: noqa: PTH110, PTH120, PTH208 - pathlib would slow every start of Python

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SITE = os.path.dirname(__file__)
# By module: the function through which each of its JIT builds passes, and ours that takes its place.
_JIT_FUNCTIONS = {
    "torch.utils.cpp_extension": ("_jit_compile", "torch_build"),
    "paddle.utils.cpp_extension.cpp_extension": ("load", "paddle_build"),
}


def _runtime(module: str) -> Any:
    import importlib.util

    if "envforge_runtime" not in sys.modules:
        package = ModuleSpec("envforge_runtime", loader=None)
        package.submodule_search_locations = ["/opt/envforge/runtime"]
        sys.modules[package.name] = importlib.util.module_from_spec(package)
    return importlib.import_module(f"envforge_runtime.{module}")


class _JitFinder:
    def find_spec(self, name: str, path: Any = None, *_: object) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in _JIT_FUNCTIONS else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_wrap(module: Any) -> None:
                execute(module)
                _wrap_jit_function(module, *_JIT_FUNCTIONS[name])

            spec.loader.exec_module = execute_and_wrap
        return spec  # type: ignore[no-any-return]


def _wrap_jit_function(module: Any, theirs: str, ours: str) -> None:
    import functools

    original = getattr(module, theirs, None)
    if original is None:  # a source build may have renamed it
        return

    @functools.wraps(original)
    def build(*args: Any, **kwargs: Any) -> Any:
        return getattr(_runtime("hooks.jit"), ours)(original, args, kwargs)

    setattr(module, theirs, build)


def watch_jit_builds() -> None:
    sys.meta_path.insert(0, _JitFinder())


class _ExtensionFinder:
    """Imports a local extension from a build of the sources as they are now.

    It comes before sys.path, where the workspace may offer the same package without its compiled files.
    """

    def __init__(self, extension: str, packages: list[str], *, is_editable: bool) -> None:
        self._extension, self._packages, self._is_editable = extension, packages, is_editable
        self._folder: str | None = None

    def folder(self) -> str:
        if self._folder is None:
            self._folder = str(_runtime("extensions.freshness").folder_to_import(self._extension))
        return self._folder

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._packages:
            return None
        folder = self.folder()
        return PathFinder.find_spec(name, [folder]) if self._is_editable else None


def watch_extension(name: str, packages: list[str], libraries: list[str], *, is_editable: bool) -> None:
    """`libraries` are those that are loaded by their path, since they are in no package."""
    # A rebuild may have added packages.
    added = f"{os.environ.get('BUILD_DIR')}/extensions/{name}/packages"
    if os.path.exists(added):
        packages = [*packages, *os.listdir(added)]
    finder = _ExtensionFinder(name, packages, is_editable=is_editable)
    sys.meta_path.insert(0, finder)
    if libraries:
        _redirect_libraries(libraries, finder)


def _redirect_libraries(libraries: list[str], finder: _ExtensionFinder) -> None:
    """torch.ops.load_library goes through ctypes."""
    import ctypes

    load = ctypes.CDLL.__init__
    paths = {f"{_SITE}/{library}": library for library in libraries}

    def load_current(self: Any, name: Any, *args: Any, **kwargs: Any) -> None:
        if library := name and paths.get(os.path.realpath(name)):
            name = f"{finder.folder()}/{library}"
        load(self, name, *args, **kwargs)

    ctypes.CDLL.__init__ = load_current  # type: ignore[method-assign]


class _FrameworkFinder:
    """In the source's own folder, Python would otherwise import the package that is not built."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._has_checked = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self._package:
            return None
        if not self._has_checked:
            self._has_checked = True
            _runtime("source_build.freshness").warn_if_stale()
        return PathFinder.find_spec(name, [_SITE])


def watch_framework(package: str) -> None:
    sys.meta_path.insert(0, _FrameworkFinder(package))
