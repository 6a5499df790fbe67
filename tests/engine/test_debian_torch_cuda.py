"""The CUDA source recipe on the real PyTorch 2.6, from Debian 13's source package.

A whole build takes many hours, so its setup.py is made to stop after CMake has configured and one kernel is
compiled. The image has the CUDA packages that Paddle's recipe needs too, so that recipe is also run in it.
"""

import re
import shutil
import sys

import pytest
import yaml
from support.cli import REPOSITORY, docker, envforge, execute, write
from support.rendered import bundled
from support.sources import repository

pytestmark = pytest.mark.slow

NAME = "test-debian-torch"
BASE = "envforge/debian:13"
KERNEL = "caffe2/CMakeFiles/torch_cuda.dir/__/aten/src/ATen/native/cuda/FillKernel.cu.o"
OPENMP = "2"  # as openblas_get_parallel() says it
DEBIANS_LIBRARIES = "/usr/lib/x86_64-linux-gnu"


def with_cuda(spec):
    """The spec of the CPU build, with envforge's own compiler and BLAS. nvcc 12.4 refuses Debian's gcc 14."""
    del spec["compiler"]
    spec |= {"name": NAME, "cuda": {"version": "12.4", "archs": ["8.0"]}}
    spec["packages"]["apt"] = [name for name in spec["packages"]["apt"] if not re.search("blas|lapack", name)]
    spec["packages"]["conda"] = ["patchelf"]  # for Paddle's recipe
    build = spec["build_from_source"]
    del build["symbols"], build["env"]["BLAS"], build["env"]["GENERIC_BLAS_LIBRARIES"]
    build["build_type"] = "release"
    build["before"] += [
        f"""sed -i 's|^\\( *\\)"install",|\\1"{KERNEL}",|' tools/setup_helpers/cmake.py""",
        "sed -i 's/^    if CMAKE_ONLY:/    if True:/' setup.py",
    ]
    # Debian's libraries stand in for the submodules, and conda's compiler does not look where they are.
    build["env"] |= {
        "CFLAGS": "-idirafter /usr/include",
        "CXXFLAGS": "-idirafter /usr/include",
        "CUDAFLAGS": "-Xcompiler=-idirafter,/usr/include",
        "CMAKE_LIBRARY_PATH": DEBIANS_LIBRARIES,
        "CMAKE_PREFIX_PATH": f"$CONDA_PREFIX:{DEBIANS_LIBRARIES}/cmake",
    }
    return spec


@pytest.fixture(scope="module")
def image(tmp_path_factory, engine):
    folder, had_base = tmp_path_factory.mktemp("debian-torch"), docker("images", "--quiet", BASE)
    try:
        execute(sys.executable, REPOSITORY / "scripts/debian_torch/prepare.py", folder).ok()
        spec = folder / "envforge.yaml"
        write(spec, yaml.safe_dump(with_cuda(yaml.safe_load(spec.read_text())), sort_keys=False))
        yield envforge("build", folder, "--no-verify", "--json").ok().environment["image"]
    finally:
        images = docker("images", "--format={{.Repository}}:{{.Tag}}", f"envforge/{NAME}").split()
        execute("docker", "rmi", *images, *([] if had_base else [BASE]))
        shutil.rmtree(folder)


def in_image(image, script, *options):
    return docker("run", "--rm", "--pull=never", "--network=none", *options, image, "bash", "-ec", script)


def test_it_configures_with_condas_cuda_cudnn_nccl_and_openblas(image):
    switches = in_image(image, "cat /opt/envforge/source/configured.txt").split()
    assert {"USE_CUDA=1", "USE_CUDNN=1"} <= set(switches)
    cache = dict(re.findall(r"(?m)^(\w+):\w+=(.*)", in_image(image, "cat /opt/source/build/CMakeCache.txt")))
    expected = {
        "CMAKE_CUDA_COMPILER": "/opt/envforge/cuda/bin/nvcc",
        "CUDNN_LIBRARY_PATH": "/opt/envforge/cuda/lib64/libcudnn.so",
        "NCCL_LIBRARIES": "/opt/env/lib/libnccl.so",
        "OpenBLAS_LIB": "/opt/env/lib/libopenblas.so",
    }
    assert {name: cache[name] for name in expected} == expected
    assert "release 12.4" in in_image(image, "nvcc --version")


def test_a_kernel_is_compiled_for_the_specs_architecture_alone(image):
    printed = in_image(image, f"cd /opt/source/build; cuobjdump --list-elf {KERNEL}; nm --demangle {KERNEL}")
    assert set(re.findall(r"sm_\d+(?=.cubin)", printed)) == {"sm_80"}
    assert "T at::native::fill_kernel_cuda(" in printed


def test_openblas_uses_the_openmp_that_torch_links_to(image):
    script = """cd /opt/env/lib
        python -c 'import ctypes; print(ctypes.CDLL("./libopenblas.so").openblas_get_parallel())'
        ldd libopenblas.so | grep -o '/[^ ]*omp.so[^ ]*' | xargs realpath
        sed -n 's/^OpenMP_.*omp_LIBRARY:FILEPATH=//p' /opt/source/build/CMakeCache.txt | xargs realpath"""
    threading, of_openblas, of_torch = in_image(image, script).split()
    assert (threading, of_openblas) == (OPENMP, of_torch)


def test_paddles_recipe_finds_cupti_compiles_flash_attention_and_caches_kernels(image, workspace, tmp_path):
    repository(tmp_path, "paddle", "3.3.1")
    build = "{repo: ../paddle, mode: develop, env: {CCACHE_STATSLOG: /tmp/ccache.log}}"
    write("envforge.yaml", f"python: 3.11\npaddle: 3.3.1\ncuda: 12.4\nbuild_from_source: {build}\n")
    envforge("render").ok()
    archs = re.search(r'CUDAARCHS="(.*)"', (workspace / ".devcontainer/Dockerfile").read_text())[1]
    assert archs == "70-real;80-real;90-real"
    # The build step of Paddle's Dockerfile, and then what a developer does in its container.
    script = """cd /; rm -rf /opt/source /opt/envforge/source; mkdir -p /var/cache/envforge
        cp -R /mnt/rendered /opt/envforge/source; chmod -R 755 /opt/envforge/source
        export CCACHE_DIR=/var/cache/envforge/source-ccache CCACHE_COMPILERCHECK=content
        python /opt/envforge/runtime source_build.first_build
        cuobjdump --list-elf $(find /opt/source/build -name libflashattn.a)
        program=/opt/source/build/paddle/phi/kernels/gpu/host_code
        for number in 2 1; do
            sed -i "s/return ./return $number/" /opt/source/paddle/phi/kernels/gpu/host_code.cu
            envforge-source rebuild >/dev/null
            $program || echo "status $?"
        done
        grep -A1 'host_code.cu$' /tmp/ccache.log | tail -n 1"""
    recipe = write(tmp_path / "rendered/recipe.json", bundled("source/recipe.json"))
    mounts = {tmp_path / "paddle": "source", recipe.parent: "rendered"}
    volumes = (f"--volume={folder}:/mnt/{name}:ro" for folder, name in mounts.items())
    printed = in_image(image, script, "--user=0", f"--env=CUDAARCHS={archs}", *volumes)
    assert "CUPTI: /opt/envforge/cuda/include /opt/envforge/cuda/lib64/libcupti.so" in printed
    assert re.findall(r"sm_\d+(?=.cubin)", printed) == ["sm_80", "sm_90"]
    assert printed.splitlines()[-3:] == ["status 2", "status 1", "direct_cache_hit"]
