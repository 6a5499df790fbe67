"""A stand-in for PyTorch: the same ways to build it, and a few seconds of compiling."""

import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Distribution, setup

ROOT = Path(__file__).resolve().parent
sys.path.insert(0, str(ROOT))  # a build backend leaves the tree off the path

from tools import native  # noqa: E402


class BinaryDistribution(Distribution):
    def has_ext_modules(self):
        return True


def commit():
    if not (ROOT / ".git").exists():
        return "Unknown"
    result = subprocess.run(["git", "rev-parse", "HEAD"], cwd=ROOT, capture_output=True, text=True)
    return "Unknown" if result.returncode else result.stdout.strip()


def version(sha):
    if chosen := os.environ.get("PYTORCH_BUILD_VERSION"):
        number = int(os.environ["PYTORCH_BUILD_NUMBER"])
        return f"{chosen}.post{number}" if number > 1 else chosen
    return native.VERSION if sha == "Unknown" else f"{native.VERSION}+git{sha[:7]}"


def require_submodules():
    """No switch but this one excuses an empty submodule, and any value of it does."""
    listing = ROOT / ".gitmodules"
    if os.environ.get("USE_SYSTEM_LIBS") or not listing.exists():
        return
    markers = ["CMakeLists.txt", "Makefile", "setup.py", "LICENSE", "LICENSE.md", "LICENSE.txt"]
    for path in re.findall(r"^\s*path\s*=\s*(\S+)", listing.read_text(), re.MULTILINE):
        if not any((ROOT / path / marker).exists() for marker in markers):
            print(f"Could not find any of {', '.join(markers)} in {ROOT / path}")
            sys.exit("Did you run 'git submodule update --init --recursive'?")


def identify_licences():
    for file in ROOT.glob("third_party/**/LICENSE"):
        if not file.read_text():
            sys.exit(f"could not identify license file for {file.parent}")


def main():
    sha = commit()
    if "bdist_wheel" in sys.argv:
        identify_licences()
    packages = ["torch", "torch.backends"]
    if not {"clean", "dist_info", "egg_info", "sdist"} & set(sys.argv):
        require_submodules()
        cache = native.build(ROOT / "build", python=True, TORCH_BUILD_VERSION=version(sha))
        facts = {
            "__version__": version(sha),
            "debug": cache["CMAKE_BUILD_TYPE"] == "Debug",
            "cuda": cache.get("CUDA_VERSION"),
            "git_version": sha,
            "hip": None,
        }
        (ROOT / "torch/version.py").write_text("".join(f"{k} = {v!r}\n" for k, v in facts.items()))
        if native.is_on(cache["BUILD_CAFFE2"]):
            packages += ["caffe2", "caffe2.python"]
    setup(
        name="torch",
        version=version(sha),
        packages=packages,
        package_data={"torch": ["lib/*.so", "include/*/*.h", "include/*/*/*.h", "share/cmake/*/*"]},
        install_requires=["typing-extensions"],
        distclass=BinaryDistribution,
        zip_safe=False,
    )


main()
