"""An existing launch.json to launch entries."""

import json

import pytest
from support.cli import snapshot, write
from support.importing import imported, mentions
from support.rendered import without_defaults

HOST_ENV = "/home/me/miniconda3/envs/ops"


def importing(*entries, name="launch.json", **more):
    write("train.py", "")
    configurations = [{"name": "A", "request": "launch", **entry} for entry in entries]
    return imported({name: json.dumps({"configurations": configurations, **more}, indent=1)})


def test_gdb_on_python_as_blogs_have_it(workspace):
    write("test/op.py", "")
    task = {"label": "env", "type": "shell", "command": "conda activate ops && export MAX_JOBS=2"}
    write("tasks.json", json.dumps({"tasks": [task]}))
    result = importing(
        {
            "type": "cppdbg",
            "program": f"{HOST_ENV}/bin/python",
            "args": ["op.py", "--out=/home/me/code/test/out", "$5 or $money"],
            "cwd": "/home/me/code/test",
            "console": "integratedTerminal",
            "preLaunchTask": "env",
            "stopAtEntry": True,
            "env": {
                "PATH": f"{HOST_ENV}/bin:$PWD/bin",
                "PYTHONPATH": "${workspaceFolder}:$PYTHONPATH",
                "LD_LIBRARY_PATH": f"{HOST_ENV}/lib/python3.8/site-packages/torch/lib:/usr/local/cuda/lib64:",
            },
        }
    )
    assert result.spec["launch"] == [
        {
            "name": "A",
            "debugger": "gdb",
            "program": "test/op.py",
            "args": ["--out=$WORKSPACE/test/out", "$$5 or $$money"],
            "cwd": "test",
            "env": {
                "MAX_JOBS": "2",
                "PATH": "$PWD/bin:$PATH",
                "PYTHONPATH": "$WORKSPACE:$PYTHONPATH",
                "LD_LIBRARY_PATH": "/opt/envforge/links/site-packages/torch/lib",
            },
        }
    ]
    assert mentions(result.guessed, "launch.json:3: that `env` should be set")
    assert mentions(result.guessed, "that /home/me/code is the workspace")
    assert mentions(result.left_out, "`stopAtEntry`")


TORCHRUN = {"program": "train.py", "launcher": "torchrun", "nproc": 2, "args": ["--lr", "0.10"]}
WORKERS = ["--nproc_per_node", "2", "--master_port=29500", "${workspaceFolder}/train.py", "--lr", "0.10"]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"type": "python", "program": f"{HOST_ENV}/bin/torchrun", "args": WORKERS}, TORCHRUN),
        ({"type": "debugpy", "module": "torch.distributed.run", "args": " ".join(WORKERS)}, TORCHRUN),
        (
            {
                "type": "python",
                "program": f"{HOST_ENV}/lib/python3.9/site-packages/torch/distributed/run.py",
                "args": WORKERS,
            },
            TORCHRUN,
        ),
        (
            {
                "type": "cppdbg",
                "program": "/usr/bin/python3",
                "args": ["-m", "torch.distributed.run", *WORKERS],
            },
            {"debugger": "gdb", **TORCHRUN},
        ),
        (
            {"type": "debugpy", "program": "${workspaceFolder}\\train.py", "python": "C:\\conda\\python.exe"},
            {"program": "train.py"},
        ),
        (
            {"type": "debugpy", "module": "a.b", "args": ["${input:n}", "${env:USER}", 1]},
            {"module": "a.b", "args": ["7", "$USER", "1"]},
        ),
        (
            {"type": "cppdbg", "request": "attach", "processId": "${command:pickProcess}"},
            {"debugger": "gdb", "attach": True},
        ),
        (
            {
                "type": "cppdbg",
                "program": "a.exe",
                "linux": {"program": "build/a"},
                "environment": [{"name": "V", "value": "1"}],
            },
            {"debugger": "gdb", "program": "build/a", "env": {"V": "1"}},
        ),
    ],
)
def test_an_entry(workspace, entry, expected):
    assert importing(entry, inputs=[{"id": "n", "default": "7"}]).spec["launch"] == [
        {"name": "A", **expected}
    ]


def test_a_program_is_built_by_its_task_or_else_by_cmake(workspace):
    write("CMakeLists.txt", "")
    tasks = [
        {"label": "folder", "command": "mkdir -p ${workspaceFolder}/out"},
        {
            "label": "make",
            "type": "cppbuild",
            "command": "/usr/bin/g++",
            "args": ["a b.cpp", "-o", "out/a"],
            "dependsOn": "folder",
        },
    ]
    write("tasks.json", json.dumps({"tasks": tasks}))
    own, cmakes = importing(
        {"type": "cppdbg", "program": "out/a", "preLaunchTask": "make"},
        {"type": "cppdbg", "program": "build/b"},
    ).plan.launches
    assert own.before == ("mkdir -p /workspace/out", "g++ 'a b.cpp' -o out/a")
    assert (cmakes.name, cmakes.before[-1]) == ("A 2", "cmake --build build")


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ({"type": "debugpy", "program": "${file}"}, "only the editor knows the value of ${file}"),
        ({"type": "node", "program": "a.js"}, "no debugger of the type `node`"),
        ({"type": "cppdbg", "program": "run.sh"}, "import run.sh itself"),
        ({"type": "debugpy", "program": "train.py", "args": [{}]}, "not text"),
    ],
)
def test_what_cannot_be_an_entry_is_reported(workspace, entry, why):
    result = importing(entry)
    assert "launch" not in result.spec
    assert mentions(result.left_out, why)


def test_the_users_own_entry_survives_rendering_and_ours_are_not_imported_back(cli, workspace, rendered):
    importing({"type": "python", "program": "train.py"}, name=".vscode/launch.json")
    rendered((workspace / "envforge.yaml").read_text()).ok()
    entries = json.loads((workspace / ".vscode/launch.json").read_text())["configurations"]
    assert [(entry["name"], entry["type"]) for entry in without_defaults(entries)] == [
        ("A", "python"),
        ("A (container)", "debugpy"),
    ]
    before = snapshot(workspace)
    assert cli("import", ".vscode/launch.json").ok().out.endswith("envforge.yaml is unchanged.\n")
    assert snapshot(workspace) == before
