"""The debug adapter with torch and Paddle: their operators, tensors, launchers and crashes."""

import shutil
from pathlib import Path

import pytest
from support.cli import envforge
from support.dap import editing
from support.dev_container import in_container, stopping_afterwards

pytestmark = pytest.mark.slow
FIRST = 'TORCH_CHECK(factor > 0, "a bad factor");'
VALUES = "[1, 2, 3] Tensor(shape=[3], dtype=float32, device=cpu)"


@pytest.fixture(scope="module")
def project(torch, tmp_path_factory):
    source = Path(__file__).with_name("stepping") / "torch"
    folder = torch.variant(shutil.copytree(source, tmp_path_factory.mktemp("dap") / "torch"), "")
    envforge("build", folder, "--no-verify").ok()
    with stopping_afterwards(folder):
        yield folder


@pytest.fixture
def editor(project, workspace, monkeypatch):
    monkeypatch.chdir(project)
    with editing() as editor:
        yield editor


def test_the_torch_example_steps_into_its_op_and_back(torch, monkeypatch):
    monkeypatch.chdir(torch.folder)
    with stopping_afterwards(torch.folder), editing() as editor:
        editor.start({"entry": "JIT extension"}, {"test.py": ["result = torch.ops"]})
        editor.stop()
        assert editor.go("stepIn").startswith("TORCH_CHECK")
        assert editor.locals()["b"] == "[4, 5, 6] Tensor(shape=[3], dtype=int64, device=cpu)"
        assert editor.go("stepOut") == "assert result.tolist() == [5, 7, 9]"
        assert editor.finish() == 0


def test_the_paddle_example_steps_into_its_op_and_back(paddle, monkeypatch):
    monkeypatch.chdir(paddle.folder)
    with stopping_afterwards(paddle.folder), editing() as editor:
        editor.start({"program": "test.py"}, {"test.py": ["result = ops."]})
        editor.stop()
        made = editor.children(editor.evaluate("paddle.arange(3)", context="watch"))
        assert (made["strides"], made["dtype"], made["max"], made["[1]"]) == ("[1]", "int64", "2", "1")
        assert editor.go("stepIn") == "auto out = paddle::empty_like(x);"
        assert editor.own_frames == ["Relu", "<module>"]
        tensor = "[-1, 0.5, 2] Tensor(shape=[3], dtype=float32, device=cpu)"
        assert editor.locals()["x"] == tensor
        assert any(tensor in value for value in editor.locals("example_relu").values())
        assert editor.go("stepIn") == "const int64_t count = x.numel();"
        assert editor.go("stepOut") == "assert result == [0.0, 0.5, 2.0]"
        assert editor.finish() == 0


def test_one_rank_of_a_launcher(torch, monkeypatch):
    monkeypatch.chdir(torch.folder)
    with stopping_afterwards(torch.folder), editing() as editor:
        line = Path("train.py").read_text().splitlines()[11].strip()
        editor.start({"entry": "torchrun job", "rank": 1}, {"train.py": [line]})
        editor.stop()
        assert editor.value("__import__('os').environ['RANK']") == "'1'"
        assert editor.finish() == 0


def test_step_through_pybind11_and_torch_ops(editor):
    editor.start({"program": "main.py", "args": ["net"]}, {"main.py": ["y = op.scale(x, 2)"]})
    editor.stop()
    in_python = editor.children(editor.evaluate("wide"))
    assert list(in_python.items())[:8] == [
        *(("shape", "[250, 2]"), ("strides", "[2, 1]"), ("dtype", "float32"), ("device", "cpu")),
        *(("min", "0.0"), ("max", "499.0"), ("NaNs", "1"), ("[0]", "tensor([0., 1.])")),
    ]
    assert in_python["more"] == "from [100] on"
    assert editor.go("stepIn") == FIRST
    assert editor.own_frames == ["scale", "Net.forward", "<module>"]
    assert len(editor.frames) < 12
    assert editor.locals()["values"] == editor.locals("Net.forward")["x"] == VALUES
    assert editor.value("self.weight", "Net.forward").startswith("[1, 1] Tensor(")
    assert editor.go("stepIn") == "auto result = values.mul(factor);"
    assert editor.go("stepIn") == "return result;"
    assert editor.go("stepOut") == "z = torch.ops.stepping.scale(y, 3)"
    assert editor.go("stepIn") == FIRST
    assert editor.value("factor") == "3"

    wide = editor.evaluate("wide", "Net.forward")
    assert editor.children(wide, filter="named") == {
        **{"shape": "[250, 2]", "strides": "[2, 1]", "dtype": "float32", "device": "cpu"},
        **{"min": "0", "max": "499", "NaNs": "1"},
    }
    assert wide["indexedVariables"] == 250
    rows = editor.children(wide, filter="indexed", start=248, count=100)
    assert [(name, row.partition(" T")[0]) for name, row in rows.items()] == [
        ("[248]", "[496, 497]"),
        ("[249]", "[498, 499]"),
    ]
    memory = in_container("awk '/VmHWM/ {print $2}' /proc/$(pgrep -x gdb)/status").ok().out
    assert int(memory) < 400 * 1024
    assert editor.finish() == 0
    assert "[6.0, 12.0, 18.0]" in editor.output


def test_a_backward_pass_that_calls_back_into_python(editor):
    editor.start({"program": "main.py", "args": ["backward"]}, {"op.cpp": ["return result;"]})
    editor.stop()
    assert editor.own_frames == [
        *("scale", "Scale.backward.<locals>.<lambda>", "call", "Scale.backward", "<module>")
    ]
    assert any("libtorch_cpu.so" in frame["name"] for frame in editor.frames)
    assert editor.finish() == 0


def test_a_crash_inside_torch_has_torchs_names_and_the_users_frames(editor):
    editor.start({"program": "main.py", "args": ["crash"]})
    assert "at::native" in editor.stop()
    assert editor.own_frames == ["crash", "<module>"]


def test_only_an_exception_from_the_users_code_stops(editor):
    editor.start({"program": "main.py", "args": ["fail"]}, filters=["throw"])
    editor.stop()
    assert (editor.reason["text"], editor.own_frames) == ("c10::Error", ["scale", "<module>"])
    assert editor.finish() == 1
