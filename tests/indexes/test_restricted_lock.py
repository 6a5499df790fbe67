"""Locking through mirrors with a password and a private CA, and through a proxy with a password."""

from pathlib import Path

import pytest
from pypi_simple import PYPI_SIMPLE_ENDPOINT
from support import network
from support.cli import execute, snapshot, write
from support.network import PASSWORD, leaks
from support.packages import locked, publish

from envforge.host.network import network_settings
from envforge.host.settings import load_settings

SPEC = "packages: {pip: [envforge-test-private, 'envforge-test-tool @ git+https://git.test/tool']}"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    settings = load_settings()
    certificate, bundle = network.private_ca(tmp_path / "ca", settings.ca_bundle)
    upstreams = {"simple": settings.pip_index or PYPI_SIMPLE_ENDPOINT.rstrip("/")}
    publish(tmp_path / "www", "envforge-test-private", "1.0", path="simple")
    with network.mirror(tmp_path / "www", certificate, upstreams) as server:
        server.commit = network.git_package(tmp_path / "www/git/tool", "envforge-test-tool")
        monkeypatch.setenv("ENVFORGE_CA_BUNDLE", str(bundle))
        monkeypatch.setenv("ENVFORGE_PIP_INDEX", f"{server.url}/simple")
        monkeypatch.setenv("ENVFORGE_GIT_MIRRORS", f"https://git.test/={server.url}/git")
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
        yield server


def test_the_lock_names_no_mirror_and_no_password(lock, mirror, workspace, monkeypatch):
    with network.proxy() as proxy:
        monkeypatch.setenv("ENVFORGE_HTTPS_PROXY", proxy.url)
        result = lock(SPEC).ok()
    assert mirror.host in proxy.served
    assert locked("pip")["envforge-test-private"]["version"] == "1.0"
    assert locked("pip")["envforge-test-tool"]["url"] == f"git+https://git.test/tool@{mirror.commit}"
    assert "127.0.0.1" not in Path("envforge.lock").read_text()
    assert leaks(result.out, result.err, *map(bytes.decode, snapshot(workspace).values())) == []


def test_a_refused_password_is_not_shown(lock, mirror, monkeypatch):
    monkeypatch.setenv("ENVFORGE_PIP_INDEX", mirror.url.replace("me:", "you:") + "/simple")
    result = lock("packages: {pip: [envforge-test-private]}")
    result.fails(3, "401")
    assert leaks(result.out, result.err) == []


def test_a_git_mirror_that_refuses_is_a_fault_of_the_machine(lock, mirror, monkeypatch):
    monkeypatch.setenv("ENVFORGE_GIT_MIRRORS", f"https://git.test/={mirror.url.replace('me:', 'you:')}/git")
    result = lock(SPEC)
    result.fails(3, "`git_mirrors`")
    assert leaks(result.err) == []


def test_git_keeps_the_users_own_variables_and_takes_a_password_from_netrc(mirror, monkeypatch, tmp_path):
    quoted = PASSWORD.replace("\\", "\\\\")
    monkeypatch.setenv(
        "NETRC", str(write(tmp_path / "netrc", f'machine 127.0.0.1 login me password "{quoted}"'))
    )
    monkeypatch.setenv("ENVFORGE_GIT_MIRRORS", f"https://git.test/={mirror.bare_url}/git")
    for name, value in {"COUNT": "1", "KEY_0": "user.name", "VALUE_0": "Mine"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    with network_settings(load_settings()):
        assert execute("git", "config", "user.name").out == "Mine\n"
        assert mirror.commit in execute("git", "ls-remote", "https://git.test/tool").ok().out
    assert "Mine" not in load_settings().client_variables("/in/a/container").values()
