"""Compiles an extension's source against this environment, with no build isolation."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from ..common.build_types import compiler_variables
from ..common.jobs import fitting_jobs
from ..common.variables import expand
from .recipe import Recipe, run

_CMAKE_BUILD_TYPES = {
    "release": "Release",
    "relwithdebinfo": "RelWithDebInfo",
    "debug": "Debug",
    "asan": "Debug",
}
# Without these, their setup.py downloads a wheel and compiles nothing.
_FORCE_BUILD = ("FLASH_ATTENTION_FORCE_BUILD", "MAMBA_FORCE_BUILD", "CAUSAL_CONV1D_FORCE_BUILD")


def pip(*arguments: object, variables: dict[str, str] | None = None) -> None:
    # The constraints are for what a user installs later. An extension is built whatever they say of it.
    env = {name: value for name, value in (variables or os.environ).items() if name != "PIP_CONSTRAINT"}
    options = ["--no-deps", "--no-index", "--no-cache-dir", "--disable-pip-version-check"]
    run(sys.executable, "-m", "pip", *arguments, *options, what=f"pip {arguments[0]}", env=env)


def build(recipe: Recipe) -> list[Path]:
    """Returns a wheel; or for a project that has only CMake, its libraries."""
    work = recipe.work_folder
    # setuptools would keep files that are gone, and miss a changed header.
    for stale in (work / "wheel", *work.glob("build/lib*"), *work.glob("build/bdist*")):
        shutil.rmtree(stale, ignore_errors=True)
    (work / "wheel").mkdir(parents=True)
    variables = _variables(recipe, work)
    print(f"Compiling {recipe.name}: {recipe.build_type}, {variables['MAX_JOBS']} at a time", flush=True)
    for index, command in enumerate(recipe.before):
        label = f"before[{index}]"
        run(
            "bash",
            "-e",
            "-o",
            "pipefail",
            "-c",
            command,
            label,
            what=label,
            cwd=recipe.project,
            env=variables,
        )
    if not _is_python_project(recipe.project):
        return _with_cmake(recipe, work / "build", variables)
    pip(
        "wheel",
        "-v",
        "--no-build-isolation",
        f"--wheel-dir={work}/wheel",
        recipe.project,
        variables=variables,
    )
    return list((work / "wheel").iterdir())


def _is_python_project(project: Path) -> bool:
    """A CMake project may have a pyproject.toml for its linters alone."""
    pyproject = project / "pyproject.toml"
    tables = pyproject.exists() and re.search(rb"\[(project|build-system)\]", pyproject.read_bytes())
    return bool(tables) or (project / "setup.py").exists() or not (project / "CMakeLists.txt").exists()


def _with_cmake(recipe: Recipe, folder: Path, variables: dict[str, str]) -> list[Path]:
    options = [
        "-GNinja",
        "-DCMAKE_BUILD_RPATH=$ORIGIN",
        f"-DCMAKE_BUILD_TYPE={variables['CMAKE_BUILD_TYPE']}",
        *(f"-D{name}_EXECUTABLE={sys.executable}" for name in ("Python", "Python3", "PYTHON")),
        *shlex.split(variables.get("CMAKE_ARGS", "")),
    ]
    run(
        "cmake",
        "--no-warn-unused-cli",
        "-S",
        recipe.project,
        "-B",
        folder,
        *options,
        what="cmake",
        env=variables,
    )
    run("cmake", "--build", folder, what="cmake --build", env=variables)
    return [
        path for path in sorted(folder.rglob("*.so*")) if path.is_file() and "CMakeFiles" not in path.parts
    ]


def _variables(recipe: Recipe, work: Path) -> dict[str, str]:
    jobs = str(recipe.jobs or fitting_jobs(recipe.source))
    (work / "setup.cfg").write_text(f"[build]\nbuild_base = {work}/build\n[egg_info]\negg_base = {work}\n")
    variables = {
        **os.environ,
        **dict.fromkeys(("MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"), jobs),
        **dict.fromkeys(_FORCE_BUILD, "TRUE"),
        **dict.fromkeys(
            ("CMAKE_BUILD_TYPE", "SKBUILD_CMAKE_BUILD_TYPE"), _CMAKE_BUILD_TYPES[recipe.build_type]
        ),
        "NVCC_THREADS": "1",
        "ENVFORGE_AUTO_REBUILD": "0",  # a setup.py may import its own package
        "DIST_EXTRA_CONFIG": f"{work}/setup.cfg",
        "SKBUILD_BUILD_DIR": f"{work}/build",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    if recipe.folder is not None:  # the image has no git history to take a version from
        variables.setdefault("SETUPTOOLS_SCM_PRETEND_VERSION", "0.0.0")
    for name, value in recipe.env.items():
        variables[name] = expand(value, {**variables, "PWD": str(recipe.project)})
    if recipe.build_type == "release" and not recipe.editable:
        return variables
    return compiler_variables(recipe.build_type, variables)
