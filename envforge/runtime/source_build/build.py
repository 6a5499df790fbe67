"""Builds the tree with the release's own commands, and installs what they leave."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from ..common.jobs import fitting_jobs
from ..common.variables import expand
from .log_filter import run
from .outputs import recording_outputs, remove
from .recipe import HERE, SITE, TREE, WHEELS, Recipe

# The image has these for what is built against the framework. torch would hand BUILD_DIR to CMake, and
# Paddle's nested build of flash-attention would take CUDAARCHS, though it does not compile below 8.0.
_NOT_FOR_THE_FRAMEWORK = ("BUILD_DIR", "CUDAARCHS", "Torch_DIR", "PIP_CONSTRAINT")


def build_variables(recipe: Recipe) -> dict[str, str]:
    variables = {
        **{name: value for name, value in os.environ.items() if name not in _NOT_FOR_THE_FRAMEWORK},
        **{f"CMAKE_{language}_COMPILER_LAUNCHER": "ccache" for language in ("C", "CXX")},
        "CMAKE_CUDA_COMPILER_LAUNCHER": str(HERE / "nvcc-launcher"),
        "CMAKE_PREFIX_PATH": sys.prefix,
        "CMAKE_GENERATOR": "Ninja",
        "NINJA_STATUS": "[%f/%t] ",
        "PIP_ROOT_USER_ACTION": "ignore",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_CACHE_DIR": "1",
        "ENVFORGE_AUTO_REBUILD": "0",
        # CMake itself reads this one. torch hands it the others only after project(), which is too late.
        "CMAKE_TOOLCHAIN_FILE": str(HERE / "hook.cmake"),
    }
    for name, value in recipe.variables.items():
        variables[name] = expand(value, {**variables, "PWD": str(TREE)})
    jobs = variables.setdefault("MAX_JOBS", str(fitting_jobs(TREE)))
    return {"CMAKE_BUILD_PARALLEL_LEVEL": jobs, **variables}


def compile_tree(recipe: Recipe, variables: dict[str, str], *, filters_log: bool) -> None:
    options = [f"-D{name}={variables[name]}" for name in recipe.variables]
    print(
        f"Compiling {recipe.name}: {variables['CMAKE_BUILD_TYPE']}, {variables['MAX_JOBS']} at a time",
        flush=True,
    )
    with recording_outputs():
        for command in recipe.commands:
            run(command, f"`{command}`", variables, options, filters_log=filters_log)
    if recipe.wheel:
        install = 'python -m pip install --quiet --no-deps --no-index --force-reinstall "$1"'
        run(install, "pip install", variables, [str(_wheel(recipe))], filters_log=filters_log)
    elif recipe.parts:
        for target, source in recipe.parts.items():
            shutil.copytree(
                TREE / source, Path(recipe.cpp_install, target), symlinks=True, dirs_exist_ok=True
            )
    elif not (SITE / recipe.name).exists():
        # Headers and CMake files are then where they are in every other image.
        (SITE / recipe.name).symlink_to(TREE / recipe.name)


def _wheel(recipe: Recipe) -> Path:
    """The newest, copied to where it is kept."""
    wheels = sorted((TREE / str(recipe.wheel)).glob("*.whl"), key=os.path.getmtime)
    if not wheels:
        sys.exit(f"The build left no wheel in {recipe.wheel}.")
    remove(WHEELS)
    WHEELS.mkdir()
    return Path(shutil.copy(wheels[-1], WHEELS))
