"""Each built-in check sees an image that was broken in its own way."""

import json

import pytest
from support.checks import SOURCE_CHECKS, skipping_all_but
from support.cli import envforge, write

from envforge.verify.checks import BUILT_IN_CHECKS

SITE = "/opt/env/lib/python3.11/site-packages"
STRIPPING_COMPILER = """cd /opt/env/bin
rm g++
printf '#!/bin/sh\\nexec x86_64-conda-linux-gnu-g++ "$@" -s\\n' >g++
chmod +x g++"""
GDB_WITH_A_PYTHON_HOME = """cd /opt/envforge/bin
real=$(readlink gdb)
rm gdb
printf '#!/bin/sh\\nPYTHONHOME=/nowhere exec %s "$@"\\n' $real >gdb
chmod +x gdb"""
WRONG_GRADIENTS = f"""cat >>{SITE}/{{}}/__init__.py <<END
_real = Tensor.backward
Tensor.backward = lambda self: _real(self * 2)
END"""
UNPLANNED_ARCHITECTURE = (
    "sed -i 's/^exec /exec env NVCC_APPEND_FLAGS=-gencode=arch=compute_60,code=sm_60 /' $CUDA_HOME/bin/nvcc"
)
NO_LAUNCHER = f"rm {SITE}/paddle/distributed/launch/__main__.py"
OTHER_CUDNN = "cp -L $CUDA_HOME/lib64/libcudnn.so /opt/; ln -sf /opt/libcudnn.so /opt/env/lib/"

# The image, the check, the damage, and what the check must say.
BREAKAGES = {
    "no ninja": ("plain", "tools", "rm /opt/envforge/bin/ninja", "ninja does not run"),
    "login shell": ("plain", "tools", "echo PATH=/usr/bin >/etc/profile.d/z.sh", "`bash -lc` does not find"),
    "gdb's Python": ("plain", "tools", GDB_WITH_A_PYTHON_HOME, "python print(6 * 7)"),
    "another version": ("plain", "versions", "pip install wheel==0.43.0", "wheel is 0.43.0, but"),
    "unmet dependency": (
        "plain",
        "versions",
        "pip install --no-deps python-dateutil",
        "pip check: python-dateutil",
    ),
    "no symbols": ("plain", "debug:gdb-python", STRIPPING_COMPILER, "envforge_op.so is stripped"),
    "no printers": (
        "paddle",
        "debug:gdb-python",
        "rm /opt/envforge/debug/paddle_layout.txt",
        "`a` shows {...}",
    ),
    "no py-bt": ("plain", "debug:attach", "rm /opt/envforge/debug/python_stack.py", "py-bt does not show"),
    "no adapter": ("plain", "debug:python", "rm /opt/envforge/links/site-packages", "the debugger ended"),
    "no mixed adapter": ("plain", "debug:mixed", "rm -r /opt/envforge/runtime/dap", "the debugger ended"),
    "stripped program": ("plain", "debug:binary", STRIPPING_COMPILER, "program is stripped"),
    "no launcher": ("paddle", "debug:launcher", NO_LAUNCHER, "ended with status 1 before run.py"),
    "no ranks": ("paddle", "distributed", NO_LAUNCHER, "ended with status 1"),
    "no libtorch": ("torch", "cpp-program", f"rm -r {SITE}/torch/share/cmake", "the entry's task ended"),
    "another torch": (
        "torch",
        "versions",
        f"sed -i s/2.13/2.12/ {SITE}/torch/version.py",
        "torch is 2.12.0, not",
    ),
    "torch's gradients": ("torch", "framework", WRONG_GRADIENTS.format("torch"), "the gradient is [[340.0"),
    "Paddle's gradients": (
        "paddle",
        "framework",
        WRONG_GRADIENTS.format("paddle"),
        "the gradient is [[340.0",
    ),
    "no header": (
        "torch",
        "extension",
        f"rm {SITE}/torch/include/torch/extension.h",
        "Error building extension",
    ),
    "old libstdc++": (
        "plain",
        "libraries",
        "echo /usr/lib/x86_64-linux-gnu/libstdc++.so.6 >/etc/ld.so.preload",
        "but what g++ compiles may need",
    ),
    "another cuDNN": ("plain_cuda", "libraries", OTHER_CUDNN, "from /opt/libcudnn.so loads, and not the"),
    "no cuBLAS": (
        "plain_cuda",
        "libraries",
        "rm /opt/env/lib/libcublasLt.so* $CUDA_HOME/lib64/libcublas*",
        "cuBLAS does not load",
    ),
    "another architecture": (
        "plain_cuda",
        "cuda-extension",
        UNPLANNED_ARCHITECTURE,
        "has code for sm_60 sm_70",
    ),
}


def test_every_check_has_a_breakage():
    """The others are broken in test_source_failures.py, test_workspace_mount.py and test_working_day.py."""
    needing_a_gpu = {"gpu", "debug:cuda-gdb"}
    assert {check for _, check, *_ in BREAKAGES.values()} | needing_a_gpu == {*BUILT_IN_CHECKS} - {
        *SOURCE_CHECKS,
        "workspace",
        "clangd",
    }


@pytest.mark.parametrize(
    ("image", "check", "damage", "phrase"),
    [
        pytest.param(
            *row, id=id, marks=[pytest.mark.slow] * (id not in ("no ninja", "another version", "no symbols"))
        )
        for id, row in BREAKAGES.items()
    ],
)
def test_a_broken_image_fails_its_check(request, workspace, image, check, damage, phrase):
    extra = f"post_install: {json.dumps([damage])}\n{skipping_all_but(check)}"
    request.getfixturevalue(image).variant(workspace, extra)
    result = envforge("build", "--json")
    result.fails(1)
    assert json.loads(result.out)["ok"] is False
    assert [id for id, status in result.statuses.items() if status == "failed"] == [check]
    assert phrase in result.checks[check]["detail"]
    assert "image" not in (workspace / ".devcontainer/compose.image.yaml").read_text()


def test_the_debug_check_replays_the_file_that_the_editor_reads(plain, workspace):
    plain.variant(workspace, skipping_all_but("debug:gdb-python"))
    envforge("build", "--no-verify").ok()
    launch = workspace / ".vscode/launch.json"
    write(launch, launch.read_text().replace("/opt/env/bin/python", "/opt/env/bin/pip"))
    result = envforge("verify", "--json")
    assert "not in executable format" in result.checks["debug:gdb-python"]["detail"]
