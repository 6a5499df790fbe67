"""A day's work on an op whose project has no debug flags. The tests of one framework run in order."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from support.cli import REPOSITORY, envforge, execute, write
from support.dev_container import WAIT_FOR_HEADERS, in_background, in_container, stopping_afterwards

from envforge.render.runtime_files import RUNTIME

pytestmark = pytest.mark.slow
SPECS = {"torch": "torch: 2.13.0\npackages: {pip: [pytest]}", "paddle": "paddle: 3.3.1"}
LAUNCHES = """launch:
  - {name: Own flags, debugger: gdb, program: train.py, debug_build: false}
  - {name: Op, debugger: gdb, program: train.py, break_at: 'op.cpp:11'}
"""
TENSOR = "[1, 2, 3] Tensor(shape=[3], dtype=float32, device=cpu)"
# ccache logs the second of these for a compile that does not wait for the precompiled header.
TRAIN = """rm -f /tmp/ccache.log; python train.py | tail -n 1
grep -scxE 'cache_miss|preprocessor_error' /tmp/ccache.log || true"""
only_torch = pytest.mark.parametrize("built", ["torch"], indirect=True)


@pytest.fixture(scope="module", params=list(SPECS))
def built(request, tmp_path_factory):
    name = request.param
    folder = shutil.copytree(Path(__file__).with_name("day") / name, tmp_path_factory.mktemp("day") / name)
    settings = "clangd: true\ncontainer: {env: [CCACHE_STATSLOG=/tmp/ccache.log]}"
    write(
        folder / "envforge.yaml",
        f"name: test-day-{name}\npython: 3.11\n{SPECS[name]}\n{settings}\n{LAUNCHES}",
    )
    envforge("build", folder, "--no-verify").ok()
    with stopping_afterwards(folder):
        yield folder


@pytest.fixture(autouse=True)
def in_project(built, workspace, monkeypatch):
    monkeypatch.chdir(built)


def train():
    """The result, and how many files were compiled for it."""
    result = in_container(TRAIN).ok()
    assert "precompiled header" not in result.err
    printed, *compiled = result.out.splitlines()
    return json.loads(printed), int(compiled[0]) if compiled else 0


def test_stop_in_the_op_edit_it_and_run_the_new_code(built):
    assert train() == ([2, 4, 6], 1)
    in_container(f"{WAIT_FOR_HEADERS}; ls ~/.cache/envforge-headers-*/*/*.gch").ok()
    result = envforge("debug", "train.py", "--break", "op.cpp:11", stdin="print values\nprint i\n").ok()
    assert f"$1 = {TENSOR}\n" in result.out
    assert "$2 = 0\n" in result.out
    assert "No source file" not in result.out + result.err
    assert train() == ([2, 4, 6], 0)
    assert envforge("verify", "--json", "--check", "launch:Op").ok().statuses == {"launch:Op": "passed"}

    write("factor.h", "#define FACTOR 3\n")
    assert train() == ([3, 6, 9], 1)


def test_a_crash_names_the_command_that_finds_its_line(built):
    said = envforge("exec", "--", "python", "train.py", "2").fails(139, "died of SIGSEGV").err
    command = said.rpartition("in: envforge ")[2].split()
    found = envforge(*command, stdin="run\n").ok().out.partition("The program crashed")[2]
    assert re.search(r"op\.cpp:11\n", found), found
    assert f"values = {TENSOR}" in found
    assert 'train.py", line 7' in found


def test_asan_and_exceptions_point_at_the_users_line(built):
    report = envforge("exec", "--asan", "--", "python", "train.py", "3").fails(1, "heap-buffer-overflow").err
    assert "op.cpp:11" in report.partition("#0 ")[2].splitlines()[0]
    found = (
        envforge("debug", "train.py", "--", "1", stdin="run\n").ok().out.partition("The program throws")[2]
    )
    assert re.search(r"op\.cpp:7\n", found), found


def test_clangd_reads_the_op_with_the_flags_of_its_real_compile(built):
    assert envforge("verify", "--json", "--check", "clangd").ok().statuses == {"clangd": "passed"}
    log = in_container("clangd --check=op.cpp --check-locations=false").ok().err
    assert re.search(r"Compile command from CDB is:.* -O3 ", log), log
    assert "All checks completed, 0 errors" in log
    write("typo.cpp", Path("op.cpp").read_text().replace("numel", "numle"))
    in_container("clangd --check=typo.cpp --check-locations=false").fails(3, "numle")
    Path("typo.cpp").unlink()
    broken = {"settings": "CompileFlags: {}", "header": f"{built.name}/extension.h", "code": ""}
    probe = ("python", "-B", "runtime", "checks.clangd", json.dumps(broken))
    shutil.copytree(RUNTIME, "runtime")
    assert "file not found" in envforge("exec", "--", *probe).fails(1).out
    shutil.rmtree("runtime")


@only_torch
def test_any_command_can_be_debugged_and_an_entry_can_keep_its_flags(built):
    command = ("--", "pytest", "-q", "check_op.py")
    assert (
        f"$1 = {TENSOR}" in envforge("debug", "--break=op.cpp:11", *command, stdin="print values\n").ok().out
    )
    assert "never took effect" in envforge("debug", "Own flags", "--break=op.cpp:11").ok().out


@only_torch
def test_a_lock_that_a_killed_build_left_is_cleared(built):
    result = in_container("touch $TORCH_EXTENSIONS_DIR/day/lock; python train.py", timeout=120).ok()
    assert "which a killed build had left" in result.err


@only_torch
def test_the_commands_of_the_crash_guide_print_what_it_shows(built):
    guide = (REPOSITORY / "docs/how-to/crashes.md").read_text()
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", guide, re.MULTILINE)
    assert len(steps) == guide.count("\n$ ") >= 10
    path = {"PATH": f"{Path(sys.executable).parent}:{Path(shutil.which('docker')).parent}:/usr/bin:/bin"}
    for command, shown in steps:
        # The guide has the reader leave a program running for these.
        script = "python -c 'import time; print(flush=True); time.sleep(600)'"
        with in_background(script if "stacks" in command or "ranks" in command else "echo"):
            result = execute("bash", "-c", f"exec 2>&1; {command}", env=path)
        for line in shown.splitlines():
            assert line in result.out, f"{command}\n{result.out}"


@only_torch
def test_a_source_that_cannot_use_the_precompiled_header_is_told_why(built):
    write("late.cpp", "int first;\n#include <ATen/ATen.h>\n")
    script = "from torch.utils.cpp_extension import load; load('late', ['late.cpp'], is_python_module=False)"
    assert envforge("exec", "--", "python", "-c", script).ok().err == (
        "envforge: late.cpp compiles without the precompiled header: "
        "`int first;` in late.cpp comes before the framework's header.\n"
    )
    Path("late.cpp").unlink()


@only_torch
def test_adding_packages_compiles_nothing_and_the_day_ends_with_a_commit(built, tmp_path):
    train()
    envforge("add", "--no-verify", "--conda", "jq").ok()
    envforge("add", "--no-verify", "--apt", "tree").ok()
    assert train() == ([3, 6, 9], 0)

    host = {
        "GIT_CONFIG_GLOBAL": str(write(tmp_path / "gitconfig", "[user]\nname = Host\nemail = a@example.com"))
    }
    with in_background("echo first shell; exec cat"):
        script = (
            "jq --version; tree --version; pgrep -x cat; git init -q; git add op.cpp; git commit -qm Scale"
        )
        in_container(script, env=host).ok()
    assert execute("git", "log", "--format=%an: %s").ok().out == "Host: Scale\n"
