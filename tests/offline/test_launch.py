"""The exported entries, as text. tests/engine/test_launch.py runs them."""

import json
from pathlib import Path

import pytest
from support.cli import write

from envforge.common import layout
from envforge.formats import jsonc

COMMON = "name type request preLaunchTask presentation "
# From each extension's package.json, and the keys that VS Code adds. The editor ignores any other.
KEYS = {
    ("cppdbg", "launch"): "program args cwd environment envFile externalConsole MIMode miDebuggerPath "
    "miDebuggerArgs setupCommands stopAtEntry sourceFileMap pipeTransport",
    (
        "cppdbg",
        "attach",
    ): "program processId MIMode miDebuggerPath miDebuggerArgs setupCommands pipeTransport",
    (
        "debugpy",
        "launch",
    ): "program module code args console cwd debugAdapterPath env envFile justMyCode python "
    "pythonArgs stopOnEntry subProcess",
    ("debugpy", "attach"): "connect listen processId debugAdapterPath justMyCode pathMappings subProcess",
    ("cuda-gdb", "launch"): "program debuggerPath args initCommands stopAtEntry environment envFile cwd",
    ("cuda-gdb", "attach"): "program debuggerPath initCommands processId port",
}
EVERY_KIND = """torch: 2.6
cuda: 12.4
launch:
  - {name: a, program: a.py, env: {A: b}, before: make, launcher: torchrun}
  - {name: b, debugger: gdb, module: b, env: {A: b}, before: make}
  - {name: c, debugger: mixed, program: a.py, env: {A: b}, before: make, launcher: torchrun}
  - {name: d, debugger: cuda-gdb, program: a.cu, env: {A: b}, args: [x, y z]}
  - {name: e, debugger: cuda-gdb, attach: true}
"""
# The entry, the column of the fault, and a part of the message.
FAULTS = [
    ("{name: a}", 10, "nothing to debug"),
    ("{name: a, program: a.py, module: b}", 35, "both `program` and `module`"),
    ("{name: a, program: a.py, debugger: lldb}", 45, "python, gdb, mixed or cuda-gdb"),
    ("{name: a, program: a.py, debugger: cuda-gdb}", 45, "Add `cuda: auto`"),
    ("{name: a, program: a.py, launcher: mpirun}", 45, "is not a launcher"),
    ("{name: a, program: a.py, launcher: paddle}", 45, "Write `launcher: torchrun`"),
    ("{name: a, program: a.py, nproc: 2}", 42, "Add `launcher`"),
    ("{name: a, program: a.py, break_at: a.py}", 45, "FILE:LINE"),
    ("{name: a, program: a.py, break_at: 'a.cpp:3'}", 45, "debugger: mixed"),
    ("{name: a, program: a.cpp}", 29, "debugger: gdb"),
    ("{name: a, program: '${workspaceFolder}/a.py'}", 29, "Write $WORKSPACE"),
    ("{name: a, program: a.py, env: {A: '${env:B}'}}", 41, "Write $B"),
    ("{name: a, program: a.py, args: 'a \"b'}", 41, "unclosed quote"),
    ("{name: a, attach: true, args: [b]}", 34, "no effect on a running process"),
    ("{name: a, program: a.py, args: [~/data]}", 41, "Write $HOME"),
    ("{name: a, program: a.py, args: ['>']}", 41, "does not quote"),
    ("{name: a, debugger: gdb, program: a, env: {A: ' b'}}", 52, "gdb would remove the `=`"),
    ("{name: a, attach: maybe}", 28, "true or false"),
    ("{name: a, debugger: gdb, program: a.py, launcher: torchrun, rank: 1}", 76, "`nproc: 2`"),
    ("{name: a, attach: true}, {name: a, attach: true}", 42, "two launch entries"),
]


def exported(file="launch.json", key="configurations", named_by="name"):
    members = jsonc.parse(Path(".vscode", file).read_text(), file).data().get(key, [])
    return {member[named_by]: member for member in members}


@pytest.mark.parametrize("spec", ["torch: 2.6\ncuda: 12.4", "paddle: 3.3", "", EVERY_KIND])
def test_every_key_is_one_that_its_debugger_reads(rendered, spec):
    rendered(spec).ok()
    entries = exported()
    for entry in entries.values():
        keys = COMMON + KEYS[entry["type"], entry["request"]]
        if entry.get("debugAdapterPath") == layout.ADAPTER:
            keys += " launcher rank python"
        assert set(entry) <= set(keys.split())
    needed = {entry.get("preLaunchTask") for entry in entries.values()} - {None}
    assert needed == set(exported("tasks.json", "tasks", "label"))
    extensions = {"debugpy": "ms-python.debugpy", "cppdbg": "ms-vscode.cpptools"}
    named = json.loads(Path(".devcontainer/devcontainer.json").read_text())["customizations"]["vscode"]
    for entry in entries.values():
        assert extensions.get(entry["type"], "nvidia.nsight-vscode-edition") in named["extensions"]


def test_the_shared_files_name_no_version(rendered):
    rendered("python: 3.11\ntorch: 2.6").ok()
    before = {path.name: path.read_text() for path in Path(".vscode").iterdir()}
    rendered("python: 3.12\ntorch: 2.9\ncompiler: clang").ok()
    assert {path.name: path.read_text() for path in Path(".vscode").iterdir()} == before


@pytest.mark.parametrize(
    ("name", "value", "written"),
    [
        ("A", "$PWD/x $WORKSPACE $$PWD", "${workspaceFolder}/sub/x ${workspaceFolder} $PWD"),
        ("A", "$FIRST-$BUILD_DIR", "1-${env:BUILD_DIR}"),
        ("PATH", "$PWD/bin:$PATH", "${workspaceFolder}/sub/bin:${env:PATH}"),
        ("LD_LIBRARY_PATH", ":/a::$LD_LIBRARY_PATH", "/a"),
        ("PYTHONPATH", "$PYTHONPATH:/a", "${env:PYTHONPATH}:/a"),
        ("MANPATH", "/a:$MANPATH", "/a:${env:MANPATH}/."),
        ("A", "", ""),
        ("MODEL_PATH", "http://[::1]:80/a", "http://[::1]:80/a"),
    ],
)
def test_variables_are_translated_and_no_path_list_gets_an_empty_part(rendered, name, value, written):
    entry = {"name": "a", "program": "a.py", "cwd": "./sub/", "env": {"FIRST": 1, name: value}}
    result = rendered(
        f"env: {{PYTHONPATH: /b}}\ncontainer: {{env: [MANPATH]}}\nlaunch: [{json.dumps(entry)}]"
    )
    assert exported()["a"]["env"][name] == written
    assert ("is left out of the path list" in result.err) == (name == "LD_LIBRARY_PATH")


@pytest.mark.parametrize(
    ("program", "folder"),
    [("$WORKSPACE/./out/bin/app", "-B out "), ("$BUILD_DIR/a/app", '-B "$BUILD_DIR"/a ')],
)
def test_a_cmake_project_is_built_with_no_before(rendered, program, folder):
    write("CMakeLists.txt", "")
    rendered(f"launch: [{{name: a, debugger: gdb, program: {program}}}]").ok()
    assert folder in exported("tasks.json", "tasks", "label")[exported()["a"]["preLaunchTask"]]["args"][-1]


def test_a_build_folder_from_the_host_gets_a_note(rendered):
    write("build/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=/home/me/ops")
    assert (
        "CMake created build outside" in rendered("launch: [{name: a, debugger: gdb, program: build/a}]").err
    )


@pytest.mark.parametrize(("entry", "column", "phrase"), FAULTS)
def test_an_entry_that_cannot_work_is_refused_at_its_place(cli, entry, column, phrase):
    write("envforge.yaml", f"torch: 2.6\nlaunch: [{entry}]")
    result = cli("plan")
    result.fails(2)
    assert result.err.startswith(f"envforge.yaml:2:{column}: ")
    assert phrase in result.err


def test_debug_names_the_entries_that_there_are(cli):
    write("envforge.yaml", "launch: [{name: Debug op, program: a.py}]")
    result = cli("debug", "debug opp")
    result.fails(2, "Did you mean `Debug op`?")
