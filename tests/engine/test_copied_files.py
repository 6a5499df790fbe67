"""Each way to build an image with a local extension, and the files that it copies."""

import pytest
from support import leaks
from support.cli import docker, envforge, execute
from support.extensions import cmake_project

COMPOSE = ("compose", *(f"--file=.devcontainer/compose{part}.yaml" for part in ("", ".local", ".image")))
LIST = ("sh", "-c", "cd /workspace && find . ! -type d -printf '%P\\0'")


def files_in(image):
    return set(docker("run", "--rm", "--pull=never", "--network=none", image, *LIST).split("\0")[:-1])


@pytest.mark.slow
@pytest.mark.parametrize("as_worktree", [False, True])
def test_envforge_and_the_editor_copy_the_same_files_and_no_secret(
    plain, workspace, tmp_path, monkeypatch, as_worktree
):
    leaks.leaky_project(workspace, tmp_path, monkeypatch, as_worktree=as_worktree)
    cmake_project(workspace, "bare", packaged=False)
    plain.variant(workspace, "extensions: [.]\n")
    expected = {*leaks.COPIED, "CMakeLists.txt", "op.cpp"}

    result = envforge("build", "--json", "--no-verify").ok()
    assert files_in(result.environment["image"]) == expected
    assert "they look like secrets: .env, account.json" in result.err

    try:
        # Without the script's listing, the build has only what plain buildx would send.
        docker(*COMPOSE[:-1], "build")
        image = docker(*COMPOSE[:-1], "config", "--images")
        unknowable = {*leaks.IGNORED_OUTSIDE, "envforge.yaml", "envforge.lock"}
        assert files_in(image) - expected <= unknowable | ({"by-exclude"} if as_worktree else set())

        execute("sh", ".devcontainer/initialize.sh").ok()
        docker(*COMPOSE, "build")
        assert files_in(image) == expected
    finally:
        docker(*COMPOSE[:-1], "down", "--volumes", "--rmi=local")
