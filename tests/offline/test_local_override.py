"""compose.local.yaml, as envforge and initialize.sh write it for other folders, engines and users."""

import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from support.accounts import USER, as_ordinary_user, users_folder
from support.cli import execute, write
from support.gpus import BLACKWELL, path_with_driver
from support.mock_engine import mock_engine, stub_docker

from envforge.common.hashing import digest
from envforge.render.compose_overrides import HEADER

LOCAL = Path(".devcontainer/compose.local.yaml")


def local():
    return yaml.load(LOCAL.read_text(), yaml.BaseLoader)


def service():
    return local()["services"]["dev"]


def initialize():
    return execute("sh", ".devcontainer/initialize.sh").ok()


def variables():
    lines = Path(service()["env_file"][0]).read_text().splitlines()
    return dict(line.replace("'", "").split("=", 1) for line in lines)


def as_first_released():
    """That release did not name the folder."""
    body = re.sub(r"# Folder: .*\n", "", LOCAL.read_text().partition("\n")[2])
    write(LOCAL, f"{HEADER} ({digest(body)})\n{body}")


@pytest.mark.parametrize("writer", ["envforge", "the first release", "the script"])
def test_a_copied_folder_gets_a_project_of_its_own(rendered, cli, tmp_path, monkeypatch, writer):
    original = tmp_path / ("plain one" if writer == "the first release" else "1 'é\\n' $x")
    monkeypatch.chdir(write(original / "a", "").parent)
    rendered().ok()
    if writer == "the first release":
        as_first_released()
    elif writer == "the script":
        LOCAL.unlink()
        initialize()
    before, settings = LOCAL.read_text(), local()
    initialize()
    assert LOCAL.read_text() == before
    cli("render", "--check").ok()

    names = {settings["name"]}
    for copy in ("copy", "copy of the copy"):
        monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path / copy))
        checked = cli("render", "--check")
        checked.fails(1)
        assert LOCAL.name in checked.out
        initialize()
        assert local()["name"] not in names
        assert local() | {"name": settings["name"]} == settings
        names.add(local()["name"])
        cli("render", "--check").ok()
    monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path / "rendered"))
    assert LOCAL.name in rendered().ok().out
    assert local()["name"] not in names


def test_render_asks_a_rootless_engine_and_warns_of_a_loopback_proxy(rendered, tmp_path, monkeypatch):
    monkeypatch.setattr("envforge.engine.base.host_user", lambda: "2345:2345")
    monkeypatch.setattr("envforge.host.machine.host_user", lambda: "2345:2345")
    rendered().ok()
    assert service()["user"] == "2345:2345"
    monkeypatch.setenv("ENVFORGE_HTTPS_PROXY", "http://127.0.0.1:7890")
    with mock_engine(tmp_path, monkeypatch, SecurityOptions=["name=rootless"]):
        result = rendered().ok()
    assert service()["user"] == "0:0"
    assert "rootless engine's builds and containers usually cannot reach" in result.err


def test_the_script_corrects_the_user_that_was_written_with_no_engine_to_ask(rendered, tmp_path, monkeypatch):
    monkeypatch.setattr("envforge.host.machine.host_user", lambda: "2345:2345")
    rendered().ok()
    stub_docker(tmp_path, monkeypatch, "info*) echo '[name=seccomp,profile=builtin name=rootless]' ;;")
    write(tmp_path / "bin/id", "#!/bin/sh\necho 2345").chmod(0o755)
    for _ in range(2):
        initialize()
        assert (service()["user"], LOCAL.read_text().count("0:0")) == ("0:0", 1)
    assert LOCAL.stat().st_mode & 0o777 == 0o600
    rendered().ok()
    LOCAL.unlink()
    initialize()
    assert service()["user"] == "0:0"


@pytest.mark.parametrize(
    ("option", "own", "expected"),
    [
        ("selinux", "", {"security_opt": ["label=disable"]}),
        ("selinux", "security_opt: ['label=type:mine']", {}),
        ("userns", "", {"userns_mode": "host"}),
        ("apparmor", "", {}),
    ],
)
def test_both_give_the_container_access_to_the_workspace(
    rendered, tmp_path, monkeypatch, option, own, expected
):
    def access():
        return {key: value for key, value in service().items() if key in ("security_opt", "userns_mode")}

    spec = f"container: {{compose: {{{own}}}}}"
    with mock_engine(tmp_path, monkeypatch, SecurityOptions=[f"name={option}"]):
        rendered(spec).ok()
    assert access() == expected
    LOCAL.unlink()
    stub_docker(tmp_path, monkeypatch, f"info*) echo '[name={option}]' ;;")
    initialize()
    assert access() == expected
    rendered(spec).ok()


def test_on_docker_desktop_the_loopback_gets_the_hosts_name(rendered, tmp_path, monkeypatch):
    config = (
        "https_proxy: http://me:localhost@127.0.0.1:7890\nhttp_proxy: http://localhost.example.com\n"
        "no_proxy: example.org\npip_index: http://localhost:3141/simple\npip_trusted_hosts: []\n"
        "git_mirrors: {'https://example.com/': 'http://[::1]:3000/'}\n"
    )
    write(tmp_path / "config.yaml", config)
    with mock_engine(tmp_path, monkeypatch, OperatingSystem="Docker Desktop"):
        rendered().ok()
    expected = {
        "https_proxy": "http://me:localhost@host.docker.internal:7890",
        "http_proxy": "http://localhost.example.com",
        "no_proxy": "example.org,host.docker.internal",
        "PIP_INDEX_URL": "http://host.docker.internal:3141/simple",
        "GIT_CONFIG_KEY_0": "url.http://host.docker.internal:3000/.insteadOf",
    }
    assert expected.items() <= variables().items()
    assert "host.docker.internal:3141" in variables()["PIP_TRUSTED_HOST"]
    assert "network_mode" not in service()


def test_the_ca_bundle_is_mounted_from_the_state_folder(rendered, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVFORGE_CA_BUNDLE", str(tmp_path / "bundle.pem"))
    for content in ("first", "renewed"):
        write(tmp_path / "bundle.pem", content).chmod(0o600)
        rendered().ok()
        mounted = Path(local()["secrets"]["ca-bundle"]["file"])
        assert mounted.is_relative_to(os.environ["ENVFORGE_STATE"])
        assert (mounted.read_text(), mounted.stat().st_mode & 0o777) == (content, 0o644)


@pytest.mark.parametrize(
    ("version", "has_gpu"), [("28.5.2", False), ("29.1.5", False), ("29.2.0", True), ("30.0.1", True)]
)
def test_the_script_knows_which_engines_need_only_the_cdi_hook(
    rendered, tmp_path, monkeypatch, version, has_gpu
):
    rendered("cuda: 12.4").ok()
    LOCAL.unlink()
    monkeypatch.setenv("PATH", path_with_driver(tmp_path, BLACKWELL))
    stub_docker(tmp_path, monkeypatch, f"version*) echo {version} ;;")
    write(tmp_path / "bin/nvidia-cdi-hook", "").chmod(0o755)
    said = initialize().err
    assert ("deploy" in service()) == has_gpu, service()
    assert ("gets no GPU" in said) != has_gpu, said


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes two accounts")
def test_a_run_as_root_leaves_the_folder_to_its_owner(rendered, monkeypatch):
    with users_folder() as folder:
        monkeypatch.chdir(folder)
        with as_ordinary_user():
            write("envforge.yaml", "")
            write("CMakeLists.txt", "")
            write(".vscode/launch.json", "{}").chmod(0o600)
        rendered("extensions: [.]").ok()
        assert [path for path in folder.rglob("*") if path.stat().st_uid != USER] == []
        with as_ordinary_user():
            assert "run `envforge render`" in initialize().err  # root's settings are closed to the user
        assert service() == {"user": f"{USER}:{USER}"}
        assert "machine.env" in Path(f"{LOCAL}.old").read_text()
