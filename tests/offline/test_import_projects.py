"""Whole projects as their authors keep them: choosing the files, other tools' formats, and signs of a GPU."""

import json
from pathlib import Path

import pytest
import yaml
from support.cli import execute, write
from support.importing import imported, mentions

from envforge import api

PROJECT = '[project]\nname = "ours"\nversion = "1"\ndependencies = ["torch>=2.4", "six"]\n'
UV_LOCK = "".join(
    f'[[package]]\nname = "{name}"\nversion = "{version}"\nsource = {{{source}}}\n'
    for name, version, source in [
        ("ours", "1", 'editable = "."'),
        ("six", "1.16.0", 'registry = "https://example.com"'),
        ("torch", "2.5.1", 'registry = "https://example.com"'),
    ]
)
POETRY_LOCK = (
    '[[package]]\nname = "Six"\nversion = "1.16.0"\n[[package]]\nname = "torch"\nversion = "2.5.1"\n'
)
PIXI = """
[{0}workspace]
channels = ["conda-forge", "pytorch"]
[{0}dependencies]
python = "3.10.*"
pytorch = {{version = "2.2.*", channel = "pytorch"}}
ffmpeg = "*"
[{0}target.linux-64.dependencies]
pytorch-cuda = "12.1.*"
[{0}target.win-64.dependencies]
vs2019_win-64 = "*"
[{0}pypi-dependencies]
einops = {{version = ">=0.7", extras = ["a"]}}
[{0}feature.docs.dependencies]
sphinx = "*"
[{0}tasks]
train = "python train.py"
"""
PIXI_LOCK = """version: 6
environments: {default: {packages: {linux-64: [
  {conda: "https://example.com/linux-64/ffmpeg-6.1.2-gpl_h1.conda"}, {pypi: "https://example.com/einops.whl"}]}}}
packages: [{conda: "https://example.com/ffmpeg.conda"},
  {pypi: "https://example.com/einops.whl", name: einops, version: 0.7.0}]
"""
DOCKERFILE = """\
ARG TORCH=2.5.1
FROM --platform=linux/amd64 pytorch/pytorch:${TORCH}-cuda12.4-cudnn9-devel AS base
ARG EINOPS="0.8.0"
ENV TORCH_CUDA_ARCH_LIST="8.0;9.0+PTX" OMP_NUM_THREADS=4 \\
    PATH=/opt/x:$PATH HF_TOKEN=hunter2hunter2
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \\
    # for audio
    python3-dev libsndfile1=1.2 && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY deps/runtime.txt ./needs.txt
RUN --mount=type=cache,target=/c python -m pip install -U pip --timeout 9 -r needs.txt einops==$EINOPS
RUN <<EOF
git clone -b v1 https://example.com/a/tool.git /src
cd /src && pip install -e .
make data
EOF
"""


def spec():
    return yaml.safe_load(Path("envforge.yaml").read_text())


@pytest.mark.parametrize(("name", "text"), [("uv.lock", UV_LOCK), ("poetry.lock", POETRY_LOCK)])
def test_a_lock_beside_the_project_gives_its_versions(workspace, name, text):
    write(name, text)
    result = imported({"pyproject.toml": PROJECT})
    assert (result.spec["torch"], result.spec["packages"]) == (
        "2.5.1",
        {"pip": ["."], "versions_from": [name]},
    )
    assert result.plan.requests.preferred == (("six", "1.16.0"), ("torch", "2.5.1"))


@pytest.mark.parametrize("name", ["uv.lock", "poetry.lock", "pixi.lock"])
def test_a_lock_with_a_merge_conflict_is_refused(cli, name):
    write("pyproject.toml", PROJECT + PIXI.format("tool.pixi."))
    write(name, "<<<<<<< HEAD\nversion = 1\n=======\n")
    cli("import", name).fails(2, f"{name}:1:1: this lock file is damaged", "merge conflict")


@pytest.mark.parametrize(("name", "prefix"), [("pixi.toml", ""), ("pyproject.toml", "tool.pixi.")])
def test_a_pixi_manifest_gives_its_default_environment_on_linux(workspace, name, prefix):
    write("pixi.lock", PIXI_LOCK)
    result = imported({name: PIXI.format(prefix)})
    assert [str(result.spec[key]) for key in ("python", "torch", "cuda")] == ["3.10", "2.2.2", "12.1"]
    assert result.spec["packages"] == {
        "conda": ["ffmpeg 6.1.2.*"],
        "pip": ["einops[a]>=0.7"],
        "versions_from": ["pixi.lock"],
    }
    assert mentions(result.left_out, "the features docs") and mentions(result.left_out, "pixi's `tasks`")


def test_a_dockerfile_gives_its_base_variables_and_installs(workspace):
    write("deps/runtime.txt", "six\n")
    result = imported({"Dockerfile": DOCKERFILE})
    assert (result.spec["torch"], result.plan.cuda.version) == ("2.5.1", "12.4")
    assert result.plan.cuda.archs == ("8.0", "9.0+PTX")
    assert result.plan.project.spec.env == {"OMP_NUM_THREADS": "4"}
    assert result.spec["packages"] == {
        "files": ["deps/runtime.txt"],
        "pip": ["einops==0.8.0", "tool @ git+https://example.com/a/tool.git@v1"],
        "apt": ["libsndfile1"],
    }
    assert mentions(result.left_out, "Dockerfile:12: the commands `make`")
    assert "hunter2" not in repr(result)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Cargo.toml", '[dependencies]\na = "1"', "no table that envforge knows"),
        ("Dockerfile", "RUN a", "no FROM"),
    ],
)
def test_a_file_that_is_not_understood_is_never_read_as_empty(cli, name, text, message):
    cli("import", write(name, text)).fails(2, message)


@pytest.mark.parametrize(
    "files",
    [
        {"r.txt": "six==1.16.0\npywin32==306\npyobjc-core==10\nappnope==0.1.4"},
        {"e.yml": "dependencies: [vs2015_runtime=14.2=h1_2, {pip: [six==1.16.0, pywinpty==2]}]"},
        {"e.yml": "dependencies: [libcxx=14, python.app=3, {pip: [six==1.16.0, tensorflow-metal==1]}]"},
    ],
)
def test_an_export_from_another_system_loses_that_systems_packages(workspace, files):
    assert imported(files).spec["packages"] == {"pip": ["six==1.16.0"]}


@pytest.mark.parametrize(
    ("files", "has_cuda"),
    [
        ({"s.sh": "CUDA_VISIBLE_DEVICES=0,1 torchrun --nproc_per_node=2 t.py"}, True),
        ({"s.sh": "python -m paddle.distributed.launch --gpus 0,1 t.py"}, True),
        ({"s.sh": "#SBATCH --gres=gpu:2\ntorchrun t.py"}, True),
        ({"s.sh": "torchrun t.py --device cuda:0"}, True),
        (
            {"l.json": json.dumps({"configurations": [{"name": "k", "type": "cuda-gdb", "program": "k"}]})},
            True,
        ),
        ({"s.sh": "CUDA_VISIBLE_DEVICES=-1 torchrun t.py --gpus 1"}, False),
        ({"s.sh": "# srun --gres=gpu:2\ntorchrun t.py --num_gpus 0"}, False),
        ({"s.sh": "CUDA_VISIBLE_DEVICES=0 torchrun t.py", "r.txt": "torch==2.6.0+cpu"}, False),
    ],
)
def test_a_sign_of_a_gpu_asks_for_cuda(workspace, files, has_cuda):
    result = imported(files)
    assert (result.spec.get("cuda"), len(result.spec["launch"])) == ("auto" if has_cuda else None, 1)


def test_a_kernel_in_the_workspace_asks_for_cuda(workspace):
    write("csrc/op.cu", "")
    assert imported({"r.txt": "torch"}).spec["cuda"] == "auto"


def test_a_real_pin_replaces_a_guess_but_not_the_users_choice(workspace):
    assert imported({"s.sh": "torchrun t.py"}).spec["torch"] != "2.6.0"
    guessed = Path("envforge.yaml").read_text()
    assert imported({"r.txt": "torch==2.6.0"}).spec["torch"] == "2.6.0"
    assert "guessed" not in Path("envforge.yaml").read_text()
    write("envforge.yaml", guessed.replace(yaml.safe_load(guessed)["torch"], "2.7.1", 1))
    assert imported({"r.txt": "torch==2.6.0"}).spec["torch"] == "2.7.1"


@pytest.mark.parametrize(("extras", "added"), [("", "deepspeed"), ('gpu = ["deepspeed<1"]', ".[gpu]")])
def test_the_launcher_that_an_entry_needs_is_installed(workspace, extras, added):
    project = f"{PROJECT}[project.optional-dependencies]\n{extras}"
    result = imported({"pyproject.toml": project, "go.sh": "deepspeed fit.py"})
    assert result.spec["packages"]["pip"] == [".", added]


def test_a_script_that_exits_for_a_missing_option_still_gives_its_entry(workspace):
    script = 'CONFIG=""\nif [ -z "$CONFIG" ]; then echo usage; exit 1; fi\npython t.py --config "$CONFIG"'
    (entry,) = imported({"s.sh": script}).spec["launch"]
    assert entry["args"] == ["--config", "$CONFIG"]
    assert mentions(api.import_files("s.sh").to_do, "give it a value")


def test_a_program_outside_the_project_is_not_moved_into_it(workspace):
    entry = {"name": "a", "type": "python", "request": "launch", "cwd": "/srv/other", "program": "go.py"}
    result = imported({"l.json": json.dumps({"configurations": [entry]})})
    assert "launch" not in result.spec
    assert mentions(result.left_out, "its program is in /srv/other")


def test_paddle_for_the_cpu_can_stay_beside_torch(workspace):
    result = imported({"r.txt": "torch==2.6.0\npaddlepaddle==3.0.0\npaddleocr"})
    assert "paddlepaddle==3.0.0" in [request.text for request in result.plan.requests.pip]


@pytest.mark.parametrize(
    ("more", "chosen"),
    [
        ({}, "pyproject.toml, for the packages; not requirements.txt or environment.yml"),
        ({"README.md": "conda env create"}, "environment.yml, for the packages, because the README"),
        (
            {"README.md": "conda env create", "uv.lock": UV_LOCK},
            "pyproject.toml, for the packages, because it has a lock",
        ),
    ],
)
def test_with_no_arguments_it_chooses_the_maintained_file_and_says_so(cli, more, chosen):
    files = {"pyproject.toml": PROJECT, "requirements.txt": "old", "environment.yml": "dependencies: [old]"}
    for name, text in (files | more).items():
        write(name, text)
    assert cli("import").ok().out.startswith(f"Chose:\n  {chosen}")


def test_a_list_that_nobody_has_changed_for_years_is_passed_over(cli):
    execute("git", "init").ok()
    for name, text, year in (
        ("requirements.txt", "old", 2019),
        ("environment.yml", "dependencies: [new]", 2025),
    ):
        execute("git", "add", write(name, text)).ok()
        date = {"GIT_COMMITTER_DATE": f"{year}-01-01T00:00"}
        execute("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m.", env=date).ok()
    cli("import").ok()
    assert spec()["packages"] == {"files": ["environment.yml"]}


def test_the_report_is_short_and_ends_with_what_is_left_to_do(cli):
    write("requirements.txt", "torch\n-e ./missing\n" + "".join(f"--option{n}\n" for n in range(20)))
    write("broken.sh", "python a.py\nsource ./broken.sh\n")
    lines = cli("import").ok().out.splitlines()
    assert len(lines) < 25
    assert lines[-3] == "Needs your attention:"
    assert "./missing" in lines[-2]
    assert "--option19" in cli("import", "--verbose").ok().out


def test_a_folder_with_nothing_to_import_is_told_so(cli):
    cli("import").fails(2, "there is no file to import", "envforge init")
