"""Paths and names that are the same in every image."""

SERVICE = "dev"
DEFAULT_SPEC = "envforge.yaml"

WORKSPACE = "/workspace"
HOME = "/home/dev"
CACHE = f"{HOME}/.cache"
BUILDS = f"{CACHE}/build"
CA_BUNDLE = "/run/secrets/ca-bundle"

ENV_PREFIX = "/opt/env"
PYTHON = f"{ENV_PREFIX}/bin/python"

# conda and gdb have a Python of their own, so that they put no limit on the user's packages.
TOOLS_PREFIX = "/opt/envforge/conda"
TOOLS_PYTHON = f"{TOOLS_PREFIX}/bin/python"
TOOLS_BIN = "/opt/envforge/bin"
GDB = f"{TOOLS_BIN}/gdb"
CUDA_GDB = f"{TOOLS_BIN}/cuda-gdb"
# The package `envforge.runtime`.
RUNTIME = "/opt/envforge/runtime"
DEBUG = "/opt/envforge/debug"
ADAPTER = f"{DEBUG}/adapter"
FAST = "/opt/envforge/fast"
EXTENSIONS = "/opt/envforge/extensions"
SHIMS = "/opt/envforge/shims"
WITH_ASAN = f"{TOOLS_BIN}/with-asan"
REBUILD = f"{TOOLS_BIN}/envforge-rebuild"
# A source build: its recipe and records, the tree that is compiled, and a folder from outside the workspace.
SOURCE_BUILD = "/opt/envforge/source"
SOURCE_TREE = "/opt/source"
CHECKOUT = "/checkout"
SOURCE_COMMAND = f"{TOOLS_BIN}/envforge-source"
# Links to what has a version in its path, for the files that every image shares.
LINKS = "/opt/envforge/links"

# Links to the one toolkit and the one cuDNN, wherever they came from.
CUDA_HOME = "/opt/envforge/cuda"
BASE_CUDA = "/usr/local/cuda"


def site_packages(python_minor: str) -> str:
    return f"{ENV_PREFIX}/lib/python{python_minor}/site-packages"
