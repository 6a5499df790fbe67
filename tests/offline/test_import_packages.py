"""Requirements, conda environments and pyproject.toml to versions and packages."""

import pytest
from packaging.requirements import Requirement
from support.cli import write
from support.importing import imported, mentions
from support.plans import plan_of, texts

TORCH_INDEX = "https://download.pytorch.org/whl"

# Requirements, and the Python, framework and CUDA that they come to.
VERSIONS = {
    "torch==2.4.1+cu121": ("3.11", "torch 2.4.1", "12.1"),
    f"--extra-index-url {TORCH_INDEX}/cu118\ntorch==2.4.1": ("3.11", "torch 2.4.1", "11.8"),
    f"torch==2.4.1 --index-url {TORCH_INDEX}/cu124": ("3.11", "torch 2.4.1", "12.4"),
    f"-i {TORCH_INDEX}/cu118\ntorch==2.4.1+cpu": ("3.11", "torch 2.4.1", None),
    f"{TORCH_INDEX}/cu118/torch-2.0.1%2Bcu118-cp310-cp310-linux_x86_64.whl": ("3.10", "torch 2.0.1", "11.8"),
    f"-i {TORCH_INDEX}/cu121\ntorch": ("3.11", "torch 2.5.1", "12.1"),
    "Torch>=2.1,<2.4": ("3.11", "torch 2.3.1", None),
    "torch~=2.10.0": ("3.11", "torch 2.10.0", None),
    "torch==2.6.0\ntorchvision==0.15.0": ("3.11", "torch 2.6.0", None),
    "torchvision==0.20.1": ("3.11", "torch 2.5.1", None),
    "torch==2.2.2; sys_platform == 'darwin'\ntorch==2.6.0; sys_platform == 'linux'": (
        "3.11",
        "torch 2.6.0",
        None,
    ),
    "torch==2.4.1\nnvidia-cuda-runtime-cu12==12.1.105\ntriton==3.0.0": ("3.11", "torch 2.4.1", "12.1"),
    "torch==2.4.1\ntensorrt-cu12==10.0.1\ncupy-cuda12x": ("3.11", "torch 2.4.1", None),
    "pytorch-lightning==2.4.0\ntorchmetrics==1.4.0\npaddleocr": ("3.11", None, None),
    "paddlepaddle==3.0.0": ("3.11", "paddle 3.0.0", None),
    "paddlepaddle-gpu==2.6.2": ("3.11", "paddle 2.6.2", "11.8"),
    "paddlepaddle-gpu==2.4.2.post117": ("3.9", "paddle 2.4.2", "11.7"),
}


@pytest.mark.parametrize("requirements", VERSIONS)
def test_the_versions_of_a_requirements_file(workspace, requirements):
    assert imported({"requirements.txt": requirements}).versions == VERSIONS[requirements]


def test_a_usable_file_is_named_and_not_copied(workspace):
    write("more/base.txt", "torch==2.4.1\neinops")
    result = imported({"requirements.txt": "-r more/base.txt\n--extra-index-url https://example.com/a\ntqdm"})
    assert result.spec == {
        "version": 1,
        "name": "my-ops",
        "torch": "2.4.1",
        "packages": {"files": ["requirements.txt"]},
    }
    assert mentions(result.took, "more/base.txt:1: torch 2.4.1, from `torch==2.4.1`")
    assert mentions(result.guessed, "add `cuda: auto`")
    assert mentions(result.left_out, "requirements.txt:2: the index")


def test_a_file_with_lines_that_cannot_be_locked_is_copied(workspace):
    write("lib/pyproject.toml", "[project]\ndependencies = ['six']")
    lines = """torch==2.4.1
        torchvision==0.19.1
        paddlepaddle-gpu
        -e ./ops
        -e ./lib
        -e git+https://example.com/a/b.git@v1#egg=b
        git+https://example.com/a/My_Clip.git@main
        c @ git+ssh://git@example.com/a/c.git
        d @ https://me:hunter2@example.com/d.zip
        certifi @ file:///croot/certifi_1/work
        numpy>=1.24,<2 ; python_version < '3.13'"""
    result = imported({"requirements.txt": lines})
    assert result.spec["packages"] == {
        "pip": [
            "torchvision",
            "./lib",
            "b @ git+https://example.com/a/b.git@v1",
            "my-clip @ git+https://example.com/a/My_Clip.git@main",
            "c @ git+https://example.com/a/c.git",
            "certifi",
            'numpy<2,>=1.24; python_version < "3.13"',
        ]
    }
    assert mentions(result.left_out, "requirements.txt:3: `paddlepaddle-gpu`: this spec is for torch")
    assert mentions(result.left_out, "requirements.txt:4: `./ops`")
    assert mentions(result.guessed, "requirements.txt:7: the name `my-clip`")
    assert "hunter2" not in str(result)


@pytest.mark.parametrize(
    ("dependencies", "versions"),
    [
        ("python=3.10, pytorch::pytorch=2.1, pytorch::pytorch-cuda=11.8", ("3.10", "torch 2.1.2", "11.8")),
        (
            "python==3.9.18, pytorch 2.0.1, nvidia/label/cuda-11.7.1::cuda-nvcc",
            ("3.9", "torch 2.0.1", "11.7"),
        ),
        ("'python>=3.12,<3.13', pytorch=2.4.0=py3.12_cuda12.4_cudnn9.1.0_0", ("3.12", "torch 2.4.0", "12.4")),
        ("pytorch=2.3.*, cpuonly", ("3.11", "torch 2.3.1", None)),
        ("cudatoolkit=11.8.0, {pip: [paddlepaddle-gpu==2.6.1]}", ("3.11", "paddle 2.6.1", "11.8")),
        ("python=3.12, cuda-toolkit=12.4", ("3.12", None, "12.4")),
    ],
)
def test_the_versions_of_an_environment(workspace, dependencies, versions):
    result = imported({"environment.yml": f"channels: [pytorch, defaults]\ndependencies: [{dependencies}]"})
    assert result.versions == versions
    assert set(result.plan.requests.channels) == {"conda-forge"}
    assert mentions(result.left_out, "the channel defaults: only you can accept Anaconda's terms")


def test_an_export_loses_its_builds_and_its_mkl(workspace):
    export = """name: ops
channels: [pytorch, bioconda, defaults]
dependencies:
  - _libgcc_mutex=0.1=main
  - libcublas=11.11.3.6=0
  - librosa=0.10.1=pyhd8ed1ab_0
  - mkl=2024.1.0=ha957f24_693
  - numpy=1.26.4=py310h5f9d8c6_0
  - python=3.10.13=h955ad1f_0
  - pytorch=2.1.2=py3.10_cuda11.8_cudnn8.7.0_0
  - pip:
      - einops==0.7.0
prefix: /home/me/miniconda3/envs/ops
"""
    result = imported({"environment.yml": export})
    assert (result.versions, result.plan.framework.source) == (("3.10", "torch 2.1.2", "11.8"), "wheel")
    assert result.spec["packages"] == {
        "channels": ["bioconda"],
        "conda": ["librosa=0.10.1", "numpy=1.26.4"],
        "pip": ["einops==0.7.0"],
    }
    assert mentions(result.left_out, "_libgcc_mutex, libcublas and mkl")
    assert mentions(result.left_out, "environment.yml:13: `prefix`")


def test_condas_package_list_under_pips_name(workspace):
    result = imported(
        {"r.txt": "# platform: linux-64\npython=3.9.7=h1_1\ntorch=2.0.1=pypi_0\ntqdm=4.66.1=pypi_0"}
    )
    assert (result.versions, result.spec["packages"]) == (
        ("3.9", "torch 2.0.1", None),
        {"pip": ["tqdm==4.66.1"]},
    )


@pytest.mark.parametrize(
    ("dependencies", "message"),
    [
        (
            "python=3.7, pytorch=1.7.1, cudatoolkit=10.2",
            "`python=3.7` is too old for envforge and debugpy. "
            "The nearest versions that work: Python 3.8, torch 1.13.0 and CUDA 11.6",
        ),
        (
            "pytorch=1.7.1",
            "`pytorch=1.7.1` is too old for envforge. "
            "The nearest versions that work: Python 3.8 and torch 1.13.0",
        ),
        ("python=3.8, pytorch=2.6.0", "The nearest versions that work: Python 3.9 and torch 2.6.0"),
        ("pytorch=2.6.0, pytorch-cuda=12.1", "matches no build of torch 2.6.0"),
        ("pytorch=2.99", "is not a release that envforge knows"),
        ("{pip: [paddlepaddle-gpu==2.5.1.post117]}", "does not work with the other versions"),
    ],
)
def test_what_cannot_be_had_gets_the_nearest(workspace, dependencies, message):
    assert mentions(imported({"e.yml": f"dependencies: [{dependencies}]"}).guessed, message)


def test_a_pyproject(workspace):
    text = f"""[project]
name = "ops"
requires-python = ">=3.12"
dependencies = ["torch==2.6.0", "einops"]
optional-dependencies.dev = ["pytest"]
[[tool.uv.index]]
url = "{TORCH_INDEX}/cpu"
[[tool.uv.index]]
url = "{TORCH_INDEX}/cu126"
"""
    result = imported({"my lib/pyproject.toml": text})
    assert (result.versions, result.spec["packages"]) == (
        ("3.12", "torch 2.6.0", "12.6"),
        {"pip": ["./my lib"]},
    )
    assert "einops" in texts(result.plan.requests.pip)
    assert mentions(
        result.left_out, 'pyproject.toml:5: the extras dev; to install an extra, write "./my lib[dev]"'
    )


def test_dependencies_that_setuptools_reads_from_a_file(workspace):
    write("deps.txt", "torch==2.5.0")
    text = (
        "[project]\ndynamic = ['dependencies']\n[tool.setuptools.dynamic]\ndependencies.file = ['deps.txt']"
    )
    result = imported({"pyproject.toml": text})
    assert (result.spec["torch"], result.spec["packages"]) == ("2.5.0", {"files": ["deps.txt"]})


@pytest.mark.parametrize(
    ("constraint", "allowed", "refused"),
    [
        ("^0.5.0-beta.2", ["0.5.0b2", "0.5.9"], ["0.5.0b1", "0.6", "2"]),
        ("2.0.0-rc1", ["2.0.0rc1"], ["2.0.0", "1"]),
        ("~1.2", ["1.2.9"], ["1.3"]),
        ("1.2.*", ["1.2.9"], ["1.3"]),
        (">= 1.2 != 1.4", ["1.5"], ["1.4", "1.1"]),
        ("^2.0 || ^1.0", ["2.5"], ["3"]),
    ],
)
def test_poetrys_constraints_mean_what_they_mean_to_poetry(workspace, constraint, allowed, refused):
    result = imported({"pyproject.toml": f'[tool.poetry.dependencies]\nfoo = "{constraint}"'})
    limits = Requirement(*result.spec["packages"]["pip"]).specifier
    assert list(limits.filter(allowed + refused, prereleases=True)) == allowed


def test_poetry(workspace):
    text = """[tool.poetry.dependencies]
python = "~3.10"
torch = {version = "2.1.0+cu118", source = "pytorch"}
einops = "^0.7.1"
rich = {version = "^13", extras = ["jupyter"], python = ">=3.9"}
tqdm = "*"
extra = {version = "1", optional = true}
b = {git = "https://example.com/b.git", tag = "v1"}
"""
    result = imported({"pyproject.toml": text})
    assert result.versions == ("3.10", "torch 2.1.0", "11.8")
    assert result.spec["packages"]["pip"] == [
        "einops<0.8.0,>=0.7.1",
        'rich[jupyter]<14,>=13; python_version >= "3.9"',
        "tqdm",
        "b @ git+https://example.com/b.git@v1",
    ]


@pytest.mark.parametrize("channel", ["pkgs/main", "r", "pytorch-nightly", "nvidia/label/cuda-12.4.1"])
def test_a_channel_that_a_named_file_would_keep_is_left_out_of_a_copy(workspace, channel):
    result = imported({"e.yml": f"channels: [{channel}]\ndependencies: ['{channel}::six']\npip: [a]"})
    assert result.spec["packages"] == {"conda": ["six"]}
    assert mentions(result.left_out, f"e.yml:1: the channel {channel}: ")
    assert mentions(result.left_out, "e.yml:3: `pip`, which conda ignores here")
    by_hand = plan_of("packages: {files: [e.yml]}")
    assert channel in by_hand.requests.channels
    assert any("does not accept Anaconda's terms" in note for note in by_hand.notes) == (
        channel in ("pkgs/main", "r")
    )
