import json
from fnmatch import fnmatch

import pytest
from support.checks import ON_A_GPU, statuses, statuses_with_cuda
from support.cli import REPOSITORY, envforge

EXAMPLES = {
    "torch": (
        "2.13.0",
        {
            "launch:JIT extension": "test.cpp:6 in add(), and read a = [1, 2, 3] Tensor(shape=[3]",
            "launch:torchrun job": "stopped at train.py:12 in train, and read loss = tensor(",
            "launch:Self-spawning DDP": "stopped at train.py:12 in train, and read loss = tensor(",
            "launch:C++ program": "norm.cpp:9 in norm(), and read matrix = [[",
        },
    ),
    "paddle": ("3.3.1", {"test:relu": "[0.0, 0.5, 2.0]"}),
}


def test_every_example_has_a_test():
    assert {path.name for path in (REPOSITORY / "examples").iterdir()} == {*EXAMPLES, "torch-cuda"}


@pytest.mark.slow
def test_the_cuda_example_builds_and_verifies(torch_cuda):
    own_tests = {"test:compile": "passed", "test:scale": ON_A_GPU}
    assert torch_cuda.result.ok().statuses == statuses_with_cuda("torch") | own_tests
    assert torch_cuda.result.checks["test:compile"]["detail"] == "loaded example.scale"


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_builds_and_verifies(request, name):
    version, own = EXAMPLES[name]
    result = request.getfixturevalue(name).result.ok()
    assert result.statuses == statuses(name) | dict.fromkeys(own, "passed")
    assert result.environment["framework"] == {"name": name, "version": version}
    assert f"{name} {version}" in result.checks["versions"]["detail"]
    assert "envforge_op.cpp:6" in result.checks["debug:gdb-python"]["detail"]
    for id, detail in own.items():
        assert detail in result.checks[id]["detail"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "header"), [("torch", "torch/extension.h"), ("paddle", "paddle/extension.h")]
)
def test_the_editors_include_paths_resolve_the_frameworks_header(request, name, header):
    built = request.getfixturevalue(name)
    (properties,) = json.loads((built.folder / ".vscode/c_cpp_properties.json").read_text())["configurations"]
    flags = [
        f"-std={properties['cppStandard']}",
        *(f"-I{folder}" for folder in properties["includePath"][1:]),
    ]
    includes = f"#include <{header}>\n#include <thread>"
    headers = (
        built.run(properties["compilerPath"], *flags, "-M", "-xc++", "-", stdin=includes).ok().out.split()
    )
    associations = json.loads((built.folder / ".vscode/settings.json").read_text())["files.associations"]
    thread = next(path for path in headers if path.endswith("/thread"))
    assert [language for pattern, language in associations.items() if fnmatch(thread, pattern)] == ["cpp"]


def test_a_second_build_reuses_every_pass_but_the_mounts(torch):
    again = envforge("build", torch.folder, "--json", "--locked").ok()
    assert again.environment["image"] == torch.image
    assert [id for id, check in again.checks.items() if not check.get("reused")] == ["workspace"]
    assert not any("reused" in check for check in torch.result.checks.values())


@pytest.mark.parametrize(
    "command",
    [
        "pip install torch==2.6.0",
        "uv pip install torch==2.6.0",
        pytest.param("conda install --yes pytorch", marks=pytest.mark.slow),
    ],
)
def test_a_later_install_cannot_replace_the_framework(torch, command):
    result = torch.run("sh", "-c", f"{command}; echo status $?; pip show torch | grep ^Version").ok()
    assert result.out.splitlines()[-2:] == ["status 1", "Version: 2.13.0+cpu"]
    assert any(
        word in result.out + result.err for word in ("(constraint)", "==2.13.0+cpu", "pytorch[version='<0']")
    )


@pytest.mark.slow
@pytest.mark.parametrize("pip", ["pip", "uv pip"])
def test_an_isolated_build_cannot_fetch_another_torch(torch, pip):
    build_system = "[build-system]\\nrequires = ['torch']\\n"
    result = torch.run(
        "sh", "-c", f'mkdir /tmp/p; printf "{build_system}" >/tmp/p/pyproject.toml; {pip} install /tmp/p'
    )
    assert result.status != 0
    assert "2.13.0+cpu" in result.out + result.err


def test_cmake_finds_torch_and_uses_ccache(torch):
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\n"
    lists += "find_package(Torch REQUIRED)\nadd_library(a a.cpp)"
    script = "cd /tmp; cat >CMakeLists.txt; touch a.cpp; cmake -G Ninja .; ninja -v"
    assert "ccache /opt/envforge/fast/bin/g++" in torch.run("sh", "-ec", script, stdin=lists).ok().out
