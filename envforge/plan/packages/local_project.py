"""A project in the workspace that needs no build: it gets its dependencies, and is imported in place."""

import re
from pathlib import Path

from envforge.common.files import display_path, read_text
from envforge.errors import InputError, Place
from envforge.plan.extensions.declared import read_declared
from envforge.plan.packages.pyproject import declared_dependencies, read_pyproject

_COMPILING = {
    "setup.py": r"\b(ext_modules|cythonize|cpp_extension|cffi_modules|skbuild)\b",
    "pyproject.toml": r"\b(ext-modules|scikit_build_core|mesonpy)\b",
}


def has_code_to_compile(folder: Path) -> bool:
    return any(
        re.search(rf"(?m)^[^#\n]*{pattern}", read_text(folder / name))
        for name, pattern in _COMPILING.items()
        if (folder / name).is_file()
    )


def dependencies_of(folder: Path, extras: list[str], place: Place) -> tuple[list[str], tuple[str, ...]]:
    """The requirements, and notes."""
    project = read_pyproject(folder, place).project
    is_listed = project and project.lists_dependencies(extras)
    if not is_listed and has_code_to_compile(folder):
        remedy = "List it under `extensions`, which takes the place of this entry."
        raise InputError(f"the project in {display_path(folder)} has code to compile", remedy, place=place)
    if not any((folder / name).is_file() for name in ("pyproject.toml", "setup.py")):
        remedy = "Name the folder that has one. A CMake project goes under `extensions`."
        raise InputError(f"{display_path(folder)} has no pyproject.toml or setup.py", remedy, place=place)
    if is_listed or not (folder / "setup.py").is_file():
        return declared_dependencies(folder, extras, place), ()
    declared = read_declared(folder, extras, place)
    why = "computes its dependencies, and is not run; list any that are missing under `packages`"
    notes = () if declared.is_complete else (f"{place}: {display_path(folder / 'setup.py')} {why}",)
    return list(declared.requires or ()), notes
