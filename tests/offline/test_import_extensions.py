"""What does not simply come from PyPI: extensions, other indexes and overrides."""

from pathlib import Path

import pytest
from support.cli import write
from support.importing import imported, mentions
from support.plans import plan_of, texts

PYG = "https://data.pyg.org/whl"


def setup_py(name, kind="CppExtension", needs="['einops']"):
    return (
        f"from torch.utils.cpp_extension import {kind}\n"
        f"setup(name='{name}', install_requires={needs}, ext_modules=[{kind}('_C', ['op.cpp'])])\n"
    )


def extensions(result):
    return [extension.name for extension in result.plan.extensions]


def test_extensions_take_the_place_of_their_lines_in_a_file_that_stays_named(workspace):
    write("setup.py", setup_py("ours"))
    write("libs/knn/setup.py", setup_py("simple_knn", "CUDAExtension", "read('r.txt')"))
    lines = """torch==2.4.1
        -e .
        libs/knn
        flash_attn==2.6.3 ; sys_platform == 'linux'
        causal-conv1d ; sys_platform == 'win32'
        mmcv==1.6.0
        git+https://example.com/NVlabs/tiny-cuda-nn/#subdirectory=bindings/torch
        clip @ git+https://example.com/openai/CLIP.git"""
    result = imported({"requirements.txt": lines})
    assert result.spec["packages"] == {"files": ["requirements.txt"]}
    assert result.spec["extensions"] == [
        "tinycudann @ git+https://example.com/NVlabs/tiny-cuda-nn/#subdirectory=bindings/torch",
        "flash_attn==2.6.3",
        ".",
        "./libs/knn",
    ]
    assert extensions(result) == ["tinycudann", "flash-attn", "ours", "simple-knn"]
    assert result.versions == ("3.11", "torch 2.4.1", "12.1")
    assert "einops" in texts(result.plan.requests.pip)
    assert mentions(result.took, "requirements.txt:3: the dependencies of `./libs/knn`")


@pytest.mark.parametrize(
    "files",
    [
        {"ops/setup.py": setup_py("ops")},
        {"ops/pyproject.toml": "[build-system]\nrequires = ['setuptools', 'torch']"},
        {"ops/make.sh": "python setup.py build install"},
        {"install.sh": "cd ops && pip install -v -e ."},
        {"e.yml": "dependencies: [pip: [./ops]]"},
        {"editable.yml": "dependencies: [pip: [-e ops]]"},
        {"r.txt": "-e ops"},
        {"windows.txt": "-e .\\ops"},
        {"editable.sh": "pip install -e ops"},
        {"joined.sh": "python -m pip install --no-build-isolation --editable=ops"},
        {"bundled.sh": "uv pip install -ve ops"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_each_way_to_name_a_local_extension(workspace, files):
    write("ops/setup.py", setup_py("ops"))
    result = imported(files)
    assert (result.spec["extensions"], result.versions[1:]) == (["./ops"], ("torch 2.13.0", None))
    assert result.left_out == ()


def test_a_script_keeps_the_extras_of_an_extension(workspace):
    write("setup.py", "setup(ext_modules=[op], extras_require={'dev': ['six']})")
    assert imported({"install.sh": "pip install -e '.[dev]'"}).spec["extensions"] == [".[dev]"]


@pytest.mark.parametrize(
    "files",
    [
        {"e.yml": "dependencies: [pip: [submodules/knn]]"},
        {"r.txt": "./submodules/knn"},
        {"pip.sh": "pip install submodules/knn"},
        {"setup.sh": "cd submodules/knn; python setup.py install"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_an_empty_submodule_is_reported_and_taken_once_it_is_there(workspace, files):
    (workspace / "submodules/knn").mkdir(parents=True)
    (remark,) = imported(files).left_out
    assert "submodules/knn is empty. If the folder is a submodule, run `git submodule update --init" in remark
    write("submodules/knn/setup.py", setup_py("knn"))
    assert extensions(imported(files)) == ["knn"]


SEES_GPU = "torch.cuda.is_available() and CUDA_HOME is not None"
FORCED = "os.getenv('FORCE_CUDA', '0') == '1'"
KERNELS, REFUSAL = "extension = CUDAExtension", "raise NotImplementedError('Cuda is not availabel')"


@pytest.mark.parametrize(
    ("lines", "needs_cuda", "wants_a_gpu"),
    [
        ([f"if {SEES_GPU}: {KERNELS}", f"else: {REFUSAL}"], True, True),
        ([f"if not torch.cuda.is_available(): {REFUSAL}", KERNELS], True, True),
        (["assert torch.cuda.is_available()", KERNELS], True, True),
        ([f"if has_cuda: {KERNELS}", "else: sys.exit(1)"], True, True),
        ([f"if ({SEES_GPU}) or {FORCED}: {KERNELS}", f"else: {REFUSAL}"], True, False),
        ([f"if CUDA_HOME is None: {REFUSAL}", KERNELS], True, False),
        ([f"if {SEES_GPU}: {KERNELS}"], False, True),
        ([f"if ({SEES_GPU}) or {FORCED}: {KERNELS}"], False, False),
        (["if '--cuda' in sys.argv:", "  assert CUDA_HOME", f"  {KERNELS}"], False, False),
    ],
)
def test_what_a_setup_py_does_without_a_gpu(workspace, lines, needs_cuda, wants_a_gpu):
    head = f"from torch.utils.cpp_extension import *\nhas_cuda = {SEES_GPU}\ndef get_extensions():"
    body = "\n    ".join([head, "extension = CppExtension", *lines])
    result = imported({"ops/setup.py": f"{body}\nsetup(ext_modules=get_extensions())"})
    assert bool(result.plan.cuda) == needs_cuda
    remarks = [line for line in result.left_out if "ops/setup.py:5: " in line and "`before: sed" in line]
    assert len(remarks) == len(result.left_out) == wants_a_gpu


def test_the_specs_own_extension_stands(workspace):
    write("envforge.yaml", "torch: 2.4.1\ncuda: 12.1\nextensions: [{source: flash-attn==2.5.0, jobs: 2}]\n")
    result = imported({"r.txt": "flash-attn==2.6.3\nmamba-ssm"})
    assert result.spec["extensions"] == [{"source": "flash-attn==2.5.0", "jobs": 2}, "mamba-ssm"]
    assert mentions(result.left_out, "r.txt:1: `flash-attn==2.6.3`, since the spec has `flash-attn==2.5.0`")


def test_a_wheel_is_no_extension_but_tells_its_torch(workspace):
    wheel = "https://example.com/flash_attn-2.6.3%2Bcu123torch2.4cxx11abiFALSE-cp311-cp311-linux_x86_64.whl"
    result = imported({"r.txt": f"flash-attn @ {wheel}"})
    assert (extensions(result), result.versions) == ([], ("3.11", "torch 2.4.1", "12.1"))


@pytest.mark.parametrize(("needs", "has_six"), [("['six']", True), ("open('r').readlines()", False)])
def test_a_setup_py_with_nothing_to_compile_is_imported_in_place(workspace, needs, has_six):
    write("setup.py", f"# no ext_modules\nsetup(name='ours', install_requires={needs})")
    result = imported({"r.txt": "-e ."})
    assert (extensions(result), result.plan.requests.import_paths) == ([], (".",))
    assert ("six" in texts(result.plan.requests.pip)) == has_six
    assert any("its setup.py computes them" in line for line in result.took) != has_six
    assert bool(result.plan.requests.computed) != has_six


def test_a_page_of_wheels_gets_its_packages_and_tells_the_versions(workspace):
    lines = f"-f {PYG}/torch-2.1.0+cu118.html\ntorch_scatter==2.1.2+pt21cu118\ntorch-geometric\npyg-lib"
    result = imported({"r.txt": lines})
    assert result.spec["packages"] == {
        "indexes": {
            "pyg": {"url": f"{PYG}/torch-2.1.0+cu118.html", "packages": ["pyg-lib", "torch-scatter"]}
        },
        "files": ["r.txt"],
    }
    assert (extensions(result), result.versions[1:]) == ([], ("torch 2.1.2", "11.8"))
    assert "torch_scatter==2.1.2+pt21cu118" in texts(result.plan.requests.pip)


def test_a_page_for_another_torch_gives_way_to_compiling(workspace):
    result = imported({"r.txt": f"-f {PYG}/torch-1.9.0+cpu.html\ntorch-scatter==2.0.9+pt19cpu\nsix"})
    assert (result.spec["packages"], result.spec["extensions"]) == (
        {"files": ["r.txt"]},
        ["torch-scatter==2.0.9"],
    )
    assert mentions(result.left_out, "its wheels are for another torch or CUDA")


def test_an_index_is_taken_only_where_its_packages_can_be_told(workspace):
    lines = """a -i https://wheels.example.com/simple
        b --index-url https://wheels.example.com/other --trusted-host wheels.example.com
        c -i https://mirrors.example.com/simple
        d -i https://me:hunter2@private.example.com/simple
        --extra-index-url https://unknown.example.com/simple"""
    result = imported({"r.txt": lines})
    assert {route.package: route.url for route in result.plan.requests.routes} == {
        "a": "https://wheels.example.com/simple",
        "b": "https://wheels.example.com/other",
    }
    assert mentions(result.left_out, "a mirror is a machine setting")
    assert mentions(result.left_out, "this URL contains credentials")
    assert mentions(result.left_out, "name the index and its packages under `packages.indexes`")
    assert "hunter2" not in str(result)


def test_a_copy_keeps_the_constraints_on_its_own_packages(workspace):
    write("../limits.txt", "numpy<2\nscipy<1.12")
    assert imported({"../r.txt": "-c limits.txt\nnumpy"}).spec["packages"] == {"pip": ["numpy", "numpy<2"]}


def test_uvs_overrides_and_sources(workspace):
    write("packages/client/pyproject.toml", "[project]\nname = 'our-client'\ndependencies = ['six']")
    write("ops/setup.py", setup_py("our-ops"))
    write("envforge.yaml", "packages:\n  override: {SciPy: 1.11}\n")
    text = """[project]
name = "ours"
dependencies = ["torch", "our-client", "our-ops", "robot", "kernels", "detectron2", "fast==1.0"]
[tool.uv]
override-dependencies = ["numpy<2", "opencv-python; sys_platform == 'never'", "torch==2.6.0", "scipy>=1.13"]
no-build-isolation-package = ["kernels"]
workspace.members = ["libs/**x", "packages/*"]
index = [{name = "theirs", url = "https://example.com/simple", explicit = true}]
[tool.uv.sources]
our-client = {workspace = true}
our-ops = {path = "ops", editable = true}
robot = {git = "https://example.com/robot", rev = "abc"}
detectron2 = {git = "https://example.com/detectron2"}
fast = [{path = "mac", marker = "sys_platform == 'darwin'"}, {index = "theirs"}]
only-in-a-group = {git = "https://example.com/other"}
"""
    result = imported({"pyproject.toml": text})
    assert result.spec["torch"] == "2.6.0"
    assert result.spec["packages"] == {
        "pip": [".", "./packages/client"],
        "indexes": {"example-com": {"url": "https://example.com/simple", "packages": ["fast"]}},
        "override": {
            "SciPy": 1.11,
            "numpy": "<2",
            "opencv-python": "none",
            "torch": "any",
            "our-client": "none",
            "robot": "git+https://example.com/robot@abc",
        },
    }
    assert result.spec["extensions"] == [
        "detectron2 @ git+https://example.com/detectron2",
        "kernels",
        "./ops",
    ]
    assert mentions(
        result.left_out,
        "`scipy: >=1.13` under `packages.override`: the spec already has a different override",
    )
    assert mentions(result.left_out, "uv's sources for only-in-a-group")


def test_the_code_tells_the_framework_where_no_file_does(workspace):
    for name, framework in {"a.py": "torch", "net/b.py": "paddle", "net/c.py": "paddle.nn"}.items():
        write(name, f"import os\nimport {framework}\n")
    result = imported({"r.txt": "six"})
    assert mentions(result.guessed, "net/b.py:2: paddle 3.")
    write("envforge.yaml", "python: 3.11\n")
    assert imported({"r.txt": "six"}).plan.framework is None


def test_init_offers_the_extensions_in_inner_folders(cli, workspace):
    write("models/ops/setup.py", setup_py("ops"))
    write("vendor/lib/setup.py", "setup(install_requires=[])")
    assert cli("init").ok().out.endswith("envforge import models/ops/setup.py\n")


def test_init_without_a_terminal_says_that_the_extension_is_not_in_the_image_yet(cli, workspace):
    write("setup.py", setup_py("ops"))
    out = cli("init").ok().out
    assert "will not have your project's packages or extensions until you import" in out
    cli(*out.splitlines()[-1].split()[1:]).ok()
    assert [extension.name for extension in plan_of(Path("envforge.yaml").read_text()).extensions] == ["ops"]


def test_a_setup_py_that_python_cannot_read_is_reported(workspace):
    result = imported({"setup.py": "import os\nsetup(\u00a0install_requires=['six'])"})
    assert mentions(result.left_out, "setup.py:2: everything that this file declares")
    assert mentions(result.left_out, "no-break space")


def test_a_package_that_the_spec_leaves_out_is_not_compiled(workspace):
    write("envforge.yaml", "torch: 2.4.1\npackages: {override: {flash_attn: none}}\n")
    assert extensions(imported({"r.txt": "flash-attn"})) == []
