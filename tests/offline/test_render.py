import json
import shutil
from pathlib import Path

import pytest
import yaml
from support.cli import REPOSITORY, execute, snapshot, write
from support.rendered import bundled_files

DOCKERFILE = Path(".devcontainer/Dockerfile")
LAUNCH = Path(".vscode/launch.json")


def portable(folder):
    return {name: data for name, data in snapshot(folder).items() if not name.endswith("compose.local.yaml")}


def test_our_own_devcontainer_is_rendered_from_our_own_spec(cli):
    assert cli("render", REPOSITORY / "envforge.yaml", "--check").out == "The files are up to date.\n"


def test_output_is_the_same_in_any_folder_and_with_any_machine_settings(
    rendered, workspace, tmp_path, monkeypatch
):
    spec = "torch: 2.6\ncontainer: {mounts: [~/data:/data]}"
    rendered(spec).ok()
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    config = (
        f"stand_in: mine:1\nnetwork: host\nhttps_proxy: http://me:hunter2@proxy\nwheel_folders: {tmp_path}"
    )
    write(tmp_path / "config.yaml", config)
    write("envforge.local.yaml", "container: {env: [MINE=1]}")
    rendered(spec).ok()
    Path("envforge.local.yaml").unlink()
    assert portable(tmp_path / "other") == portable(workspace)
    local = Path(".devcontainer/compose.local.yaml").read_text()
    assert "BASE: mine:1" in local
    assert "MINE=1" in local
    assert "hunter2" not in local


def test_a_second_render_writes_nothing(rendered):
    rendered().ok()
    assert rendered().out == "The files are up to date.\n"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda: write(DOCKERFILE, "FROM x"), "Dockerfile"),
        (lambda: Path(".devcontainer/compose.yaml").unlink(), "compose.yaml"),
        (lambda: write("envforge.yaml", "python: 3.11\nenv: {A: b}"), "Dockerfile"),
        (lambda: write("envforge.yaml", "python: 3.12"), "envforge.lock"),
        (lambda: write(LAUNCH, "{}"), "launch.json"),
    ],
)
def test_check_reports_drift_and_writes_nothing(rendered, cli, workspace, change, named):
    rendered().ok()
    cli("render", "--check").ok()
    change()
    before = snapshot(workspace)
    result = cli("render", "--check")
    assert result.status == 1
    assert named in result.out
    assert snapshot(workspace) == before


def test_a_file_that_is_not_ours_needs_force(rendered, workspace):
    write(DOCKERFILE, "FROM mine")
    write(".devcontainer/notes.txt", "mine too")
    result = rendered()
    result.fails(2, "Dockerfile was not written by envforge")
    assert set(snapshot(workspace)) == {"envforge.yaml", str(DOCKERFILE), ".devcontainer/notes.txt"}
    rendered("python: 3.11", "--force").ok()
    assert "FROM mine" not in DOCKERFILE.read_text()
    assert Path(".devcontainer/notes.txt").read_text() == "mine too"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (DOCKERFILE, "bash", "zsh"),
        (Path(".devcontainer/compose.local.yaml"), "machine.env", "my.env"),
        (LAUNCH, "${file}", "mine.py"),
    ],
)
def test_an_edit_needs_force(rendered, path, old, new):
    rendered().ok()
    original = path.read_text()
    write(path, original.replace(old, new))
    result = rendered()
    result.fails(2, path.name)
    assert new in path.read_text()
    rendered("python: 3.11", "--force").ok()
    assert path.read_text() == original


def test_a_second_spec_leaves_the_first_ones_files(rendered, cli, workspace):
    rendered().ok()
    write("other.yaml", "python: 3.12")
    before = snapshot(workspace)
    assert "belongs to the spec envforge.yaml" in cli("render", "other.yaml").err
    assert snapshot(workspace) == before
    cli("render", "other.yaml", "--force").ok()
    assert Path("other.lock").exists()


def test_a_teammates_clone_is_not_taken_for_an_edit(rendered, workspace, tmp_path, monkeypatch):
    rendered().ok()
    clone = shutil.copytree(workspace, tmp_path / "clone" / workspace.name)
    for name, data in snapshot(clone).items():
        write(clone / name, data.replace(b"\n", b"\r\n"))
    monkeypatch.chdir(clone)
    rendered("python: 3.11\nenv: {A: b}").ok()
    assert b"\r" not in Path(".devcontainer/runtime.txt").read_bytes()


def test_git_sees_what_is_to_be_committed_and_nothing_else(rendered, workspace):
    execute("git", "init").ok()
    write(".gitignore", "[Ss]cripts\nlocked/\n*.txt\n")
    write("envforge.local.yaml", "container: {env: [TOKEN=a]}")
    assert "envforge.local.yaml holds your personal settings" in rendered().ok().err
    seen = execute("git", "ls-files", "--others", "--exclude-standard", ".devcontainer").out.split()
    assert set(seen) == {name for name in portable(workspace) if name.startswith(".devcontainer")}


def test_force_replaces_even_what_is_not_text(rendered):
    write(DOCKERFILE, b"\xff\0")
    write(".devcontainer/compose.image.yaml", "mine")
    assert rendered().status == 2
    rendered("python: 3.11", "--force").ok()
    assert rendered().out == "The files are up to date.\n"


def test_a_file_that_is_no_longer_rendered_goes(rendered):
    rendered("paddle: 3.3").ok()
    assert "locked/framework.txt" in bundled_files()
    rendered("matrix: {python: ['3.10', '3.11']}").ok()
    assert "removed: .devcontainer/py3.10/packages.txt" in rendered("python: 3.11").out
    assert "locked/framework.txt" not in bundled_files()


@pytest.mark.parametrize(
    "content", ["[[package]]\nname = 'a'\n", "version: 1\npackage: []\n", "<<<<<<< HEAD\na: [\n"]
)
def test_a_lock_that_cannot_be_read_is_never_overwritten(rendered, content):
    lock = write("envforge.lock", content)
    result = rendered("python: 3.11", "--force")
    result.fails(2)
    assert result.err.startswith("envforge.lock:")
    assert lock.read_text() == content


def test_a_lock_cannot_put_options_into_the_build(rendered):
    rendered().ok()
    write("envforge.lock", Path("envforge.lock").read_text().replace("name: pip,", 'name: "-i x",'))
    assert "`-i x` is not a name" in rendered().err


def test_the_users_settings_are_merged(rendered):
    rendered(
        "container: {env: [A=1], compose: {cap_add: [NET_ADMIN], environment: {B: 3.10}, init: false,\n"
        "  user: root, volumes: ['models:/m']}}\n"
        "devcontainer: {initializeCommand: make x, customizations: {vscode: {extensions: [a.b]}}}"
    ).ok()
    service = yaml.safe_load(Path(".devcontainer/compose.yaml").read_text())["services"]["dev"]
    assert service["cap_add"] == ["SYS_PTRACE", "NET_ADMIN"]
    assert service["init"] is False
    assert service["environment"] == ["A=1", "B=3.10"]
    assert " user:" not in Path(".devcontainer/compose.local.yaml").read_text()
    assert "models" in yaml.safe_load(Path(".devcontainer/compose.yaml").read_text())["volumes"]
    content = json.loads(Path(".devcontainer/devcontainer.json").read_text())
    assert content["customizations"]["vscode"]["extensions"][-2:] == ["redhat.vscode-yaml", "a.b"]
    assert list(content["initializeCommand"].values()) == ["make x", ["sh", ".devcontainer/initialize.sh"]]


def test_a_port_is_never_a_number_in_base_60(rendered):
    rendered("container:\n  ports:\n    - 22:22").ok()
    (service,) = yaml.safe_load(Path(".devcontainer/compose.yaml").read_text())["services"].values()
    assert service["ports"] == ["127.0.0.1:22:22"]
