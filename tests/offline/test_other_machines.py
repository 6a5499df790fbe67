"""Machines that the tests cannot have: Arm, macOS, Docker's snap, a user with no home, a limited registry."""

import grp
import hashlib
import json
import pwd
import socket
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import platformdirs
import pytest
from platformdirs.macos import MacOS
from support.cli import write
from support.mock_engine import mock_engine, stub_docker

from envforge.doctor import package_sources
from envforge.engine.discovery import connect
from envforge.engine.model import CacheMount
from envforge.errors import HostError
from envforge.host.gpus import has_container_toolkit
from envforge.host.settings import Settings, load_settings

BOTH = "platforms: [linux/amd64, linux/arm64]"
LIMITED = """pull*|buildx\\ imagetools*)
    echo 'toomanyrequests: You have reached your unauthenticated pull rate limit.' >&2; exit 1 ;;"""


@pytest.fixture
def doctor(cli, monkeypatch):
    """Its findings on the machine, by id."""
    monkeypatch.setattr("envforge.doctor.machine.examine_sources", lambda *_: [])
    return lambda: {check["id"]: check for check in json.loads(cli("doctor", "--json").out)["checks"]}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("ENVFORGE_CONFIG", "ENVFORGE_STATE", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.mark.parametrize(
    ("info", "traits"),
    [
        ({}, set()),
        ({"OperatingSystem": "Docker Desktop"}, {"is_desktop"}),
        ({"SecurityOptions": ["name=selinux", "name=userns"]}, {"has_selinux", "remaps_users"}),
        ({"SecurityOptions": ["name=rootless"]}, {"rootless"}),
        ({"DockerRootDir": "/var/snap/docker/common/var-lib-docker"}, {"is_snap"}),
    ],
)
def test_the_kind_of_engine_is_read_from_its_info(tmp_path, monkeypatch, info, traits):
    with mock_engine(tmp_path, monkeypatch, **info):
        assert {name for name, value in vars(connect()).items() if value is True} == traits


@pytest.mark.parametrize(
    ("spec", "flags", "remedy"),
    [
        ("python: 3.11", [], f"write `{BOTH}` in the spec"),
        ("cuda: 12.4", [], "no CUDA builds for linux/arm64"),
        ("paddle: 3.3.1", [], "but paddle 3.2.2 does"),
        (BOTH, ["--only=default"], "build a linux/arm64 variant"),
        (BOTH, [], None),
    ],
)
def test_an_emulated_build_is_announced_before_it_starts(
    cli, rendered, tmp_path, monkeypatch, spec, flags, remedy
):
    write("envforge.yaml", spec)
    stub_docker(tmp_path, monkeypatch)
    with mock_engine(tmp_path, monkeypatch, Architecture="aarch64"):
        before, locking, _ = cli("build", *flags).err.partition("lock the tools")
    assert locking
    if remedy:
        assert "has to emulate a linux/amd64 image" in before and "gdb does not work" in before
        assert remedy in before
    else:
        assert "emulate" not in before


@pytest.mark.parametrize(("spec", "platform"), [("", "linux/amd64"), ("platforms: arm64", "linux/arm64")])
def test_plan_shows_the_platform(cli, spec, platform):
    write("envforge.yaml", spec)
    assert ["platform", platform] in [line.split()[:2] for line in cli("plan").ok().out.splitlines()]


def planned_platforms(cli):
    return [one.get("platform") for one in json.loads(cli("plan", "--json").ok().out)["environments"]]


@pytest.mark.parametrize(
    ("machine", "platforms"),
    [
        ("arm64", ["linux/amd64", "linux/arm64"]),
        ("aarch64", ["linux/amd64", "linux/arm64"]),
        ("x86_64", [None]),
    ],
)
def test_init_writes_both_platforms_on_an_arm_host(cli, monkeypatch, machine, platforms):
    monkeypatch.setattr("platform.machine", lambda: machine)
    cli("init").ok()
    assert planned_platforms(cli) == platforms


def test_init_on_an_arm_host_chooses_a_paddle_that_has_arm_wheels(cli, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    cli("init", "--framework=paddle").ok()
    environments = json.loads(cli("plan", "--json").ok().out)["environments"]
    assert [one["framework"]["version"] for one in environments] == ["3.2.2", "3.2.2"]


@pytest.mark.parametrize(("image", "status"), [("arm64", "passed"), ("amd64", "skipped")])
def test_doctor_on_an_arm_engine_starts_only_a_native_container(doctor, tmp_path, monkeypatch, image, status):
    asked = []

    def create(query):
        asked.append(query["platform"])
        if query["platform"] != f"linux/{image}":
            return 404, {"message": "the image does not match the specified platform"}
        return {"Id": "c"}

    monkeypatch.setenv("ENVFORGE_STAND_IN", "base")
    monkeypatch.setattr("docker.models.containers.Container.logs", lambda _, **__: b"0, GH200, 570.1, 9.0\n")
    stub_docker(tmp_path, monkeypatch)
    with mock_engine(tmp_path, monkeypatch, Architecture="aarch64") as routes:
        routes["/images/base/json"] = {
            "Id": "sha256:1",
            "Os": "linux",
            "Architecture": image,
            "RootFS": {},
            "Config": {},
        }
        routes["/containers/create"] = create
        routes |= {
            f"/containers/c{end}": {"Id": "c", "StatusCode": 0} for end in ("", "/json", "/start", "/wait")
        }
        assert doctor()["container-toolkit"]["status"] == status
    assert asked == (["linux/arm64"] if image == "arm64" else [])


@pytest.mark.parametrize(
    ("version", "status"),
    [("v2.17.2", "failed"), ("v2.24.0-desktop.1", "passed"), ("2.40.3+ds1", "passed"), ("v5.5.1", "passed")],
)
def test_doctor_checks_composes_version(doctor, tmp_path, monkeypatch, version, status):
    stub_docker(tmp_path, monkeypatch, f"'compose version') echo Docker Compose version {version} ;;")
    assert doctor()["compose"]["status"] == status


@pytest.mark.parametrize(
    ("info", "network", "status"),
    [
        ({}, "host", "passed"),
        ({"OperatingSystem": "Docker Desktop"}, "default", "passed"),
        ({"SecurityOptions": ["name=rootless"]}, "host", "failed"),
    ],
)
def test_doctor_knows_which_engines_reach_a_mirror_on_the_loopback(
    tmp_path, monkeypatch, info, network, status
):
    monkeypatch.setattr("requests.get", lambda *_, **__: nullcontext(SimpleNamespace(status_code=200)))
    settings = Settings(pip_index="http://127.0.0.1:9/simple", network=network, registry="none")
    with mock_engine(tmp_path, monkeypatch, **info):
        findings = {finding.id: finding for finding in package_sources.examine_sources(settings, connect())}
    assert findings["pypi"].status == status


def test_dockers_snap_is_not_given_a_hidden_state_folder(cli, doctor, home, tmp_path, monkeypatch):
    write("envforge.yaml", "")
    stub_docker(tmp_path, monkeypatch)
    with mock_engine(tmp_path, monkeypatch, DockerRootDir="/var/snap/docker/common/var-lib-docker"):
        result = cli("build")
        result.fails(3, "export ENVFORGE_STATE=~/envforge-state")
        assert doctor()["engine"]["status"] == "failed"
        monkeypatch.setenv("ENVFORGE_STATE", str(home / "envforge-state"))
        assert doctor()["engine"]["status"] == "passed"


def test_macos_reads_the_documented_config_over_the_one_in_library(home, monkeypatch):
    monkeypatch.setattr(platformdirs, "PlatformDirs", MacOS)
    library = home / "Library/Application Support/envforge/config.yaml"
    assert platformdirs.user_config_path("envforge") == library.parent
    write(library, "pip_index: https://old.example.com\nconda_mirror: https://old.example.com")
    assert load_settings().pip_index == "https://old.example.com"
    write(home / ".config/envforge/config.yaml", "pip_index: https://new.example.com")
    settings = load_settings()
    assert (settings.pip_index, settings.conda_mirror) == (
        "https://new.example.com",
        "https://old.example.com",
    )


def test_a_user_with_no_home_is_told_to_set_one(rendered, home, workspace, tmp_path, monkeypatch):
    monkeypatch.delenv("HOME")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    result = rendered()
    result.fails(3, "Set HOME")
    monkeypatch.setenv("ENVFORGE_CONFIG", str(tmp_path / "config.yaml"))
    monkeypatch.setenv("ENVFORGE_STATE", str(tmp_path / "state"))
    rendered().ok()
    assert not (workspace / "~").exists()


@pytest.mark.parametrize(
    ("gid", "mode", "said"),
    [
        (999, 0o660, "the `builders` group"),
        (0, 0o660, "Ask an administrator"),
        (999, 0o600, "Ask an administrator"),
    ],
)
def test_a_user_who_is_refused_is_told_the_sockets_own_group(tmp_path, monkeypatch, gid, mode, said):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    file = SimpleNamespace(stat=lambda: SimpleNamespace(st_gid=gid, st_mode=mode))
    monkeypatch.setattr("envforge.engine.docker.connection.engine_socket", lambda: file)
    monkeypatch.setattr(grp, "getgrgid", lambda gid: SimpleNamespace(gr_name="builders" if gid else "root"))
    with pytest.raises(HostError, match="not allowed") as caught:
        connect()
    assert said in caught.value.advice[0]


def test_a_registrys_limit_is_explained_when_locking_and_when_pulling(cli, rendered, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVFORGE_REGISTRY", "default")
    stub_docker(tmp_path, monkeypatch, LIMITED)
    locking = rendered().ok().err
    assert "the registry gave no digest for debian:12-slim" in locking and "docker login" in locking
    with mock_engine(tmp_path, monkeypatch):
        result = cli("build")
    assert "the lock has no digest for debian:12-slim; run `envforge lock`" in result.err
    result.fails(3, "docker login")
    assert "--no-registry" not in result.err

    stub_docker(tmp_path, monkeypatch, "buildx\\ imagetools*) printf {} ;;")
    assert "digest" not in cli("lock").ok().err
    assert hashlib.sha256(b"{}").hexdigest() in Path("envforge.lock").read_text()


@pytest.mark.parametrize("api_version", ["1.51", "1.53"])
def test_clean_finds_the_download_cache_in_both_forms_of_the_api(tmp_path, monkeypatch, api_version):
    description = 'cached mount /var/cache/envforge from exec sh with id "/envforge"'
    records = [{"ID": "a", "Size": 5, "Type": "exec.cachemount", "Description": description, "InUse": False}]

    def usage(query):
        if api_version == "1.51":
            return {"BuildCache": records}
        return {"BuildCacheUsage": {"Items": records} if query.get("verbose") else {}}

    with mock_engine(tmp_path, monkeypatch, api_version) as routes:
        routes["/system/df"] = usage
        assert connect().storage.download_caches() == [CacheMount("a", 5)]
        routes["/system/df"] = 500, {"message": "busy"}
        with pytest.raises(HostError, match="busy"):
            connect().storage.download_caches()


@pytest.mark.parametrize(("version", "serves"), [("28.5.2", False), ("29.2.0", True), ("", False)])
def test_nvidias_cdi_hook_alone_serves_only_a_new_engine(tmp_path, monkeypatch, version, serves):
    stub_docker(tmp_path, monkeypatch, f"version*) echo {version} ;;")
    write(tmp_path / "bin/nvidia-cdi-hook", "").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert has_container_toolkit() == serves
