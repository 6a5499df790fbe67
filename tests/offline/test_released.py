"""What users stored with earlier releases. Never edit the files in `released`.

It has specs and locks in a folder for each format version, and one whole workspace in format 1.
"""

import shutil
from pathlib import Path

import pytest
from support.cli import snapshot

from envforge.formats import jsonc

RELEASED = Path(__file__).with_name("released")
SPECS = sorted(RELEASED.glob("[0-9]*/*.yaml"))
USERS_LINES = {
    "launch.json": [
        "// The team's own entries.",
        '{"name": "Train", "type": "debugpy", "request": "launch", "program": "train.py"},',
        "// keep this first",
    ],
    "settings.json": ['"editor.rulers": [100]'],
    "tasks.json": ['{"label": "Download the data", "type": "shell", "command": "make data"}'],
}


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: f"{spec.parent.name}/{spec.stem}")
def test_a_released_lock_is_still_fresh_and_renders(cli, workspace, spec):
    lock = spec.with_suffix(".lock")
    for file in spec.parent.glob(f"{spec.stem}.*"):
        shutil.copy(file, workspace)
    cli("render", spec.name, "--locked").ok()
    assert Path(lock.name).read_bytes() == lock.read_bytes()


def test_a_released_workspace_renders_again_and_keeps_the_users_work(cli, workspace):
    shutil.copytree(RELEASED / "workspace", workspace, dirs_exist_ok=True)
    cli("render").ok()
    assert Path("envforge.lock").read_bytes() == (RELEASED / "workspace/envforge.lock").read_bytes()
    for file, lines in USERS_LINES.items():
        for line in lines:
            assert line in Path(".vscode", file).read_text()
    cli("render", "--check").ok()


def test_a_released_mixed_entry_becomes_one_entry(cli, workspace):
    shutil.copytree(RELEASED / "workspace", workspace, dirs_exist_ok=True)
    launches = Path(".vscode/launch.json")
    (compound,) = jsonc.parse(launches.read_text(), "").data()["compounds"]
    cli("render").ok()
    upgraded = jsonc.parse(launches.read_text(), "").data()
    entries = {entry["name"]: entry for entry in upgraded["configurations"]}
    assert entries[compound["name"]]["debugAdapterPath"] == "/opt/envforge/debug/adapter"
    assert not upgraded.get("compounds")
    assert entries.keys().isdisjoint(compound["configurations"])


def test_a_released_workspace_loses_its_outdated_files(cli, workspace):
    shutil.copytree(RELEASED / "workspace", workspace, dirs_exist_ok=True)
    with Path("envforge.yaml").open("a") as spec:
        spec.write("fast_compile: false\n")
    cli("render").ok()
    upgraded = snapshot(workspace / ".devcontainer")
    shutil.rmtree(".devcontainer")
    shutil.rmtree(".vscode")
    cli("render").ok()
    assert upgraded == snapshot(workspace / ".devcontainer")
    assert [name for name in upgraded if "/" in name] == []
