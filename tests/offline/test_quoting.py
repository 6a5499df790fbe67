"""A user's text stays text, as a JSON parser and the shells read our files. tests/engine has Docker's."""

import json
import re
from pathlib import Path

import pytest
import yaml
from support.cli import execute, write
from support.rendered import bundled, without_defaults
from support.texts import awkward_texts, escaped

TEXTS = awkward_texts(200, seed=1)
# The rest are refused: see test_launch.py.
FOR_DEBUGPY = [text for text in TEXTS if not re.search(r"\t|^~|^[<>]$", text)]
FOR_GDBS_VARIABLES = [text for text in TEXTS if text == text.strip() and not text.startswith("=")]


def read(name):
    return json.loads(Path(name).read_text())


def variables(texts):
    return {f"V{index}": text for index, text in enumerate(texts)}


def entry(debugger, args=(), env=(), **keys):
    values = {"args": list(map(escaped, args)), "env": variables(map(escaped, env))}
    return {"name": debugger, "debugger": debugger, "program": "a.py", **values, **keys}


def test_in_json(rendered):
    commands = [text for text in awkward_texts(50, seed=2, also=["\n", "\r", "\x1b"]) if text.strip()]
    names = [text for text in TEXTS[-12:] if text.strip()]
    spec = {
        "launch": [
            entry("python", FOR_DEBUGPY, TEXTS, before=commands),
            entry("gdb", env=FOR_GDBS_VARIABLES),
            *({"name": name, "program": f"./x{escaped(name).replace('/', '')}.py"} for name in names),
        ],
        "extensions": [{"source": "./a $b 'c'", "env": variables(TEXTS), "before": commands}],
        "devcontainer": {"remoteEnv": variables(TEXTS)},
    }
    write("a $b 'c'/setup.py", "setup(name='ops')")
    rendered(json.dumps(spec)).ok()
    recipe = json.loads(bundled("extensions/ops.json"))
    assert (recipe["folder"], recipe["env"], recipe["before"]) == ("a $b 'c'", variables(TEXTS), commands)
    python, gdb, *named = without_defaults(read(".vscode/launch.json")["configurations"])
    debug_build = {"ENVFORGE_BUILD_TYPE": "debug"}
    assert (python["args"], python["env"]) == (FOR_DEBUGPY, debug_build | variables(TEXTS))
    assert [pair["value"] for pair in gdb["environment"]] == ["debug", *FOR_GDBS_VARIABLES]
    assert [(one["name"], one["program"]) for one in named] == [
        (name, f"${{workspaceFolder}}/x{name.replace('/', '')}.py") for name in names
    ]
    task, _ = without_defaults(read(".vscode/tasks.json")["tasks"])
    assert task["args"][-1] == "\n".join(commands)
    assert {name: text for name, text in task["options"]["env"].items() if name[0] == "V"} == variables(TEXTS)
    assert read(".devcontainer/devcontainer.json")["remoteEnv"] == variables(TEXTS)
    assert rendered(json.dumps(spec)).out == "The files are up to date.\n"


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_in_the_shell_that_gdb_starts_a_program_with(rendered, shell):
    beside_a_variable = [f"{escaped(text)}$SET{escaped(text)}" for text in TEXTS if not re.match(r"\w", text)]
    launch = entry("gdb", TEXTS)
    rendered(json.dumps({"launch": [{**launch, "args": launch["args"] + beside_a_variable}]})).ok()
    _, *words = read(".vscode/launch.json")["configurations"][0]["args"]
    printed = execute(shell, "-c", f"printf '%s\\0' {' '.join(words)}", env={"SET": "a  *"}).ok().out
    assert printed.split("\0")[:-1] == TEXTS + [f"{t}a  *{t}" for t in TEXTS if not re.match(r"\w", t)]


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_in_the_script_that_the_editor_runs(rendered, workspace, monkeypatch, shell):
    for index, text in enumerate(awkward_texts(2, seed=3)[-2:]):
        text += "$(touch ran)`touch ran`'\""
        folder = write(workspace / f"{index}{text.replace('/', '')}" / "a", "").parent
        monkeypatch.chdir(folder)
        rendered(json.dumps({"name": text, "container": {"gpus": ["GPU-a/b"]}})).ok()
        local = folder / ".devcontainer/compose.local.yaml"
        local.unlink()
        execute(shell, folder / ".devcontainer/initialize.sh").ok()
        written = yaml.safe_load(local.read_text())
        assert re.fullmatch(r"[a-z0-9-]+", written["name"])
        assert written["services"]["dev"]["deploy"]["resources"]["reservations"]["devices"][0][
            "device_ids"
        ] == ["GPU-a/b"]
    assert list(workspace.rglob("ran")) == []
