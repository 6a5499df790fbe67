"""The user's unchanged `load(...)`, with each framework's real header precompiled."""

import re
import time

import pytest
from support.cli import envforge, write

pytestmark = pytest.mark.slow
PROGRAMS = {
    "torch": (
        """#include <torch/extension.h>
torch::Tensor shifted(const torch::Tensor& a) {
  return a + 1;
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("shifted", &shifted); }
""",
        "load('op', ['op.cc'], extra_cflags=['-O0', '-g']).shifted(torch.tensor([10.0]))",
    ),
    "paddle": (
        """#include <paddle/extension.h>
std::vector<paddle::Tensor> shifted(const paddle::Tensor& a) {
  return {paddle::full({1}, a.data<float>()[0] + 1)};
}
PD_BUILD_OP(shifted).Inputs({"X"}).Outputs({"Out"}).SetKernelFn(PD_KERNEL(shifted));
""",
        "load('op', ['op.cc'], extra_cxx_cflags=['-O0', '-g']).shifted(paddle.to_tensor([10.0]))",
    ),
}
HEADERS = "ls --full-time ~/.cache/envforge-headers-*/*/*.[gp]ch"


@pytest.mark.parametrize(("name", "compiler"), [("torch", "gcc"), ("torch", "clang"), ("paddle", "gcc")])
def test_an_edit_is_compiled_with_the_header_and_gdb_shows_its_tensor(workspace, name, compiler):
    source, call = PROGRAMS[name]
    version = {"torch": "2.13.0", "paddle": "3.3.1"}[name]
    write("envforge.yaml", f"name: test-edit-{name}-{compiler}\n{name}: {version}\ncompiler: {compiler}")
    write("run.py", f"import {name}\nfrom {name}.utils.cpp_extension import load\nprint({call}.tolist())\n")
    envforge("build", "--no-verify").ok()
    listings = set()
    for number in (1, 2, 3):
        write("op.cc", source.replace("+ 1", f"+ {number}"))
        started = time.monotonic()
        assert envforge("run", "--", "python", "run.py").ok().out.endswith(f"[1{number}.0]\n")
        print(f"{name}, {compiler}, edit {number}: {time.monotonic() - started:.1f} s")
        listings.add(envforge("run", "--", "sh", "-c", HEADERS).ok().out)
    (listing,) = listings
    assert len(listing.splitlines()) == 1  # made once, and not given up on
    envforge("run", "--", "sh", "-c", "grep -rq 'mold [0-9]' --include='op*.so' $BUILD_DIR").ok()

    write("op.cc", source.replace("+ 1", "+ 4"))
    started = time.monotonic()
    bare = ("env", "ENVFORGE_FAST_COMPILE=0", "python", "run.py")
    assert envforge("run", "--", *bare).ok().out.endswith("[14.0]\n")
    print(f"{name}, {compiler}, with no header: {time.monotonic() - started:.1f} s")

    write("op.cc", source.replace("+ 1", "+ 5"))
    commands = ("set breakpoint pending on", "break op.cc:3", "run", "print a")
    envforge("run", "--", "python", "run.py").ok()
    gdb = ("gdb", "-batch", *(f"-ex={command}" for command in commands), "--args", "python", "run.py")
    assert re.search(r"= \[10.*\] Tensor\(shape=\[1\], dtype=float32", envforge("run", "--", *gdb).ok().out)
