"""The doctor on this machine. test_wrong_cudnn.py has it on broken environments."""

import socket
import sys
import time
from http.server import BaseHTTPRequestHandler

import pytest
from support import network
from support.checks import findings
from support.cli import docker, envforge, write
from support.gpus import T4_ON_AN_OLD_DRIVER, path_with_driver
from support.network import leaks
from support.packages import NOTHING_LISTENS

from envforge.build.base_image import find_base
from envforge.common.progress import SILENT
from envforge.engine.discovery import connect
from envforge.errors import HostError
from envforge.host.settings import Settings, load_settings
from envforge.lock.model import LockedBase
from envforge.spec.project import load_project

NEEDED_FILES = (
    *("debian/dists/bookworm/InRelease", "debian-security/dists/bookworm-security/InRelease"),
    *("conda-forge/noarch/repodata.json", "simple/pip/index.html", "cpu/torch/index.html"),
)


@pytest.fixture(autouse=True)
def no_index_of_a_framework(monkeypatch):
    monkeypatch.setenv("ENVFORGE_TORCH_INDEX", NOTHING_LISTENS)
    monkeypatch.setenv("ENVFORGE_PADDLE_INDEX", NOTHING_LISTENS)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Every source that a build needs, behind a password and a private CA."""
    certificate, bundle = network.private_ca(tmp_path / "ca", load_settings().ca_bundle)
    for file in NEEDED_FILES:
        write(tmp_path / "www" / file, "")
    with network.mirror(tmp_path / "www", certificate) as server:
        urls = dict.fromkeys(("APT_MIRROR", "CONDA_MIRROR", "TORCH_INDEX"), server.url)
        for key, value in {**urls, "PIP_INDEX": f"{server.url}/simple", "CA_BUNDLE": str(bundle)}.items():
            monkeypatch.setenv(f"ENVFORGE_{key}", value)
        yield server


@pytest.fixture
def doctor(cli, monkeypatch):
    def examine(**settings):
        for key, value in settings.items():
            monkeypatch.setenv(f"ENVFORGE_{key.upper()}", value)
        result = cli("doctor", "--json")
        assert leaks(result.out, result.err) == []
        return result.status, findings(result)

    return examine


def verdict(finding):
    return finding["status"], finding["detail"].partition("out of reach: ")[2].partition(" (")[0]


def test_a_ready_machine_passes():
    found = findings(envforge("doctor", "--json").ok())
    assert list(found) == [
        *("engine", "buildx", "compose", "disk", "driver", "container-toolkit"),
        *("registry", "apt", "apt:2", "conda", "pypi", "torch-index", "paddle-index"),
    ]
    assert {found[id]["status"] for id in ("engine", "buildx", "disk", "apt", "conda", "pypi")} == {"passed"}
    assert verdict(found["torch-index"]) == ("skipped", "no route")
    assert "`torch_index`" in found["torch-index"]["remedy"]


def test_with_no_engine_the_rest_is_still_examined(tmp_path):
    env = {"DOCKER_HOST": f"unix://{tmp_path}/none", "PATH": path_with_driver(tmp_path, T4_ON_AN_OLD_DRIVER)}
    result = envforge("doctor", "--json", env=env)
    assert (result.status, findings(result)["engine"]["status"]) == (3, "failed")
    assert findings(result)["driver"]["detail"].startswith(
        "470.82.01, which runs up to CUDA 11.x; 1 x Tesla T4"
    )


def test_an_environment_is_examined_with_no_engine(tmp_path):
    write(
        tmp_path / "paddle/__init__.py", "raise ImportError('libssl.so.1.1: cannot open shared object file')"
    )
    env = {"DOCKER_HOST": f"unix://{tmp_path}/none", "PYTHONPATH": str(tmp_path)}
    result = envforge("doctor", "--python", sys.executable, env=env)
    assert result.status == 1
    assert "paddle does not import: ImportError: libssl.so.1.1" in result.out
    assert "Upgrade to 2.5.2" in result.out


@pytest.mark.parametrize("python", ["/no/such/python", "/bin/true", "/tmp"])
def test_what_is_no_python_is_refused(python):
    result = envforge("doctor", "--python", python)
    result.fails(2, "Name the environment's python")


def test_sources_are_tried_with_their_password_the_private_ca_and_the_proxy(doctor, mirror):
    with network.proxy() as proxy:
        optional = {"index_team": f"{mirror.url}/simple", "git_mirrors": f"https://git.test/={mirror.url}"}
        status, found = doctor(https_proxy=proxy.url, pip_extra_indexes=f"{mirror.url}/more", **optional)
    tried = ("apt", "apt:2", "conda", "pypi", "pypi:2", "torch-index", "index:team", "git:https://git.test/")
    assert (status, {found[id]["status"] for id in tried}) == (0, {"passed"}), found
    assert proxy.served == [mirror.host] * len(tried)


def test_each_source_out_of_reach_has_its_own_reason_and_setting(doctor, mirror, tmp_path):
    other_certificate, _ = network.private_ca(tmp_path / "other-ca", load_settings().ca_bundle)
    with network.mirror(tmp_path, other_certificate) as stranger:
        status, found = doctor(
            apt_mirror=f"debian={NOTHING_LISTENS} debian-security={mirror.url}/elsewhere",
            conda_mirror=stranger.url,
            pip_index=mirror.url.replace("me:", "you:"),
            index_team=mirror.bare_url,
            git_mirrors=f"https://git.test/={NOTHING_LISTENS}",
        )
    expected = {
        "apt": ("failed", "no route", "`apt_mirror`"),
        "apt:2": ("failed", "wrong answer", "`apt_mirror`"),
        "conda": ("failed", "certificate", "`ca_bundle`"),
        "pypi": ("failed", "password", "`pip_index`"),
        "index:team": ("skipped", "password", "`indexes.team`"),
        "git:https://git.test/": ("skipped", "no route", "`git_mirrors`"),
    }
    assert status == 3
    for id, (state, reason, setting) in expected.items():
        assert verdict(found[id]) == (state, reason), found[id]
        assert setting in found[id]["remedy"]


def test_a_proxy_that_is_down_or_wants_a_password_is_named(doctor, mirror):
    with network.proxy() as proxy:
        for url, seen in [(proxy.url.replace("me:", "you:"), "407"), (NOTHING_LISTENS, "refused")]:
            _, found = doctor(https_proxy=url, http_proxy=url)
            assert verdict(found["pypi"]) == ("failed", "proxy")
            assert seen in found["pypi"]["detail"]
            assert verdict(found["paddle-index"]) == ("skipped", "proxy")


@pytest.mark.slow
def test_silent_sources_are_waited_for_together(doctor, mirror):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url, started = f"http://127.0.0.1:{silent.getsockname()[1]}", time.monotonic()
        status, found = doctor(**{f"index_{name}": url for name in "abcdef"})
    assert time.monotonic() - started < 20
    assert status == 0
    assert "no route (no answer in 5 s)" in found["index:f"]["detail"]


def test_a_mirror_on_the_loopback_is_out_of_reach_of_a_build_on_a_bridge(
    doctor, mirror, tmp_path, monkeypatch
):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")  # ours may have no bridge
    _, found = doctor(network="default")
    assert (verdict(found["pypi"]), found["apt"]["status"]) == (("failed", "loopback"), "failed")


class EmptyRegistry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.served.append(self.path)
        self.send_response(self.server.status or (200 if self.path == "/v2/" else 404))
        self.send_header("WWW-Authenticate", 'Basic realm="registry"')
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_the_registry_fails_only_a_machine_that_has_no_base(doctor, mirror):
    with network.running(EmptyRegistry, status=401) as registry:
        status, found = doctor(registry="default", registry_mirror=registry.host)
    assert (status, *verdict(found["registry"])) == (0, "skipped", "password"), found["registry"]
    assert "docker login" in found["registry"]["remedy"]
    status, found = doctor(stand_in="envforge/test-gone:1")
    assert (status, *verdict(found["registry"])) == (3, "failed", "no route"), found["registry"]


def test_the_base_is_sought_at_the_registry_mirror_and_used_under_that_name(workspace):
    project, locked = (
        load_project(write("envforge.yaml", "base: test-base:1")),
        LockedBase(image="test-base:1"),
    )
    with network.running(EmptyRegistry, status=None) as registry:
        settings = Settings(registry_mirror=registry.host)
        with pytest.raises(HostError, match="Check `registry_mirror`"):
            find_base(project, locked, connect(), settings, SILENT)
    assert "/v2/library/test-base/manifests/1" in registry.served
    name = f"{registry.host}/library/test-base:1"
    docker("tag", load_settings().stand_in, name)
    try:
        assert find_base(project, locked, connect(), settings, SILENT).reference == name
    finally:
        docker("rmi", name)
