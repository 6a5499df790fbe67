"""Source builds that go wrong, and builds whose result is not what the spec asked for."""

import shutil
import uuid
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from support.cli import envforge, execute, write
from support.extensions import commit, setuptools_project
from support.faults import Started, wait_until
from support.network import mirror, running
from support.sources import (
    ADDITION,
    TORCH,
    archive,
    as_upstream,
    edit,
    instead_of_github,
    repository,
    source_spec,
)


@pytest.fixture(autouse=True)
def tree(plain, workspace):
    shutil.copy(plain.folder / "envforge.lock", workspace)
    return archive(workspace / "src")


def build(version=TORCH, **options):
    write("envforge.yaml", source_spec("torch", version, **{"repo": "src", **options}))
    return envforge("build", "--json")


class _Flaky(SimpleHTTPRequestHandler):
    def send_head(self):
        if self.path.startswith("/sleef/.git/info/refs") and self.server.refusals:
            self.server.refusals.pop()
            return self.send_error(503)
        return super().send_head()

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_submodules_are_retried_and_a_killed_compiler_is_explained(tmp_path):
    repository(tmp_path, "torch", TORCH)
    # As the kernel does when memory runs out.
    killer = "printf '#!/bin/sh\\nkill -9 $$' >/tmp/cc1plus; chmod +x /tmp/cc1plus"
    before = [killer, "echo 'target_compile_options(c10 PRIVATE -B/tmp)' >>CMakeLists.txt"]
    refusals = [503] * 5  # git itself tries twice
    with running(partial(_Flaky, directory=tmp_path), refusals=refusals) as git:
        result = build(repo=f"{git.bare_url}/torch/.git", before=before)
        assert refusals == []
        assert "fetch the submodules: done" in result.err
        result.fails(1, "the build failed at: build the framework")
        assert "too many jobs ran at once" in result.err

        again = build(
            repo=f"{git.bare_url}/torch/.git",
            before="mkdir build; touch build/CMakeCache.txt; ninja -C build",
        )
    assert "fetch the submodules: cached" in again.err
    assert "ninja has no build file" in again.err


@pytest.mark.slow
def test_an_interrupted_build_resumes(tree):
    edit(tree / "c10/core/TensorImpl.cpp", "}  // namespace", f"int unseen_{uuid.uuid4().hex};\n}}  //")
    wait = 'add_custom_command(TARGET c10 POST_BUILD COMMAND sleep "$ENV{PAUSE}")\n'
    write(tree / "CMakeLists.txt", (tree / "CMakeLists.txt").read_text() + wait)
    env = {"CCACHE_STATSLOG": "/opt/source/ccache.log"}
    write("envforge.yaml", source_spec("torch", TORCH, repo="src", env={**env, "PAUSE": 600}))
    with Started("build") as started:
        started.wait_for("build the framework: ")
        wait_until(lambda: "sleep 600" in execute("ps", "-eo", "args").out)
        started.press_ctrl_c()
        assert started.result().status == 130
    build(env={**env, "PAUSE": 0}, mode="develop").ok()
    assert "cache_hit" in envforge("run", "--", "grep", "-A1", "TensorImpl.cpp", env["CCACHE_STATSLOG"]).out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "check", "fault"),
    [
        ("echo 2.14.0a0 >version.txt", "source", "the source's version is 2.14, not 2.13"),
        ("sed -i '2a set(CMAKE_BUILD_TYPE Release)' CMakeLists.txt", "source", "its build type is Release"),
        ("sed -i '2a add_link_options(-s)' CMakeLists.txt", "debug:source", "gdb did not stop in c10::"),
        (
            "sed -i '2a add_compile_options(-ffile-prefix-map=/opt=/gone)' CMakeLists.txt",
            "debug:source",
            "cannot show",
        ),
    ],
)
def test_what_differs_from_the_spec_fails_its_check(tree, change, check, fault):
    execute("sh", "-c", change, cwd=tree).ok()
    result = build()
    assert (result.status, result.statuses[check]) == (1, "failed")
    assert fault in result.checks[check]["detail"]


@pytest.mark.slow
def test_a_chosen_file_has_to_exist_and_to_be_compiled():
    assert "The source has no aten/Typo.cpp" in build(symbols="aten/Typo.cpp").err
    detail = build(symbols=[ADDITION, "c10/test/main.cpp"]).checks["debug:source"]["detail"]
    assert detail == "c10/test/main.cpp has no symbols, or is not in this build"


@pytest.mark.slow
def test_a_build_that_quietly_leaves_cudnn_out_fails(tree, reclaimed):
    assert "CUDA 12.4; USE_CUDA=1 USE_CUDNN=1" in _with_cuda(tree).ok().checks["source"]["detail"]
    edit(tree / "cmake/Dependencies.cmake", "cudnn_version.h", "elsewhere.h")
    result = _with_cuda(tree)
    assert (result.status, result.checks["source"]["detail"]) == (1, "the build left cuDNN out")


def _with_cuda(tree):
    write(tree / "version.txt", "2.6.0a0")
    spec = source_spec("torch", "2.6.0", repo="src", extra="cuda: 12.4", checks=["source"])
    write("envforge.yaml", spec.replace("compiler: gcc-14\n", ""))
    return envforge("build", "--json")


@pytest.mark.slow
def test_caffe2_is_imported_where_it_is_built_and_missing_protobuf_is_explained(tree):
    write(tree / "version.txt", "2.1.2a0")
    options = {"version": "2.1.2", "env": {"BUILD_CAFFE2": 1}}
    assert "imported caffe2.python.core" in build(**options).ok().checks["source"]["detail"]
    check = build(**options, extra="packages: {override: {protobuf: none}}").checks["source"]
    assert [known["id"] for known in check["explanations"]] == ["no-protobuf"]


@pytest.mark.slow
def test_a_companion_is_compiled_against_the_source_build(tmp_path):
    as_upstream(tmp_path, TORCH)
    vision = setuptools_project(tmp_path / "pytorch/vision", "torchvision", "0.28.0", ["torch==2.13.0"])
    edit(vision / "setup.py", "import debugpy", "import torch")
    write(vision / "torchvision/__init__.py", "from ._C import answer\n__version__ = '0.28.0'\n")
    commit(vision, tag="v0.28.0")
    write("envforge.yaml", source_spec("torch", f"{{version: {TORCH}, with: torchvision}}"))
    with mirror(tmp_path) as git:
        result = envforge("build", "--json", env=instead_of_github(git)).ok()
    assert result.statuses["import:torchvision"] == "passed"
    assert "torch 2.13.0, torchvision 0.28.0" in result.checks["versions"]["detail"]
