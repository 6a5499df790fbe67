"""The command, and what it does to a spec that exists."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cli import snapshot, write
from support.importing import imported, mentions
from support.plans import plan_of

from envforge import api

FILES = {
    "requirements.txt": "# 依赖\ntorch==2.1.2+cu118\neinops\n",
    "environment.yml": "---\n# 环境\nchannels:\ndependencies:\n  - python=3.10\n  -\n  - pip:\n...\n",
    "pyproject.toml": "# 项目\n[project]\ndependencies = ['six']\n",
    "setup.py": "# 安装\nsetup(install_requires=['tqdm'])\n",
    "list.txt": "# 列表\nscipy=1.11.4=py310_0\n",
    "run.sh": "# 训练\npython train.py \\\n  --name 实验\n",
    "launch.json": '// 调试\n{"configurations": [{"name": "调试", "type": "python", "module": "a",},]}\n',
}


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\n")])
def test_files_as_people_save_them(workspace, encoding, line_end):
    clean = imported(FILES)
    Path("envforge.yaml").unlink()
    saved = imported({name: text.replace("\n", line_end).encode(encoding) for name, text in FILES.items()})
    notes = len(FILES) if encoding == "gbk" else 0
    assert all("was read as GBK" in line for line in saved.guessed[:notes])
    assert (saved.spec, saved.guessed[notes:], saved.left_out) == (clean.spec, clean.guessed, clean.left_out)
    assert (saved.versions, saved.spec["launch"][0]["args"]) == (
        ("3.10", "torch 2.1.2", "11.8"),
        ["--name", "实验"],
    )


def test_a_spec_in_the_usual_other_spellings(workspace):
    usual = plan_of(
        "python: 3.10\ntorch: 2.4.1\ncuda: 12.1\n"
        "launch: [{name: A, debugger: gdb, program: a.py, env: {a: B}}]"
    )
    other = plan_of(
        "---\nPython: py310\nPyTorch: {Version: V2.4.1, From: Wheel}\nCUDA: cu121\n"
        "cuDNN: v9\nCompiler: GCC\nPackages:\n"
        "Launch: [{Name: A, Debugger: GDB, Program: a.py, Env: {a: B}}]\n...\n"
    )
    assert (other.python, other.framework, other.cuda, other.launches) == (
        usual.python,
        usual.framework,
        usual.cuda,
        usual.launches,
    )
    assert str(plan_of("PaddlePaddle: Latest\ncuda: CPU").framework).startswith("paddle 3.")
    with pytest.raises(api.InputError, match="2:1: the key `torch` is repeated"):
        plan_of("torch: 2.4\npytorch: 2.5")


@pytest.mark.parametrize(
    ("typed", "usual"),
    [
        ("torch: 2.4.1+cu121", "torch: 2.4.1\ncuda: 12.1"),
        (
            "torch: {version: ==2.4.1+CU118}\ncuda: {version: 11, archs: 8.6}",
            "torch: 2.4.1\ncuda: {version: 11.8, archs: 8.6}",
        ),
        ("torch: v2.4.1+cpu\ncuda: cpu", "torch: 2.4.1"),
        ("paddlepaddle: 2.4.2.post117\ncuda:", "paddle: 2.4.2\ncuda: 11.7"),
        ("python: =3.10.*\ntorch: 2.4.x\ncuda: 12.x", "python: 3.10\ntorch: 2.4\ncuda: 12"),
        (
            "Packages: {Indexes: {a: {URL: 'https://example.com', Packages: b}}}",
            "packages: {indexes: {a: {url: 'https://example.com', packages: b}}}",
        ),
    ],
)
def test_a_version_as_pip_or_conda_writes_it(workspace, typed, usual):
    assert plan_of(typed).project.spec == plan_of(usual).project.spec


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\n")])
def test_a_spec_as_people_save_it_renders_the_same_files(rendered, workspace, encoding, line_end):
    spec = "name: ops\nenv: {A: 你好}\npost_install: |\n  echo a\n  echo b\n"
    rendered(spec).ok()
    saved = f"---\n# 说明\n{spec}packages:\ntests:\ncontainer:\n  env:\n...\n"
    rendered(saved.replace("\n", line_end).encode(encoding), "--check").ok()


def test_names_that_are_not_text(workspace):
    name = os.fsdecode("训练".encode("gbk"))
    result = imported({f"{name}.txt": "six", f"{name}a.sh": "python -m train"})
    assert (result.spec["packages"], result.spec["launch"][0]["module"]) == ({"pip": ["six"]}, "train")
    assert mentions(result.took, "its name is not valid text")


# A spec, and what importing r.txt makes of it.
EDITS = [
    ("", "packages:\n  files:\n    - r.txt\n"),
    ("---\n# a\n...\n", "---\n# a\npackages:\n  files:\n    - r.txt\n...\n"),
    ("name: a  # b\n\n# c\nenv: {}", "name: a  # b\npackages:\n  files:\n    - r.txt\n\n# c\nenv: {}\n"),
    ("Packages: ~ # a\n", "Packages: # a\n  files:\n    - r.txt\n"),
    (
        "packages:\n    files:\n    - a.txt  # b\n    # c\n",
        "packages:\n    files:\n    - a.txt  # b\n    - r.txt\n    # c\n",
    ),
    ("packages:\n  files: a.txt  # b\n", "packages:\n  files: [a.txt, r.txt]  # b\n"),
    ("packages: {files: [a.txt,  # b\n  ]}\n", "packages: {files: [a.txt, r.txt,  # b\n  ]}\n"),
    ('{"packages": {}}\n', '{"packages": {files: [r.txt]}}\n'),
    ("base: >-\n  debian:12\n\nenv:\n", "base: >-\n  debian:12\n\npackages:\n  files:\n    - r.txt\nenv:\n"),
    ("packages: {files: ./r.txt}", "packages: {files: ./r.txt}"),
]


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_a_spec_keeps_its_form(workspace, before, after):
    spec = write("envforge.yaml", before)
    write("a.txt", "six")
    imported({"r.txt": "einops"})
    assert spec.read_text() == after


def test_a_spec_keeps_its_encoding_and_its_choices(workspace):
    text = "# 说明\r\npytorch: 2.6  # 固定\r\nlaunch:\r\n- {name: run, module: mine}\r\n"
    spec = write("envforge.yaml", text.encode("gbk"))
    result = imported({"r.txt": "torch==2.1.0+cu118", "run.sh": "python -m a", "b.sh": "python -m b"})
    added = text.replace("launch", 'cuda: "11.8"\r\npackages:\r\n  files:\r\n    - r.txt\r\nlaunch')
    assert spec.read_bytes() == f"{added}- name: b\r\n  module: b\r\n".encode("gbk")
    assert mentions(result.left_out, "r.txt:1: `torch==2.1.0+cu118`, since the spec has torch 2.6.0")
    assert mentions(result.left_out, "`run`, since the spec has another entry of that name")


def test_a_build_that_only_an_index_knows_needs_none_here(workspace):
    spec = write("envforge.yaml", "torch: {from: nightly}\n")
    assert api.import_files(write("r.txt", "torch==2.1.0+cu118")).changed
    assert spec.read_text() == "torch: {from: nightly}\npackages:\n  files:\n    - r.txt\n"


def test_init_offers_what_it_finds_and_its_own_versions_give_way(cli, workspace):
    folder = workspace / "我的 项目"
    write(folder / "Requirements.txt", "paddlepaddle==3.0.0")
    write(folder / "scripts/train.sh", 'python "$(dirname "$0")/../a.py"')
    write(folder / "scripts/download.sh", "wget a")
    command = shlex.split(cli("init", folder).ok().out.splitlines()[-1])
    assert command[2:] == [
        "我的 项目/Requirements.txt",
        "我的 项目/scripts/train.sh",
        "--spec",
        "我的 项目/envforge.yaml",
    ]
    assert cli(*command[1:]).ok().out.startswith("Took:\n  我的 项目/Requirements.txt:1: ")
    assert cli("plan", folder, "--json").ok().environment["framework"] == {
        "name": "paddle",
        "version": "3.0.0",
    }
    assert "    program: a.py\n" in (folder / "envforge.yaml").read_text()


def test_init_asks_on_a_terminal(cli, workspace, monkeypatch):
    write("requirements.txt", "torch==2.4.1")
    write("run.sh", "python a.py")
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, default: "requirements" in question)
    cli("init").ok()
    plan = plan_of((workspace / "envforge.yaml").read_text())
    assert (str(plan.framework), plan.launches) == ("torch 2.4.1", ())


def test_a_file_from_elsewhere_is_copied(workspace):
    assert imported({"../r.txt": "einops==0.8.0"}).spec["packages"] == {"pip": ["einops==0.8.0"]}


@pytest.mark.parametrize(
    ("name", "content", "start"),
    [
        ("r.txt", "six\nnumpy=1.26", "r.txt:2:1: `numpy=1.26` is not a pip requirement"),
        ("r.txt", "-r gone.txt", "r.txt:1:1: cannot read gone.txt"),
        ("r.txt", "-r r.txt", "r.txt:1:1: r.txt includes itself"),
        ("e.yml", "jobs: {}", "e.yml:1:1: this is not a conda environment file"),
        ("pyproject.toml", "[project]\nname = ", "pyproject.toml:"),
        ("a.sh", 'A=1\npython a.py "b', "a.sh:2:1: this is not valid bash"),
        ("launch.json", '{"configurations": [{]}', "launch.json:1:22: broken JSON"),
        ("tasks.json", '{"tasks": []}', "tasks.json:1:1: this is not a launch.json"),
        ("Pipfile", "[packages]", "Pipfile:1:1: envforge cannot tell"),
        ("r.txt", "six", "envforge.yaml:2:12: `packages.files` cannot be extended"),
    ],
)
def test_a_fault_is_placed_and_nothing_is_written(cli, workspace, name, content, start):
    write("envforge.yaml", "packages:\n    files: &none []\n    pip: *none")
    write(name, content)
    before = snapshot(workspace)
    result = cli("import", name)
    assert (result.status, result.out, result.err[: len(start)]) == (2, "", start)
    assert len(result.err.splitlines()) >= 2
    assert snapshot(workspace) == before


@settings(max_examples=60)
@given(
    st.sampled_from(list(FILES)),
    st.integers(0, 60),
    st.integers(0, 5),
    st.text("$\"'{}[]()=:@#;*-\n 1a", max_size=4),
)
def test_a_damaged_file_gives_a_spec_that_plans_or_a_placed_error(workspace, name, at, length, damage):
    Path("envforge.yaml").unlink(missing_ok=True)
    try:
        imported({name: FILES[name][:at] + damage + FILES[name][at + length :]})
    except api.InputError as error:
        assert error.place.file == name
        assert not Path("envforge.yaml").exists()
        assert error.advice


def test_a_folder_is_refused_with_the_files_in_it(cli):
    write("requirements.txt", "six")
    write("scripts/my run.sh", "python train.py")
    result = cli("import", ".")
    assert result.status == 2
    assert result.err.endswith("envforge import requirements.txt 'scripts/my run.sh'\n")
