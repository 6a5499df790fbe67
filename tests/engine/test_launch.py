"""The user's launch entries under the real debuggers: that they stop, and why when they do not."""

import json
import shutil
from pathlib import Path

import pytest
from support.checks import skipping_all_but
from support.cli import envforge, write

PROJECT = Path(__file__).with_name("project")
IN_CPP, IN_PYTHON = "op.cpp:8", "call.py:13"
TEXT = """a "b" 'c' \\d `e` * (f) ; & # é=项 $$HOME ${HOME}"""
ARGS = ["--check", TEXT, "", "*", "it's", '"', "a\\", "$$", "a~", "$PWD", "$HOME-$USER", "${a.b:c}", "-m"]
ARRIVED = [TEXT.replace("$$", "$"), *ARGS[2:7], "$", "a~", "/workspace/a folder", "/home/dev-dev", *ARGS[-2:]]


def library(name, flags):
    built = {
        "before": f"$CXX {flags} -shared -fPIC op.cpp -o {name}.so",
        "env": {"LIBRARY": f"$WORKSPACE/{name}.so"},
    }
    return {"debugger": "gdb", "program": "call.py", "break_at": IN_CPP, **built}


def changed(entry, env=(), **keys):
    entry = {**entry, **keys, "env": {**entry["env"], **dict(env)}}
    return {key: value for key, value in entry.items() if value is not None}


GOOD = library("good", "$CXXFLAGS -g")
AWKWARD = changed(
    GOOD, {"TEXT": TEXT, "LD_LIBRARY_PATH": "$PWD/lib:$LD_LIBRARY_PATH"}, cwd="a folder", args=ARGS
)
LAUNCHED = changed(
    AWKWARD, {"PYTHONPATH": "$WORKSPACE", "WANTED_RANK": 1}, launcher={"module": "launcher", "args": 2}
)
COMPILED = {
    "debugger": "gdb",
    "program": "op",
    "args": ["--all", "~"],
    "before": "$CXX $CXXFLAGS op.cpp -o op",
}
READ_VALUE = "stopped at op.cpp:8 in twice(), and read value = 21"

STOPS = {
    "python": (
        changed(AWKWARD, debugger="python", break_at=IN_PYTHON),
        "call.py:13 in call, and read result = 42",
    ),
    "gdb": (AWKWARD, READ_VALUE),
    "no debug flags": (library("plain", "-O3 -s"), READ_VALUE),
    "mixed": (
        changed(AWKWARD, debugger="mixed", break_at=[IN_CPP, IN_PYTHON]),
        f"{READ_VALUE}; stopped at call",
    ),
    "gdb in a worker": (changed(LAUNCHED, rank=1), READ_VALUE),
    "mixed in a worker": (
        changed(LAUNCHED, rank=1, debugger="mixed", break_at=[IN_CPP, IN_PYTHON]),
        "result = 42",
    ),
    "python in a child": (
        changed(GOOD, {"CHILD": "spawn"}, debugger="python", break_at=IN_PYTHON),
        "result = 42",
    ),
    "python's first line": ({"module": "call"}, "stopped at call.py:3 in <module>"),
    "gdb's first line": (
        {"debugger": "gdb", "module": "call"},
        "the first line of call.py, which py-bt shows as 1",
    ),
    "compiled": (COMPILED, "stopped at op.cpp:17 in main(), and read count = 3"),
    "one file": ({"debugger": "gdb", "program": "op.cpp", "break_at": "op.cpp:5"}, "op.cpp:6 (the next line"),
    "attach": ({"debugger": "gdb", "attach": True}, "stopped at envforge_op.cpp:7"),
}
FAILS = {
    "no symbols": (changed(library("bare", "-O0"), debug_build=False), "bare.so has no symbols; add -O0 -g"),
    "stripped": (changed(library("stripped", "-g -s"), debug_build=False), "stripped.so is stripped"),
    "optimised": (
        changed(library("fast", "-g -O2"), break_at="op.cpp:6", debug_build=False),
        "optimised out",
    ),
    "spawned": (changed(GOOD, {"CHILD": "spawn"}), "its library is loaded in a child process"),
    "forked": (changed(GOOD, {"CHILD": "fork"}), "its library is loaded in a child process"),
    "not run": (changed(GOOD, break_at="op.cpp:11"), "this process did not run that line"),
    "no code": (changed(GOOD, break_at="op.cpp:400"), "there is no code at that line"),
    "another file": (
        changed(GOOD, break_at="other.cpp:3"),
        "nothing that it loaded was built from other.cpp",
    ),
    "crash": (
        {"debugger": "gdb", "program": "call.py", "break_at": IN_CPP},
        "1 before op.cpp:8: KeyError: 'LIBRARY'",
    ),
    "python crash": ({"program": "call.py", "break_at": IN_PYTHON}, "before call.py:13: KeyError: 'LIBRARY'"),
    "python not run": (changed(GOOD, debugger="python", break_at="call.py:22"), "never ran call.py:22"),
    "no such rank": (changed(LAUNCHED, rank=5, args="--any-rank"), "without starting a worker of rank 5"),
    "failed task": ({**COMPILED, "before": "$CXX gone.cpp"}, "the entry's task ended with status 1"),
    "stripped program": (
        {**COMPILED, "before": "$CXX -s op.cpp -o op", "debug_build": False},
        "it is stripped",
    ),
    "missing": ({"program": "gone.py"}, "/workspace/gone.py does not exist"),
    "hangs": (
        {"module": "http.server", "args": "-b 127.0.0.1 0", "break_at": IN_PYTHON, "timeout": 2},
        "time ran out",
    ),
}


@pytest.fixture(scope="module")
def verified(plain, tmp_path_factory):
    folder = shutil.copytree(PROJECT, tmp_path_factory.mktemp("launch") / "project")
    expected = {"args": ARRIVED, "text": ARRIVED[0], "path": "/workspace/a folder/lib"}
    write(folder / "a folder/expected.json", json.dumps(expected))
    entries = [{"name": name, **entry} for name, (entry, _) in {**STOPS, **FAILS}.items()]
    entries.append({"name": "on a GPU", "program": "call.py", "gpus": 1})
    plain.variant(folder, f"launch: {json.dumps(entries, ensure_ascii=False)}\n{skipping_all_but()}")
    return folder, envforge("build", folder, "--json")


@pytest.mark.parametrize("name", STOPS)
@pytest.mark.slow
def test_it_stops(verified, name):
    check = verified[1].checks[f"launch:{name}"]
    assert check["status"] == "passed", check
    assert STOPS[name][1] in check["detail"], check


@pytest.mark.parametrize("name", FAILS)
@pytest.mark.slow
def test_it_says_why_it_did_not_stop(verified, name):
    check = verified[1].checks[f"launch:{name}"]
    assert check["status"] == "failed", check
    assert FAILS[name][1] in check["detail"], check


@pytest.mark.slow
def test_what_needs_a_gpu_is_skipped(verified):
    assert (
        verified[1].checks["launch:on a GPU"]["detail"] == "the check needs 1 GPU, and a CPU image has no GPU"
    )


@pytest.mark.slow
def test_a_failed_entry_leaves_the_image_to_the_editor_and_the_workspace_clean(verified):
    folder, result = verified
    assert result.environment["image"] in (folder / ".devcontainer/compose.image.yaml").read_text()
    assert list(folder.glob("*.so")) == []
