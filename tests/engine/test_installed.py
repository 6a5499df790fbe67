"""envforge runs its main job when installed outside the checkout."""

import shutil
import sys

import pytest
from support.cli import UV, copy_of_checkout, execute


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_runs(plain, workspace, tmp_path, source):
    copy = copy_of_checkout(tmp_path / "source")
    if source == "wheel":
        execute(UV, "build", "--out-dir", tmp_path / "dist", copy).ok()
        (wanted,) = (tmp_path / "dist").glob("*.whl")
    else:
        git = ("git", "-C", copy, "-c", "user.name=a", "-c", "user.email=a@example.com")
        for step in (["init"], ["add", "."], ["commit", "-m", "a"]):
            execute(*git, *step).ok()
        wanted = f"git+{copy.as_uri()}"
    execute(UV, "venv", "--python", sys.executable, tmp_path / "venv").ok()
    execute(UV, "pip", "install", "--python", tmp_path / "venv", wanted).ok()
    shutil.rmtree(copy)

    plain.variant(workspace, "")
    result = execute(tmp_path / "venv/bin/envforge", "build", "--json").ok()
    assert set(result.statuses.values()) == {"passed"}
    assert result.environment["image"] == plain.image, "it rendered the same files as the checkout"
