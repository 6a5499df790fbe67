"""Each mode of `build_from_source`, built for real from trees that have the frameworks' entry points."""

import json
import re
import shutil
import sys
import uuid
import zipfile
from pathlib import Path

import pytest
import yaml
from support.cli import docker, envforge, execute, write
from support.network import mirror
from support.packages import serving
from support.sources import (
    ADDITION,
    CHECKS,
    TORCH,
    archive,
    as_upstream,
    edit,
    instead_of_github,
    repository,
    source_spec,
)

SUM = "python -c 'import {0}; print(({0}.ones([2]) + {0}.ones([2])).tolist())'"


@pytest.fixture
def locked_workspace(plain, workspace):
    shutil.copy(plain.folder / "envforge.lock", workspace)
    return workspace


def task(label):
    """Its command, as the editor would run it."""
    tasks = json.loads(re.sub(r"(?m)^\s*//.*", "", Path(".vscode/tasks.json").read_text()))["tasks"]
    return next(" ".join([task["command"], *task["args"]]) for task in tasks if task["label"] == label)


def in_container(script):
    return envforge("run", "--", "bash", "-ec", script).ok().out


def as_stranger(image, script, *options):
    run = (
        "docker",
        "run",
        "--rm",
        "--pull=never",
        "--network=none",
        "--user=4242:4242",
        "--cap-add=SYS_PTRACE",
    )
    done = execute(*run, *options, image, "bash", "-ec", script).ok()
    return done.out + done.err


@pytest.mark.slow
def test_install_from_upstream_at_the_versions_tag(locked_workspace, tmp_path):
    commit = as_upstream(tmp_path, TORCH)
    build = {"env": {"NO_FBGEMM": 1, "USE_DISTRIBUTED": 0, "USE_FBGEM": 1}, "symbols": ADDITION, "jobs": 1}
    build["before"] = "echo $MAX_JOBS >before.txt"
    write("envforge.yaml", source_spec("torch", TORCH, checks=(*CHECKS, "distributed"), **build))
    with mirror(tmp_path) as git:
        result = envforge("build", "--json", env=instead_of_github(git)).ok()

    lock = yaml.safe_load((locked_workspace / "envforge.lock").read_text())
    assert lock["environments"]["default"]["platforms"]["linux/amd64"]["source"]["commit"] == commit
    execute(Path(sys.executable).with_name("hadolint"), ".devcontainer/Dockerfile").ok()
    assert "torch ignores NO_FBGEMM=1, so envforge uses USE_FBGEMM=0 instead" in result.err
    assert "build the framework: 6 of 12 targets" in result.err
    details = {id: check["detail"] for id, check in result.checks.items()}
    assert details["source"] == (
        f"2.13.0, commit {commit[:10]}, Release, CPU; USE_CUDA=0 USE_CUDNN=0 USE_FBGEMM=0 USE_DISTRIBUTED=0; "
        "not read back, as the source declares no such option: USE_FBGEM"
    )
    assert re.match(rf"stopped at TensorImpl.cpp:\d+ .* symbols for {ADDITION}$", details["debug:source"])
    assert details["distributed"] == "torch is built with USE_DISTRIBUTED=0"
    assert result.statuses["cpp-program"] == "passed"

    printed = in_container(f"""envforge-source export; cat /opt/source/before.txt
        cd /opt/env/lib/python3.11/site-packages/torch/lib
        for library in libtorch_cpu.so libtorch_python.so; do
            gdb -batch -ex 'info sources' $library | grep -o '[A-Za-z]*[.]cpp' | sort -u
        done
        find /opt/source -name '*.o' -o -name '*.so'
        cd; {task("envforge: uninstall and clean torch")}; pip list | grep -c torch || true
        ls /opt/source/setup.py /opt/source/build 2>&1 || true""")
    (wheel,) = (locked_workspace / "dist").iterdir()
    assert "torch/lib/libtorch_cpu.so" in zipfile.ZipFile(wheel).namelist()
    assert printed.splitlines()[1:3] == ["1", "BinaryOps.cpp"]
    assert printed.splitlines()[4:] == [
        "0",
        "ls: cannot access '/opt/source/build': No such file or directory",
        "/opt/source/setup.py",
    ]


@pytest.mark.parametrize("version", ["2.6.0", pytest.param(TORCH, marks=pytest.mark.slow)])
def test_develop_resumes_after_a_failure_and_rebuilds_one_file(locked_workspace, tmp_path, version):
    commit, tree = repository(tmp_path / "my src", "torch", version), tmp_path / "my src/torch"
    unseen = f"int unseen_{uuid.uuid4().hex};"  # by the cache, in any earlier run
    edit(tree / "c10/core/TensorImpl.cpp", "}  // namespace", f"{unseen}\n}}  // namespace")
    edit(tree / "torch/csrc/Module.cpp", "#include", "#error not yet\n#include")
    build = {"repo": "../my src/torch", "ref": f"v{version}", "mode": "develop", "build_type": "debug"}
    build["env"] = {"CCACHE_STATSLOG": "/opt/source/ccache.log", "MAX_JOBS": 1}
    write("envforge.yaml", source_spec("torch", version, **build))
    failed = envforge("build")
    failed.fails(1, "the build failed at: build the framework")
    assert "Module.cpp:2:2: error: #error not yet" in failed.err

    edit(tree / "torch/csrc/Module.cpp", "#error not yet\n", "")
    result = envforge("build", "--json").ok()
    assert [result.statuses[id] for id in CHECKS] == ["passed"] * len(CHECKS)
    assert result.checks["source"]["detail"].startswith(f"{version}, commit {commit[:10]}, Debug, CPU")
    image = result.environment["image"]
    assert "cache_hit" in as_stranger(image, "grep -A1 TensorImpl.cpp /opt/source/ccache.log")

    edit(tree / ADDITION, "a + b", "a - b")
    write(tree / "torch/__init__.py", (tree / "torch/__init__.py").read_text() + "print('live')\n")
    add = SUM.format("torch")
    script = f"""{add} 2>/tmp/said; {task("envforge: rebuild torch")}; cd /checkout; {add} 2>>/tmp/said
        cat /tmp/said
        gdb -batch -ex 'break /checkout/{ADDITION}:11' -ex run -ex 'info source' --args {add}"""
    for printed in (in_container(script), as_stranger(image, script, f"--volume={tree}:/checkout")):
        assert printed.startswith("live\n[2.0, 2.0]\n")
        assert re.findall(r"Building \w+ object \S+/(\w+)", printed) == ["BinaryOps"]
        assert "Rebuilt torch.\nlive\n[0.0, 0.0]\n" in printed
        assert f"Located in /checkout/{ADDITION}" in printed
        assert (
            printed.count(f"old build of torch: {ADDITION} has changed. Run `envforge-source rebuild`.") == 1
        )
    assert execute("git", "status", "--short", "--ignored", cwd=tree).out.count("\n") == 3


@pytest.mark.slow
def test_libtorch_has_no_python_package_and_a_dropped_switch_fails_its_check(locked_workspace):
    shutil.rmtree(archive(locked_workspace / "torch-src") / "caffe2")
    write("torch-src/.gitmodules", "[submodule]\npath = third_party/sleef\npath = third_party/fbgemm\n")
    env = {"USE_NUMA": 1, "USE_FBGEMM": 0}
    write("envforge.yaml", source_spec("torch", TORCH, repo="torch-src", mode="libtorch", env=env))
    result = envforge("build", "--json")
    assert (result.status, result.checks["source"]["detail"]) == (
        1,
        "contrary to the spec, the build turned USE_NUMA off",
    )
    assert [result.statuses[id] for id in ("versions", "cpp-program", "debug:source")] == ["passed"] * 3
    assert "framework" not in result.checks
    printed = in_container("python -c 'import torch' 2>&1 || envforge-source export out")
    assert "No module named 'torch'" in printed
    assert (locked_workspace / "out/libtorch/share/cmake/Torch/TorchConfig.cmake").is_file()


@pytest.mark.parametrize("mode", ["develop", "install", "libtorch"])
@pytest.mark.slow
def test_paddle_from_a_git_url(locked_workspace, tmp_path, mode):
    commit = repository(tmp_path, "paddle", "3.3.1")
    with serving(tmp_path) as git:
        build = {"repo": f"{git.url}/paddle/.git", "ref": "main", "mode": mode, "env": {"WITH_MKL": 0}}
        write("envforge.yaml", source_spec("paddle", "3.3.1", **build))
        result = envforge("build", "--json").ok()
    detail = f"3.3.1, commit {commit[:10]}, RelWithDebInfo, CPU; WITH_GPU=0 "
    assert result.checks["source"]["detail"].startswith(detail)
    assert result.checks["source"]["detail"].endswith("WITH_MKL=0")
    assert result.statuses["debug:source"] == "passed"
    assert result.statuses.get("cpp-program") == ("passed" if mode == "libtorch" else None)
    if mode == "develop":
        script = "sed -i 's/a + b/a - b/' /opt/source/paddle/phi/kernels/cpu/*.cc; "
        script += f"{task('envforge: rebuild paddle')}; {SUM.format('paddle')}"
        printed = as_stranger(result.environment["image"], script)
        assert re.findall(r"Building \w+ object \S+/(\w+)", printed) == ["elementwise_add_kernel"]
        assert "Rebuilt paddle.\n[0.0, 0.0]\n" in printed


@pytest.mark.slow
def test_compose_alone_builds_a_checkout_that_is_the_workspace(plain, tmp_path, monkeypatch):
    commit = repository(tmp_path, "paddle", "3.3.1")
    monkeypatch.chdir(tmp_path / "paddle")
    shutil.copy(plain.folder / "envforge.lock", ".")
    write("build/CMakeCache.txt", "the host's own")
    write("envforge.yaml", source_spec("paddle", "3.3.1", repo=".", mode="develop"))
    envforge("render").ok()
    files = ("--file=.devcontainer/compose.yaml", "--file=.devcontainer/compose.local.yaml")
    script = f"{SUM.format('paddle')}; python -c 'import paddle; print(paddle.version.commit)'"
    try:
        docker("compose", *files, "build")
        printed = docker("compose", *files, "run", "--rm", "-T", "dev", "sh", "-c", script)
    finally:
        docker("compose", *files, "down", "--volumes", "--rmi=local")
    assert printed.splitlines() == ["[2.0, 2.0]", commit]
    assert f"commit {commit[:10]}" in envforge("build", "--json").ok().checks["source"]["detail"]
