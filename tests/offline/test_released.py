"""Specs and locks as earlier releases wrote them, in a folder for each format version. Never edit those."""

import shutil
from pathlib import Path

import pytest

SPECS = sorted(Path(__file__).parent.glob("released/*/*.yaml"))


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: f"{spec.parent.name}/{spec.stem}")
def test_a_released_lock_is_still_fresh_and_renders(cli, workspace, spec):
    lock = spec.with_suffix(".lock")
    for file in spec.parent.glob(f"{spec.stem}.*"):
        shutil.copy(file, workspace)
    cli("render", spec.name, "--locked").ok()
    assert Path(lock.name).read_bytes() == lock.read_bytes()
