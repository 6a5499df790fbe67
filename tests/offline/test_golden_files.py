"""The files that five released specs render to. After an intended change, run `make golden`."""

import os
import shutil
from pathlib import Path

import pytest
from support.cli import snapshot, write

from envforge.render.bundle import unbundle

GOLDEN = Path(__file__).with_name("golden")
SPECS = Path(__file__).with_name("released") / "1"
NOT_COMMITTED = ("compose.local.yaml", "compose.image.yaml")


def generated_files(workspace):
    """Of the files that are copies of envforge's own, only the names are kept."""
    files = {}
    for name, content in snapshot(workspace).items():
        if name.startswith(".") and not name.endswith(NOT_COMMITTED):
            # Without the dots, git and editors do not obey the golden files.
            files[name.removeprefix(".").replace("/.", "/")] = content.decode()
    for name in files:
        if name.endswith("runtime.txt"):
            files[name] = "".join(f"{bundled}\n" for bundled in unbundle(files[name]))
    del files["devcontainer/envforge.schema.json"]
    return files


@pytest.mark.parametrize("name", ["torch", "torch-cuda", "paddle", "source", "matrix"])
def test_a_spec_renders_to_its_golden_files(cli, workspace, name):
    shutil.copy(SPECS / f"{name}.yaml", "envforge.yaml")
    shutil.copy(SPECS / f"{name}.lock", "envforge.lock")
    cli("render", "--locked").ok()
    rendered = generated_files(workspace)
    if os.environ.get("UPDATE_GOLDEN"):
        shutil.rmtree(GOLDEN / name, ignore_errors=True)
        for file, text in rendered.items():
            write(GOLDEN / name / file, text)
    golden = {file: content.decode() for file, content in snapshot(GOLDEN / name).items()}
    assert sorted(rendered) == sorted(golden)
    for file, text in rendered.items():
        assert text == golden[file], file
