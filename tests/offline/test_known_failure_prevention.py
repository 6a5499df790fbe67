"""Known failures that a plan warns of, or that the rendered files rule out."""

import re
from pathlib import Path

import pytest
from support.cli import write
from support.plans import plan_of, texts
from support.rendered import bundled

from envforge.common import layout
from envforge.lock import update
from envforge.lock.model import PipPackage

OLD_PADDLE = "python: 3.10\npaddle: 2.5.1\ncuda: {version: auto, from: nvidia-image}\n"
NOTED = {
    "env: {PYTHONHOME: /opt/env}": "1:19: PYTHONHOME breaks gdb",
    "env: {LD_LIBRARY_PATH: /opt/env/lib}": "1:24: conda's lib folder on LD_LIBRARY_PATH",
    "env: {LD_LIBRARY_PATH: '$LD_LIBRARY_PATH:$CONDA_PREFIX/lib/'}": (
        "1:24: conda's lib folder on LD_LIBRARY_PATH"
    ),
    "env: {LD_LIBRARY_PATH: /usr/local/cuda-12.1/lib64}": "1:24: a toolkit's folder",
    "container: {env: [A=1, PYTHONHOME=/opt/env]}": "1:24: PYTHONHOME breaks gdb",
    "container: {env: {LD_LIBRARY_PATH: /opt/env/lib}}": "conda's lib folder on LD_LIBRARY_PATH",
    "env: {PATH: /opt/tools}": "1:13: this replaces the image's PATH",
    "env: {PATH: '/opt/env/bin:$$PATH:$PATHS'}": "end the value with :$PATH",
    "container: {env: ['PATH=/a:$PATH']}": "not expanded in `container.env`, so set PATH under `env`",
    "container: {env: [PATH]}": "1:19: this replaces the image's PATH",
    "launch: [{name: a, program: a.py, env: {PATH: $PWD/bin}}]": "1:47: this replaces the image's PATH",
    "extensions: [{source: a==1, env: {PATH: /a}}]": "1:41: this replaces the image's PATH",
    "launch: [{name: a, program: a.py, args: [--data=$DATA/a]}]": "1:10: nothing sets DATA, so $DATA is",
    "launch: [{name: a, program: a.py, args: [$A], env: {A: $B}}]": "nothing sets B",
    "launch: [{name: a, program: a.py, launcher: {module: m, args: [$N]}}]": "nothing sets N",
    "launch: [{name: a, program: $ROOT/a.py}]": "nothing sets ROOT",
    "packages: {channels: [bioconda, defaults]}": "1:33: the channel defaults is Anaconda's",
    "packages: {conda: ['anaconda::mkl']}": "1:20: the channel anaconda is Anaconda's",
    "base: debian:latest": "1:7: the tag debian:latest moves from one release to the next",
    "base: ubuntu": "1:7: the tag ubuntu moves",
    "base: registry.example.com/library/debian:stable-slim": "stable-slim moves",
    "base: python:3.11-slim": "1:7: the tag python:3.11-slim moves",
    f"{OLD_PADDLE}base: team/ubuntu-dev:3": "4:7: paddle 2.5.1 imports only if team/ubuntu-dev:3 is as old",
    f"{OLD_PADDLE}base: ubuntu": "because it needs OpenSSL 1.1",
}
NOT_NOTED = [
    "env: {LD_LIBRARY_PATH: '/opt/env/lib/mine:$LD_LIBRARY_PATH', LIBRARY_PATH: /opt/env/lib}",
    "container: {env: [PYTHONHOME=]}",
    "env: {PATH: '/a:$PATH'}\nlaunch: [{name: a, program: a.py, env: {PATH: '$PATH:/b'}}]",
    "env: {OLD: $PATH, PATH: '/a:$OLD'}",
    f"container: {{env: ['PATH=/opt/env/bin:{layout.TOOLS_BIN}:/usr/bin']}}",
    "env: {A: a}\ncontainer: {env: [B]}\n"
    "launch: [{name: a, program: a.py, env: {C: ''}, args: [$A, $B, $C, $$D, $PWD]}]",
    "base: team/my-debian\nlaunch: [{name: a, program: a.py, args: [$FROM_THE_BASE]}]",
    "launch: [{name: a, program: a.py, env: {PYTHONHOME: /opt/env, LD_LIBRARY_PATH: /opt/env/lib}}]",
    "packages: {channels: [bioconda], conda: [r]}",
    "base: debian:13",
    "base: python:3.11-slim-bookworm",
    "base: team/my-debian",
    f"base: debian:latest@sha256:{'0' * 64}",
    f"{OLD_PADDLE}base: ubuntu:20.04",
    "paddle: 3.3\nbase: team/ubuntu-dev:3",
]


@pytest.fixture
def dockerfile(rendered):
    def render(spec):
        rendered(spec).ok()
        return Path(".devcontainer/Dockerfile").read_text()

    return render


@pytest.mark.parametrize("spec", NOTED)
def test_what_is_known_to_go_wrong_gets_a_note_at_its_place(cli, spec):
    write("envforge.yaml", spec)
    assert NOTED[spec] in cli("plan").ok().err


@pytest.mark.parametrize("spec", NOT_NOTED)
def test_its_harmless_neighbours_get_none(workspace, spec):
    assert plan_of(spec).notes == ()


@pytest.mark.parametrize("spec", ["torch: 2.6.0\ncuda: 12.4", "paddle: 3.3\ncuda: auto", "cuda: 12.4"])
def test_no_variable_of_the_image_or_of_ones_own_settings_is_called_unset(dockerfile, spec):
    lines = re.findall(r"(?m)^ENV .*", dockerfile(spec).replace("\\\n", ""))
    write("envforge.local.yaml", "container: {env: [MINE]}")
    args = ", ".join(f"${name}" for name in ["MINE", *re.findall(r" (\w+)=", " ".join(lines))])
    notes = plan_of(f"{spec}\nlaunch: [{{name: a, program: a.py, args: [{args}]}}]").notes
    assert "$CXX" in args
    assert [note for note in notes if "nothing sets" in note] == []


@pytest.mark.parametrize(
    ("wheel", "apt", "expected"),
    [
        ("opencv-python", "[]", ["libgl1", "libglib2.0-0"]),
        ("opencv-contrib-python", "[libgl1=1.6.0-1]", ["libgl1=1.6.0-1", "libglib2.0-0"]),
        ("opencv-python-headless", "[]", []),
    ],
)
def test_opencv_brings_its_system_libraries_as_a_dependency_too(
    dockerfile, monkeypatch, wheel, apt, expected
):
    def with_a_dependency(*arguments, solve=update.solve_pip):
        pins, extra = solve(*arguments), PipPackage(name=wheel, version="4", file="a.whl", sha256="2" * 64)
        return pins.model_copy(update={"packages": (*pins.packages, extra)})

    monkeypatch.setattr(update, "solve_pip", with_a_dependency)
    assert re.findall(r"libgl\S+", dockerfile(f"packages: {{pip: [paddleocr], apt: {apt}}}")) == expected


def test_whatever_compiles_in_the_build_knows_the_architectures_and_one_compiler(dockerfile):
    text = dockerfile("torch: 2.6.0\ncuda: {version: 12.4, archs: [8.0, 9.0]}\ncompiler: clang")
    before_the_users_packages = text[: text.index("locked/pip.txt")].split()
    compilers = {"CC=clang", "CXX=clang++", "CUDAHOSTCXX=clang++"}
    assert {'TORCH_CUDA_ARCH_LIST="8.0;9.0"', "FORCE_CUDA=1", *compilers} <= set(before_the_users_packages)
    assert "/usr/local/cuda" not in text


def test_a_cpu_image_forces_no_cuda_and_sets_no_library_path(dockerfile):
    assert re.findall("FORCE_CUDA|LD_LIBRARY_PATH|PYTHONHOME", dockerfile("torch: 2.6.0")) == []


def test_no_two_builds_of_torch_share_a_jit_cache(dockerfile):
    specs = [
        "torch: 2.6.0",
        "torch: 2.6.0\ncuda: {version: 12.4, archs: 8.0}\ncompiler: gcc-12",
        "torch: 2.6.0\ncuda: {version: 12.6, archs: 8.0}\ncompiler: gcc-12",  # the other string ABI
        "torch: 2.6.0\ncompiler: clang",
        "torch: 2.6.0\npython: 3.12",
        "torch: 2.7.0\npython: 3.11",
    ]
    folders = {re.search(r"TORCH_EXTENSIONS_DIR=(\S+)", dockerfile(spec))[1] for spec in specs}
    assert len(folders) == len(specs)


@pytest.mark.parametrize(
    ("torch", "caps"), [("2.1.2", {"setuptools<70", "numpy<2"}), ("2.4.1", {"setuptools<82"})]
)
def test_the_caps_of_an_old_torch_also_bind_later_installs(dockerfile, torch, caps):
    dockerfile(f"torch: {torch}")
    constraints = bundled("locked/constraints.txt").split()
    assert {line for line in constraints if line.startswith(("setuptools", "numpy"))} == caps
    assert caps <= set(texts(plan_of(f"torch: {torch}").requests.pip))


def test_an_imported_environment_takes_torchs_wheel_and_no_mkl_or_channel_of_anacondas(cli):
    packages = "[python=3.10, pytorch::pytorch=2.1.2, cpuonly, mkl=2024.1.0=ha957f24_743]"
    write("environment.yml", f"channels: [pytorch, defaults]\ndependencies: {packages}")
    report = cli("import", "environment.yml").ok()
    plan = plan_of(Path("envforge.yaml").read_text())
    assert (str(plan.framework), plan.framework.source) == ("torch 2.1.2", "wheel")
    assert "pytorch <0" in texts(plan.requests.conda_constraints)
    assert set(plan.requests.channels) == {"conda-forge"}
    assert "defaults" in report.out + report.err
