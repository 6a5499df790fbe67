"""The environment variables that the image sets. render/dockerfile.py gives them their values."""

import re
from enum import Flag, auto


class Trait(Flag):
    NONE = 0
    PATH = auto()
    """The value is a path or a list of paths, so a launch entry may build a path from it."""
    FIXED = auto()
    """A value from another machine would break the image, so an import drops that value."""
    WITH_CUDA = auto()
    WITH_NVCC = auto()
    WITH_FAST_COMPILE = auto()


# A framework adds its own variables and its list of CUDA architectures.
_VARIABLES = {
    "PATH": Trait.PATH,
    "CMAKE_PREFIX_PATH": Trait.PATH,
    "PKG_CONFIG_PATH": Trait.PATH,
    "SHELL": Trait.PATH,
    "HOME": Trait.PATH | Trait.FIXED,
    "WORKSPACE": Trait.PATH | Trait.FIXED,
    "BUILD_DIR": Trait.PATH | Trait.FIXED,
    "CONDA_PREFIX": Trait.PATH | Trait.FIXED,
    "CONDA_DEFAULT_ENV": Trait.FIXED,
    "CONDA_SHLVL": Trait.FIXED,
    "CC": Trait.FIXED,
    "CXX": Trait.FIXED,
    "EDITOR": Trait.NONE,
    "USER": Trait.NONE,
    "LANG": Trait.NONE,
    "PIP_CONSTRAINT": Trait.NONE,
    "PIP_BUILD_CONSTRAINT": Trait.NONE,
    "UV_CONSTRAINT": Trait.NONE,
    "UV_BUILD_CONSTRAINT": Trait.NONE,
    "CMAKE_C_COMPILER_LAUNCHER": Trait.NONE,
    "CMAKE_CXX_COMPILER_LAUNCHER": Trait.NONE,
    "CCACHE_COMPILERCHECK": Trait.NONE,
    "TORCH_NO_COMPILER_WRAPPER": Trait.NONE,
    "CCACHE_NODIRECT": Trait.NONE,
    "PYDEVD_GDB_SCAN_SHARED_LIBRARIES": Trait.NONE,
    "CUDA_HOME": Trait.WITH_CUDA | Trait.PATH | Trait.FIXED,
    "LD_LIBRARY_PATH": Trait.WITH_CUDA | Trait.PATH,
    "CUDA_PATH": Trait.WITH_NVCC | Trait.PATH | Trait.FIXED,
    "CUDACXX": Trait.WITH_NVCC | Trait.FIXED,
    "CUDAHOSTCXX": Trait.WITH_NVCC | Trait.FIXED,
    "CUDAARCHS": Trait.WITH_NVCC,
    "CCACHE_NAMESPACE": Trait.WITH_NVCC,
    "FORCE_CUDA": Trait.WITH_NVCC,
    "CCACHE_PREFIX": Trait.WITH_FAST_COMPILE,
    "CCACHE_PREFIX_CPP": Trait.WITH_FAST_COMPILE,
}
# The engine, a framework or the tools themselves may set more of these families.
_FAMILIES = re.compile(
    r"HOSTNAME|\w*CUDA_ARCH_LIST|(PIP|UV)_\w*CONSTRAINT|CMAKE_\w+_LAUNCHER|(CCACHE|PYDEVD)_\w+"
)


def image_variables(*, has_cuda: bool, has_nvcc: bool, has_fast_compile: bool) -> set[str]:
    features = {
        Trait.WITH_CUDA: has_cuda,
        Trait.WITH_NVCC: has_nvcc,
        Trait.WITH_FAST_COMPILE: has_fast_compile,
    }
    names = set(_VARIABLES)
    for trait, is_present in features.items():
        if not is_present:
            names -= variables_with(trait)
    return names


def variables_with(trait: Trait) -> set[str]:
    return {name for name, traits in _VARIABLES.items() if trait in traits}


def is_tool_setting(name: str) -> bool:
    """Whether an image may set this variable, to a value that is not used as a path."""
    if name in _VARIABLES:
        return Trait.PATH not in _VARIABLES[name]
    return bool(_FAMILIES.fullmatch(name))
