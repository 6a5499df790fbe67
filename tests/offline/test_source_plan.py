"""What `build_from_source` plans, and what it refuses."""

import shutil

import pytest
from support.cli import write
from support.plans import plan_of, texts
from support.sources import archive, repository

from envforge.errors import InputError
from envforge.frameworks.data import own_releases
from envforge.plan.source.model import Repository

pytestmark = pytest.mark.usefixtures("workspace")


def planned(build="true", head="torch: 2.6"):
    return plan_of(f"{head}\nbuild_from_source: {build}\n")


def variables(build, head="torch: 2.6"):
    return planned(build, head).source_build.variables


@pytest.mark.parametrize("off", ["false", "No", "none", ""])
def test_off(off):
    assert planned(off).source_build is None


@pytest.mark.parametrize(
    ("build", "url", "ref"),
    [
        ("true", "https://github.com/pytorch/pytorch", "v2.6.0"),
        ("{ref: main}", "https://github.com/pytorch/pytorch", "main"),
        ("{repo: 'git+https://example.com/me/fork.git@fix/it'}", "https://example.com/me/fork.git", "fix/it"),
    ],
)
def test_origins(build, url, ref):
    origin = planned(build).source_build.origin
    assert origin == Repository(url, ref, origin.place)


@pytest.mark.parametrize("name", ["torch", "paddle"])
@pytest.mark.parametrize("mode", ["install", "develop", "libtorch"])
def test_every_release_has_a_recipe_and_no_wheel(name, mode):
    for version in own_releases(name):
        plan = planned(f"{{mode: {mode}}}", f"{name}: {version}")
        assert plan.source_build.commands.run
        assert plan.framework.distribution not in {request.name for request in plan.requests.pip}
        assert not plan.requests.index_wheels


@pytest.mark.parametrize(
    ("version", "command", "needed", "unneeded"),
    [
        ("2.1", "python setup.py develop", {"cmake>=3.21,<4", "setuptools<70", "numpy<2"}, "build"),
        ("2.6", "python setup.py develop", {"cmake>=3.21,<4", "setuptools<80", "sympy==1.13.1"}, "build"),
        ("2.9", "python -m pip install", {"build", "setuptools<80"}, "cmake>=3.21,<4"),
        ("2.14", "python -m pip install", {"scikit-build-core>=1.0"}, "setuptools<80"),
        ("2.30", "python -m pip install", {"scikit-build-core>=1.0"}, "setuptools<80"),
    ],
)
def test_the_recipe_follows_the_release(version, command, needed, unneeded):
    plan = planned("{mode: develop}", f"torch: {version}")
    asked = {text.replace("<4,>=3.21", ">=3.21,<4") for text in texts(plan.requests.pip)}
    assert plan.source_build.commands.run[0].startswith(command)
    assert needed - asked == set()
    assert unneeded not in asked


@pytest.mark.parametrize(
    ("build", "debug", "with_symbols"),
    [
        ("true", "0", "1"),
        ("{build_type: Debug}", "1", "0"),
        ("{build_type: release}", "0", "0"),
        ("{symbols: c10/core/Device.cpp}", "0", "0"),
        ("{env: {DEBUG: 1}}", "1", "0"),
        ("{env: {CMAKE_BUILD_TYPE: Debug}}", "1", "0"),
        ("{env: {REL_WITH_DEB_INFO: 0}}", "0", "0"),
    ],
)
def test_build_types(build, debug, with_symbols):
    assert [variables(build)[name] for name in ("DEBUG", "REL_WITH_DEB_INFO")] == [debug, with_symbols]


@pytest.mark.parametrize(
    ("old", "today"),
    [
        ("NO_CUDA: 1", "USE_CUDA=0"),
        ("NO_CUDNN: true", "USE_CUDNN=0"),
        ("NO_FBGEMM: ON", "USE_FBGEMM=0"),
        ("NO_TEST: 1", "BUILD_TEST=0"),
        ("NO_TEST: 0", "BUILD_TEST=1"),
        ("NO_MIOPEN: 1", "USE_ROCM=0"),
        ("NO_DISTRIBUTED: 1", "USE_DISTRIBUTED=0"),
        ("NO_QNNPACK: 1", "USE_PYTORCH_QNNPACK=0"),
    ],
)
def test_old_spellings_are_translated_with_a_note(old, today):
    plan, (name, value) = planned(f"{{env: {{{old}}}}}"), today.split("=")
    assert plan.source_build.variables[name] == value
    assert not any(variable.startswith("NO_") for variable in plan.source_build.variables)
    assert plan.notes == (
        f"envforge.yaml:2:27: torch ignores {old.replace(': ', '=')}, so envforge uses {today} instead",
    )


def test_other_variables_stay_as_they_are():
    env = {
        "NO_PROXY": "1",
        "NO_COLOR": "1",
        "CFLAGS": "-DA=$B",
        "MAX_JOBS": "3",
        "PYTORCH_BUILD_VERSION": "2.6.0+mine",
    }
    assert variables(f"{{env: {env}}}").items() >= env.items()


def test_an_unknown_old_spelling_is_passed_on_with_a_note():
    plan = planned("{env: {NO_MAGMA: 1, NO_COLOR: 1}}")
    assert plan.source_build.variables["NO_MAGMA"] == "1"
    assert plan.notes == (
        "envforge.yaml:2:27: torch ignores NO_MAGMA; its switches are written like USE_MAGMA=0",
    )


@pytest.mark.parametrize(("build", "is_set"), [("true", True), ("{env: {BLAS: Eigen}}", False)])
def test_a_default_may_follow_from_another(build, is_set):
    assert ("OpenBLAS_HOME" in variables(build)) == is_set


def test_a_switch_in_the_images_env_is_noted():
    (note,) = planned(head="torch: 2.6\nenv: {USE_FBGEMM: 0, WITH_LOVE: much}").notes
    assert "does not see USE_FBGEMM; put build switches under `build_from_source.env`" in note


def test_paddle_gets_its_own_words():
    found = variables("{env: {WITH_TESTING: 1}}", "paddle: 3.3\ncuda: {version: 12.4, archs: [8.0, 8.6+PTX]}")
    names = ("WITH_TESTING", "WITH_GPU", "CUDA_ARCH_NAME", "CUDA_ARCH_BIN", "PY_VERSION", "CMAKE_BUILD_TYPE")
    assert [found[name] for name in names] == ["ON", "ON", "Manual", "80 86", "3.11", "RelWithDebInfo"]


def test_a_cuda_and_cudnn_that_no_wheel_has():
    with pytest.raises(InputError, match=r"has no build for CUDA 12\.8") as error:
        plan_of("torch: 2.6\ncuda: 12.8")
    assert "set `build_from_source: true`" in " ".join(error.value.advice)
    plan = planned(head="torch: 2.6\ncuda: {version: 12.8, archs: 9.0}\ncudnn: 8.9")
    assert (plan.cuda.version, plan.cuda.cudnn.version) == ("12.8", "8.9.7.29")
    assert {"libcublas-dev", "nccl", "cudnn >=8,>=8.5,8.9.*"} <= set(texts(plan.requests.conda))
    assert plan.source_build.variables["TORCH_CUDA_ARCH_LIST"] == "9.0"


@pytest.mark.parametrize(("cudnn", "build"), [("cudnn: none", "true"), ("", "{env: {NO_CUDNN: 1}}")])
def test_cuda_without_cudnn(cudnn, build):
    plan = planned(build, f"torch: 2.6\ncuda: 12.4\n{cudnn}")
    assert (plan.cuda.cudnn, plan.source_build.read_back) == (None, {"USE_CUDA": True, "USE_CUDNN": False})


def test_companions_are_compiled_and_never_taken_from_a_wheel():
    plan = planned(head="torch: {version: 2.6, with: torchvision}\npackages: {pip: [torchaudio]}")
    sources = [(extension.source.location, extension.source.ref) for extension in plan.extensions]
    assert sources == [
        ("https://github.com/pytorch/audio", "v2.6.0"),
        ("https://github.com/pytorch/vision", "v0.21.0"),
    ]
    assert not [text for text in texts(plan.requests.pip) if text.startswith("torch")]


REFUSED = [
    ("python: 3.11", "true", "there is no framework to build"),
    ("torch: {version: 2.6, from: conda-forge}", "true", "cannot both come from conda-forge"),
    ("torch: 2.6", "maybe", "neither true nor false"),
    ("torch: 2.6", "{mode: editable}", "is not a mode"),
    ("torch: 2.6", "{repo: ../nowhere}", "`../nowhere` is not a folder"),
    ("torch: 2.6", "{repo: 'git@example.com:a/b.git'}", "only over https"),
    ("torch: 2.6", "{repo: 'https://me:secret@example.com/b'}", "contains credentials"),
    ("torch: 2.6", "{repo: 'https://example.com/v2.6.0.tar.gz'}", "the URL of an archive"),
    ("torch: 2.6", "{symbols: c10/core/Device.h}", "is not a file that is compiled"),
    ("torch: 2.6", "{symbols: ../a.cpp}", "outside the source"),
    ("torch: 2.6", "{env: {USE_CUDA: 1}}", "USE_CUDA=1 contradicts the spec"),
    ("torch: 2.6\ncuda: 12.4", "{env: {NO_CUDA: 1}}", "NO_CUDA=1 contradicts the spec"),
    ("torch: 2.6\ncuda: 12.4\ncudnn: 9", "{env: {USE_CUDNN: 0}}", "USE_CUDNN=0 contradicts the spec"),
    ("torch: 2.6\ncuda: 12.4", "{env: {TORCH_CUDA_ARCH_LIST: 8.6}}", "8.6 contradicts the spec"),
    ("torch: 2.6", "{build_type: release, env: {DEBUG: 1}}", "DEBUG=1 contradicts the spec"),
    ("torch: 2.6", "{jobs: 2, env: {MAX_JOBS: 8}}", "MAX_JOBS=8 contradicts the spec"),
    ("torch: 2.6", "{env: {PYTORCH_BUILD_VERSION: 2.7.0}}", "2.7.0 contradicts the spec"),
    ("torch: 2.6", "{env: {NO_TEST: 1, BUILD_TEST: 1}}", "BUILD_TEST=1 contradicts NO_TEST=1"),
    ("torch: 2.6", "{repo: ~nobody-at-all/torch}", "`~nobody-at-all/torch` is not a folder"),
    ("torch: 2.6", "{env: {MAX_JOBS: lots}}", "MAX_JOBS=lots is not a number"),
    ("torch: 2.6", "{env: {CMAKE_TOOLCHAIN_FILE: /x}}", "CMAKE_TOOLCHAIN_FILE cannot be set"),
    ("torch: 2.6", "{env: {CMAKE_INSTALL_PREFIX: /x}}", "CMAKE_INSTALL_PREFIX cannot be set"),
    ("paddle: 3.3", "{env: {WITH_PYTHON: 0}}", "WITH_PYTHON=0 contradicts the spec"),
    ("paddle: 3.3\ncuda: 12.6", "{env: {NO_CUDA: 1}}", "which sets WITH_GPU=ON"),
    ("paddle: 3.3", "{env: {WITH_GPU: ON}}", "WITH_GPU=ON contradicts the spec"),
    ("paddle: 3.3", "{mode: libtorch, env: {WITH_PYTHON: ON}}", "WITH_PYTHON=ON contradicts the spec"),
    ("paddle: 3.3\ncuda: 12.6\ncudnn: none", "true", "needs cuDNN"),
    ("torch: 2.2\ncuda: 12.8", "true", "does not build with CUDA 12.8"),
    ("torch: 2.2\ncuda: 12.1\ncudnn: 9", "true", "does not build with cuDNN 9"),
    ("torch: 2.6\ncuda: {version: 11.8, from: conda-forge}", "true", "without nvcc"),
    ("torch: 2.13\ncompiler: gcc-9", "true", "needs gcc 11"),
    ("torch: {version: 2.6, with: torchvision}", "{mode: libtorch}", "needs the Python package"),
]


@pytest.mark.parametrize(("head", "build", "cause"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refused_with_a_place_and_a_remedy(head, build, cause):
    with pytest.raises(InputError) as error:
        planned(build, head)
    assert cause in error.value.cause
    assert error.value.place.line and error.value.advice


@pytest.mark.parametrize("is_checkout", [True, False])
def test_an_empty_submodule_is_named_before_anything_is_built(cli, workspace, is_checkout):
    repository(workspace, "torch", "2.13.0") if is_checkout else archive(workspace / "torch")
    shutil.rmtree("torch/third_party/sleef")
    (workspace / "torch/third_party/sleef").mkdir()
    write("envforge.yaml", "torch: 2.13\nbuild_from_source: {repo: torch}\n")
    result = cli("build")
    assert result.status == 2
    assert result.err.startswith("envforge.yaml:2:27: in torch, the submodule third_party/sleef is empty")
    assert ("submodule update --init --recursive" if is_checkout else "git clone --recursive") in result.err
    assert "by setting USE_SYSTEM_SLEEF=1 under `env`" in result.err


@pytest.mark.parametrize("switch", ["NO_FBGEMM: 1", "USE_FBGEMM: off", "USE_SYSTEM_LIBS: 1"])
def test_a_switch_excuses_its_submodule_and_nothing_else_is_judged(switch):
    write("src/.gitmodules", '\ufeff[submodule "a"]\r\n  path = "third_party/fbgemm"\r\n# path = other\r\n')
    assert planned(f"{{repo: src, env: {{{switch}}}}}").source_build.folder.mount == "/workspace/src"
    with pytest.raises(InputError, match="third_party/fbgemm is empty"):
        planned("{repo: src}")


def test_no_switch_is_advised_for_a_submodule_that_upstream_always_needs():
    write("src/.gitmodules", "path = third_party/onnx\npath = third_party/fmt")
    with pytest.raises(InputError, match="the submodule third_party/fmt is empty") as error:
        planned("{repo: src, env: {USE_SYSTEM_ONNX: 1}}")
    assert "build without" not in " ".join(error.value.advice)


def test_a_submodules_own_submodules_count():
    write("src/.gitmodules", "path = a\npath = b")
    write("src/a/.gitmodules", "path = inner")
    with pytest.raises(InputError, match="the submodules a/inner and b are empty"):
        planned("{repo: src}")


def test_a_tree_of_another_release_is_noted(workspace):
    archive(workspace / "src")
    (note,) = planned("{repo: src}").notes
    assert note.endswith("says 2.13, so the `source` check will fail for torch 2.6.0; write `torch: 2.13`")
