"""Usage: link_cuda.py CUDA_HOME TOOLKIT SITE_PACKAGES

Makes CUDA_HOME: NVIDIA's usual layout, as links to the wheels' libraries and to the toolkit for the rest.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

# Never libcuda or libnvidia-*, which have to be the driver's.
LIBRARY = re.compile(
    r"(lib(cu(blas|dart|dnn|fft|file|pti|rand|solver|sparse)|nccl|npp"
    r"|nv(blas|fatbin|JitLink|jpeg|perf|rtc|shmem|ToolsExt|tx))[\w-]*)\.so[.\d]*"
)
COMPILER_TOOLS = ("cuobjdump", "fatbinary", "nvdisasm", "nvlink", "ptxas")


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if target.exists() and not os.path.lexists(path):
        path.symlink_to(target)


def entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def link_libraries(folder: Path, sources: Iterable[Path]) -> None:
    """The first source that has a library supplies every name of it, and all the parts of cuDNN."""
    suppliers: dict[str, Path] = {}
    for source in sources:
        for file in entries(source):
            if match := LIBRARY.fullmatch(file.name):
                library = "libcudnn" if match[2] == "cudnn" else match[1]
                if suppliers.setdefault(library, source) == source:
                    link(folder / file.name, file.resolve())
                    # Paddle opens this name and the linker needs it, but wheels do not have it.
                    link(folder / f"{match[1]}.so", file.resolve())


def link_headers(folder: Path, headers: list[Path]) -> None:
    """Into the toolkit itself, where nvcc and CMake look."""
    if any(header.name == "cudnn.h" for header in headers):
        for stray in folder.glob("cudnn*.h"):
            stray.unlink()
    for header in headers:
        if not header.name.startswith("__"):
            link(folder / header.name, header)


def link_compiler(home: Path, tools: Path) -> None:
    for name in COMPILER_TOOLS:
        link(home / "bin" / name, tools / name)
    link(home / "nvvm", tools.parent / "nvvm")
    link(Path("/opt/envforge/bin/cuda-gdb"), tools / "cuda-gdb")
    link(home / "bin/cuda-gdb", Path("/opt/envforge/bin/cuda-gdb"))
    link(Path("/opt/envforge/bin/compute-sanitizer"), tools / "compute-sanitizer")
    wrapper = Path(__file__).with_name("nvcc").read_text().replace("@NVCC@", str(tools / "nvcc"))
    (home / "bin").mkdir(exist_ok=True)
    (home / "bin/nvcc").write_text(wrapper)
    (home / "bin/nvcc").chmod(0o755)


def main(home: Path, toolkit: Path, site_packages: Path) -> None:
    prefix = Path(os.environ["CONDA_PREFIX"])
    is_condas = toolkit.is_relative_to(prefix)
    tools = (prefix if is_condas else toolkit) / "bin"
    if not is_condas and not (tools / "nvcc").exists():
        sys.exit(
            f"The base has no {tools}/nvcc. Name a devel image, or write `from: conda-forge` under `cuda`."
        )
    wheels = [*entries(site_packages / "nvidia"), site_packages / "cusparselt"]
    toolkit_libraries = toolkit / ("lib" if is_condas else "lib64")
    libraries = home / "lib64"
    libraries.mkdir(parents=True)
    sources = [*(wheel / "lib" for wheel in wheels), site_packages / "torch/lib", prefix / "lib"]
    link_libraries(libraries, [*sources, toolkit_libraries, toolkit / "extras/CUPTI/lib64"])
    link(home / "include", toolkit / "include")

    if (tools / "nvcc").exists():
        headers = [header for wheel in wheels for header in entries(wheel / "include")]
        link_headers(toolkit / "include", [*headers, *sorted(prefix.glob("include/cudnn*.h"))])
        for library in entries(libraries):
            link(toolkit_libraries / library.name, library.resolve())
        for other in (*toolkit_libraries.glob("*.a"), toolkit_libraries / "stubs"):
            link(libraries / other.name, other)
        link_compiler(home, tools)
    # So that the libraries are found even by a program that replaces LD_LIBRARY_PATH.
    Path("/etc/ld.so.conf.d/000-envforge-cuda.conf").write_text(f"{libraries}\n")
    subprocess.run([shutil.which("ldconfig") or "/sbin/ldconfig", "-X"], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
