"""Tensors, containers and the Python stack in gdb, with the stock wheels."""

import re

import pytest

GDB = "break look.cpp:{line}\ncommands\nsilent\nprint tensor\ncontinue\nend\n"
GDB += "tbreak look.cpp:{after}\ncommands\ninfo locals\ncontinue\nend\nrun"

TORCH_OP = """#include <ATen/core/Tensor.h>
#include <torch/library.h>
void look(const at::Tensor& tensor) {
  at::IntArrayRef sizes = tensor.sizes();
  std::vector<at::Tensor> both{tensor, at::Tensor()};
  std::map<std::string, int> names{{"a", 1}};
  int stop = 0;
  at::Tensor later = tensor;
}
TORCH_LIBRARY(printers, library) { library.def("look", &look); }
"""
TORCH_SCRIPT = """import torch, torch.utils.cpp_extension as e
e.load("printers", ["look.cpp"], extra_cflags=["-O0", "-g"], is_python_module=False)
a = torch.arange(6.).reshape(2, 3)
freed = a.clone()
freed.untyped_storage().resize_(0)
for tensor in [{}]: torch.ops.printers.look(tensor)
"""
MATRIX = "[[0, 1, 2], [3, 4, 5]] Tensor(shape=[2, 3], dtype=float32, device=cpu)"
TORCH = {
    "a": MATRIX,
    "a.t()[1:]": "[[1, 4], [2, 5]] Tensor(shape=[2, 2], dtype=float32, device=cpu, strides=[1, 3])",
    "a[:0]": "[] Tensor(shape=[0, 3], dtype=float32, device=cpu)",
    "torch.tensor(True)": "True Tensor(shape=[], dtype=bool, device=cpu)",
    "a.bfloat16() / 4": "[[0, 0.25, 0.5], [0.75, 1, 1.25]] Tensor(shape=[2, 3], dtype=bfloat16, device=cpu)",
    "-a.half()[1]": "[-3, -4, -5] Tensor(shape=[3], dtype=float16, device=cpu)",
    "torch.tensor([1 + 2j])": "[1+2j] Tensor(shape=[1], dtype=complex64, device=cpu)",
    "a.reshape(1, 1, 1, 1, 1, 6)": "[[[[[[0, 1, 2, 3, 4, 5]]]]]]",
    "torch.arange(10**7)": "[0, 1, 2, ..., 9999997, 9999998, 9999999]",
    "torch.ones(1).expand([6] * 20)": "[1, 1, 1, 1, 1, 1]]], ...], ...]",
    "a.to('meta')": "shape=[2, 3], dtype=float32, device=meta, <values are not in the CPU's memory>",
    "a.to_sparse()": "device=cpu, <at::SparseTensorImpl>",
    "freed": "<it has no storage for its values>",
}

PADDLE_OP = """#include <paddle/extension.h>
#include <map>
std::vector<paddle::Tensor> Look(const paddle::Tensor& tensor) {
  auto sizes = tensor.dims();
  std::vector<paddle::Tensor> both{tensor, paddle::Tensor()};
  std::map<std::string, int> names{{"a", 1}};
  int stop = 0;
  paddle::Tensor later = tensor;
  return {paddle::empty({1})};
}
PD_BUILD_OP(look).Inputs({"X"}).Outputs({"Out"}).SetKernelFn(PD_KERNEL(Look));
"""
PADDLE_SCRIPT = """import paddle, paddle.utils.cpp_extension as e
op = e.load("printers", ["look.cpp"], extra_cxx_cflags=["-O0", "-g"])
a = paddle.arange(6, dtype="float32").reshape([2, 3])
for tensor in [{}]: op.look(tensor)
"""
PADDLE = {
    "a": MATRIX,
    "a[1]": "[3, 4, 5] Tensor(shape=[3], dtype=float32, device=cpu)",
    "a.t()": "[[0, 3], [1, 4], [2, 5]]",
    "paddle.zeros([0, 3])": "Tensor(shape=[0, 3], dtype=float32, ",
    "a[0] > 0": "[False, True, True] Tensor(shape=[3], dtype=bool, device=cpu)",
    "paddle.arange(10**7)": "[0, 1, 2, ..., 9999997, 9999998, 9999999] Tensor(shape=[10000000], dtype=int64",
}
CASES = {"torch": (TORCH_OP, TORCH_SCRIPT, TORCH), "paddle": (PADDLE_OP, PADDLE_SCRIPT, PADDLE)}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["torch", "paddle"])
def test_gdb_shows_tensors_and_the_program_goes_on(request, name):
    built, (op, script, tensors) = request.getfixturevalue(name), CASES[name]
    files = {"look.cpp": op, "look.py": script.format(", ".join(tensors)), "gdb": GDB.format(line=7, after=8)}
    command = "".join(f"cat >{file} <<'END'\n{text}\nEND\n" for file, text in files.items())
    result = built.run("sh", "-c", f"cd /tmp\n{command}gdb -batch -x gdb --args python look.py").ok()
    shown = re.findall(r"^\$\d+ = (.*)", result.out, re.MULTILINE)
    for expected, text in zip(tensors.values(), shown, strict=True):
        assert expected in text
        assert len(text) < 2000
    for local in ("sizes = [2, 3]", f"{{{MATRIX}, Tensor(undefined)}}", '{["a"] = 1}', "exited normally"):
        assert local in result.out
    assert "Python Exception" not in result.out + result.err


ABORTS = f"""import os
def 项(n):
    for _ in range(3):
        pass{chr(10) * 300}
    os.abort()
def outer():
    return 项(1)
outer()
"""


@pytest.mark.slow
@pytest.mark.parametrize("python", ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"])
def test_py_bt_reads_each_python(plain, python):
    script = f"""cd /tmp; cat >a.py; conda create -qy --prefix=./env python={python} >&2
        gdb -batch -ex run -ex py-bt --args env/bin/python a.py"""
    frames = re.findall(r'a.py", line (\d+), in (.*)', plain.run("sh", "-ec", script, stdin=ABORTS).ok().out)
    assert frames == [("305", "项"), ("307", "outer"), ("308", "<module>")]
