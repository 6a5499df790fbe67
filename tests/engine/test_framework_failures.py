"""Known failures, made to happen with the real frameworks: each is ruled out or seen, and explained."""

import json

import pytest
from support.failures import explained, in_image, online
from support.plans import plan_of

from envforge.plan.launch.model import launcher_arguments

pytestmark = pytest.mark.slow

LOAD = """echo 'int a;' >op.cpp
cat >load.py <<END
from torch.utils.cpp_extension import load
load("op", ["op.cpp"], is_python_module=False)
print("loaded")
END"""


@pytest.mark.parametrize("name", ["torch", "paddle"])
def test_dockers_own_shm_size_fails_the_check(request, name):
    built, check = request.getfixturevalue(name), f"python /runtime checks.{name}_works"
    small = in_image(built, check)
    small.fails(1)
    assert "/dev/shm has 64 MB" in small.out
    assert explained(small.out) == ["small-shm"]
    assert explained(in_image(built, check, "--shm-size=8g").ok().out) == []


def test_the_lock_of_a_killed_build_is_cleared_and_would_otherwise_hang_the_next(torch):
    script = f"""{LOAD}
        printf '#!/bin/sh\\n[ "$1" != -MMD ] || {{ touch /tmp/begun; sleep 60; }}\\nexec g++ "$@"' >g++
        chmod +x g++
        CXX=/tmp/g++ python load.py & until [ -e begun ]; do sleep 0.1; done
        ! jit-locks --remove
        kill -9 $! $(pgrep -x ninja); wait
        hooks=/opt/envforge/links/site-packages/envforge-hooks.pth; cp $hooks .; rm $hooks
        python load.py &
        for _ in $(seq 30); do stacks >shown; ! grep -q file_baton.py\\", shown || break; done
        cat shown; kill $!; cp envforge-hooks.pth $hooks; python load.py"""
    log = in_image(torch, script).ok().out
    assert (
        log.index("held by a build") < log.index("lock: stale") < log.index("which a killed build had left")
    )
    assert log.endswith("loaded\n")
    assert explained(log) == ["stale-jit-lock"]


def test_ninja_off_the_path(torch):
    assert explained(in_image(torch, f"{LOAD}\nPATH=/opt/env/bin:/usr/bin python load.py").out) == [
        "no-ninja"
    ]


def test_an_extension_with_the_other_string_abi(torch):
    script = """include=$(python -c 'import torch; print(torch.__path__[0])')/include
        printf '#include <c10/core/Device.h>\\nc10::Device device("cpu");' >op.cpp
        for abi in 1 0; do
            $CXX -std=c++20 -shared -fPIC -I$include -D_GLIBCXX_USE_CXX11_ABI=$abi op.cpp -o op.so
            python -c 'import ctypes, torch
ctypes.CDLL(torch.__path__[0] + "/lib/libc10.so", ctypes.RTLD_GLOBAL)
ctypes.CDLL("./op.so"); print("loaded")'
        done"""
    log = in_image(torch, script).out
    assert (log.count("loaded\n"), explained(log)) == (1, ["extension-abi"])


def test_a_taken_port_stops_plain_torchrun_and_not_ours(torch, workspace):
    words = " ".join(word for (word,) in launcher_arguments(plan_of("torch: 2.13.0").framework, 1))
    script = f"""python -m http.server --bind :: 29500 >/dev/null 2>&1 & echo 'print("ran")' >a.py
        python -m {words} a.py; echo ===; python -m torch.distributed.run --master_port=29500 a.py"""
    ours, theirs = in_image(torch, script, "--hostname=localhost").out.split("===")
    assert "ran\n" in ours
    assert explained(ours) == []
    assert explained(theirs) == ["port-taken"]


def test_the_old_launcher_with_an_old_script(torch):
    script = """echo 'import argparse; parser = argparse.ArgumentParser()' >a.py
        echo 'parser.add_argument("--local_rank"); parser.parse_args()' >>a.py
        python -m torch.distributed.launch a.py"""
    assert explained(in_image(torch, script, "--hostname=localhost").out) == ["local-rank-argument"]


def test_with_no_gpu_the_architectures_have_to_be_named(torch_cuda):
    flags = "python -c 'from torch.utils.cpp_extension import _get_cuda_arch_flags as f; print(f())'"
    named, unnamed = in_image(
        torch_cuda, f"{flags}; echo ===; env -u TORCH_CUDA_ARCH_LIST {flags}"
    ).out.split("===")
    assert "code=sm_80" in named
    assert explained(unnamed) == ["no-architecture"]


def test_an_nvcc_of_another_cuda(torch_cuda):
    script = """conda create -qy --prefix=./cuda --no-deps cuda-nvcc-tools=13.0 >/dev/null; touch op.cu
        cat >setup.py <<END
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(name="op", ext_modules=[CUDAExtension("op", ["op.cu"])], cmdclass={"build_ext": BuildExtension})
END
        CUDA_HOME=/tmp/cuda python setup.py build_ext"""
    assert explained(online(torch_cuda, script).out) == ["nvcc-differs-from-torch"]


@pytest.mark.parametrize(
    ("probe", "detail"),
    [
        ("libraries", "torch is built for CUDA 12.4, not for CUDA 12.6"),
        ("cuda_extension", "nvcc is for CUDA 12.4, not 12.6"),
    ],
    ids=["torch", "nvcc"],
)
def test_another_cuda_than_the_planned_one_fails_the_check(torch_cuda, probe, detail):
    planned = json.dumps({"framework": "torch", "cuda": "12.6"})
    result = in_image(torch_cuda, f"python /runtime checks.{probe} '{planned}'")
    assert (result.status, json.loads(result.out.splitlines()[-1])["detail"]) == (1, detail)
