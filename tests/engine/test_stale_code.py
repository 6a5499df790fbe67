"""After an edit to a local extension, Python runs the new code or fails."""

import os
from pathlib import Path

import pytest
from support.cli import envforge, write
from support.dev_container import in_container, stopping_afterwards
from support.extensions import module_source, setuptools_project

ANSWER = "python -c 'import ops; print(ops.answer())'"
SOURCE = '#include "half.h"\n' + module_source("_C").replace("= 21", "= HALF")
COMPILED = "grep -c '^cache_miss$' /tmp/ccache.log || true; rm -f /tmp/ccache.log"


@pytest.fixture
def project(plain, workspace):
    setuptools_project(workspace, "ops")
    write(
        "setup.py", Path("setup.py").read_text().replace('"csrc/op.cpp"', '"csrc/op.cpp", "csrc/other.cpp"')
    )
    write("csrc/op.cpp", SOURCE)
    write("csrc/other.cpp", "int other() { return 1; }\n")
    write("csrc/half.h", "#define HALF 21\n")
    extra = "extensions: [.]\ncontainer: {env: [CCACHE_STATSLOG=/tmp/ccache.log]}"
    envforge("build", plain.variant(workspace, extra), "--no-verify").ok()
    with stopping_afterwards(workspace):
        yield


def test_an_edit_is_compiled_once_and_only_its_file(project):
    result = in_container(ANSWER).ok()
    assert (result.out, result.err) == ("42\n", "")

    write("csrc/half.h", "#define HALF 22\n")
    result = in_container(f"for rank in 0 1 2; do {ANSWER} & done; wait; {COMPILED}").ok()
    assert result.out.split() == ["44", "44", "44", "1"]
    assert result.err == "envforge: compiling ops because csrc/half.h changed\n"
    result = envforge("run", "--", "bash", "-c", ANSWER).ok()
    assert (result.out, result.err) == ("44\n", "")

    # As `mv` or an archive leaves it: older than its object.
    os.utime(write("csrc/half.h", "#define HALF 23\n"), (0, 0))
    assert in_container(ANSWER).ok().out == "46\n"
    write("csrc/half.h", "#define HALF 21\n")
    result = in_container(ANSWER).ok()
    assert (result.out, result.err) == ("42\n", ""), "the image has this build"

    write("ops/added.py", "value = 5\n")
    assert in_container("python -c 'import ops.added as a; print(a.value)'").ok().out == "5\n"
    write("ops/added.py", "value = 6\n")
    write("notes/train.log", "")
    timed = "import time; s = time.time(); import ops.added as a; print(a.value, time.time() - s)"
    value, seconds = in_container(f"python -c '{timed}'").ok().out.split()
    assert value == "6"
    assert float(seconds) < 0.2


def test_a_compile_error_is_not_taken_for_a_missing_module(project):
    write("csrc/op.cpp", SOURCE.replace("half * 2", "halve * 2"))
    write("t.py", "try:\n    import ops\nexcept ImportError:\n    print('fallback')\n")
    for _ in range(2):
        result = in_container("python t.py").fails(1, "ops does not compile", "op.cpp:5:17: error:", "halve")
        assert result.out == ""


@pytest.mark.slow
def test_a_debugger_gets_its_own_build_and_switching_back_compiles_nothing(project):
    write("t.py", "import ops\nprint(ops.answer())\n")
    for first_time in (True, False):
        result = envforge(
            "debug", "t.py", "--break", "csrc/op.cpp:6", stdin="info locals\ninfo source\n"
        ).ok()
        assert "half = 21\nwhole = 42" in result.out
        assert " -O0" in result.out
        assert ("compiling ops with the build type debug" in result.err) == first_time, result.err
        assert "No source file" not in result.out + result.err
        result = in_container("python -c 'import ops; print(ops._C.__file__)'").ok()
        assert (result.out[:9], result.err) == ("/opt/env/", "")


@pytest.mark.slow
def test_asan_names_the_line_of_an_overrun(project):
    overrun = "int *few = new int[2]; int whole = few[half / 10];"
    write("csrc/op.cpp", SOURCE.replace("int whole = half * 2;", overrun))
    result = envforge("exec", "--asan", "--", "bash", "-c", ANSWER).fails(1, "heap-buffer-overflow")
    assert "csrc/op.cpp:5" in result.err.partition("#0 ")[2].splitlines()[0]
