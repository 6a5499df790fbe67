"""The check that writes through the real mount."""

import os
from pathlib import Path

import pytest
from support.checks import skipping_all_but
from support.cli import docker, envforge, write
from support.own_engine import own_engine

ONLY_THIS = skipping_all_but("workspace")


def traces(workspace):
    names = (docker(kind, "ls", "--format={{.Name}}").split() for kind in ("network", "volume"))
    ours = [name for kind in names for name in kind if name.startswith(("envforge-check-", "test-mount"))]
    return sorted(path.name for path in workspace.iterdir()), ours


def test_it_runs_every_time_and_leaves_nothing_behind(plain, tmp_path):
    workspace = tmp_path / "a $folder"
    write(tmp_path / "dataset/a", "")
    mounts = "container: {mounts: [../dataset:/workspace/data, ../dataset:/data, test-mount:/models]}\n"
    plain.variant(workspace, mounts + ONLY_THIS)
    envforge("build", workspace, "--no-verify").ok()
    before = traces(workspace)
    write(workspace / ".envforge-check.0123abcd.tmp", "as a killed run leaves it")
    for _ in range(2):
        check = envforge("build", workspace, "--json").ok().checks["workspace"]
        assert check["detail"] == f"UID {os.getuid()} writes to the mounted /workspace"
        assert "reused" not in check
        assert traces(workspace) == before


@pytest.mark.slow
def test_it_fails_for_a_user_who_cannot_write_but_the_image_stays_verified(plain, workspace):
    plain.variant(workspace, "container: {compose: {user: '4242:4242'}}\n" + ONLY_THIS)
    workspace.chmod(0o777)
    assert envforge("build", "--json").ok().checks["workspace"]["detail"].startswith("UID 4242 writes")
    workspace.chmod(0o755)
    result = envforge("build", "--json")
    assert (result.status, result.checks["workspace"]["detail"]) == (
        1,
        "the user 4242:4242 cannot write to the mounted /workspace: Permission denied",
    )
    assert result.environment["image"] in Path(".devcontainer/compose.image.yaml").read_text()
    assert list(workspace.glob(".envforge-*")) == []


@pytest.mark.slow
def test_it_fails_when_the_container_cannot_start_as_run_starts_it(plain, workspace):
    plain.variant(workspace, "container: {compose: {tmpfs: ['/scratch:no-such-option']}}\n" + ONLY_THIS)
    result = envforge("build", "--json")
    result.fails(1)
    assert envforge("run", "--", "true").status != 0
    assert result.checks["workspace"]["detail"].startswith(
        "the container does not start with the settings of `run`"
    )
    assert "no-such-option" in result.checks["workspace"]["detail"]


def test_it_is_skipped_for_a_workspace_that_the_spec_makes_read_only(plain, workspace):
    plain.variant(workspace, ONLY_THIS)
    write("envforge.local.yaml", f"container: {{compose: {{volumes: ['{workspace}:/workspace:ro']}}}}")
    check = envforge("build", "--json").ok().checks["workspace"]
    assert (check["status"], check["detail"]) == ("skipped", "`container.compose` makes /workspace read-only")


@pytest.mark.slow
def test_it_is_skipped_on_an_engine_that_cannot_see_the_workspace(plain, workspace, tmp_path):
    plain.variant(workspace, ONLY_THIS)
    image = envforge("build", "--json").ok().environment["image"]
    with own_engine(blind_to=workspace) as engine:
        engine.copy_in(image)
        there = {"DOCKER_HOST": engine.env["DOCKER_HOST"]}
        check = envforge("verify", "--json", env=there).ok().checks["workspace"]
        assert check["status"] == "skipped"
        assert "does not see this machine's files" in check["detail"]
        assert engine.docker("ps", "--all", "--quiet") == ""
