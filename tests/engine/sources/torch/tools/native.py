"""Runs CMake for setup.py and for build_libtorch.py."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSION = (ROOT / "version.txt").read_text().strip()
RELEASE = tuple(int(part) for part in VERSION.split(".")[:2])


def is_on(value):
    return (value or "").upper() in ("1", "ON", "TRUE", "Y", "YES")


def build_type():
    if is_on(os.environ.get("DEBUG")):
        return "Debug"
    return "RelWithDebInfo" if is_on(os.environ.get("REL_WITH_DEB_INFO")) else "Release"


def cmake(folder, *arguments):
    print("cmake", *arguments, flush=True)
    if subprocess.run(["cmake", *arguments], cwd=folder).returncode:
        sys.exit(1)


def build(folder, python, **options):
    """Returns CMake's cache. A folder that has one keeps its settings."""
    os.environ.setdefault("CMAKE_BUILD_TYPE", build_type())
    folder.mkdir(exist_ok=True)
    cache = folder / "CMakeCache.txt"
    if not cache.exists():
        # Later releases leave this to CMakeLists.txt, which does it only after project().
        if RELEASE < (2, 12):
            options.update(item for item in os.environ.items() if re.match("USE_|BUILD_|CMAKE_", item[0]))
        options.update(BUILD_PYTHON=python, CMAKE_INSTALL_PREFIX=ROOT / "torch")
        options.update(Python_EXECUTABLE=sys.executable)
        cmake(folder, "-GNinja", *(f"-D{name}={value}" for name, value in sorted(options.items())), str(ROOT))
    jobs = ["-j", os.environ["MAX_JOBS"]] if "MAX_JOBS" in os.environ else []
    cmake(folder, "--build", ".", "--target", "install", "--config", os.environ["CMAKE_BUILD_TYPE"], *jobs)
    return dict(re.findall(r"^(\w+):\w+=(.*)$", cache.read_text(), re.MULTILINE))
