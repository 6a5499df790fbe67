import os

import pytest
from support.cli import write

from envforge.errors import InputError
from envforge.host.settings import config_path, load_settings, setup_settings_path
from envforge.report.tables import machine_settings
from envforge.setup import system


@pytest.fixture(autouse=True)
def bare_host(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("PIP_", "CONDA", "GIT_CONFIG", "NETRC")) or name.upper().endswith(
            ("_PROXY", "_INDEX")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


def test_defaults_come_from_the_hosts_own_clients(monkeypatch, tmp_path):
    bundle, wheels = write(tmp_path / "ca.pem", ""), write(tmp_path / "wheels/a.whl", "").parent
    monkeypatch.setenv(
        "PIP_CONFIG_FILE", str(write(tmp_path / "pip.conf", "[global]\nindex-url = https://a.test/simple"))
    )
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.test:3128")
    write(tmp_path / ".condarc", "custom_channels: {conda-forge: 'https://b.test/cloud'}")
    settings = load_settings()
    assert (settings.pip_index, settings.conda_mirror) == ("https://a.test/simple", "https://b.test/cloud")
    assert (settings.ca_bundle, settings.wheel_folders) == (bundle, (wheels,))
    assert settings.https_proxy == "http://proxy.test:3128"


def test_each_source_overrules_the_one_before(monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://pip.test")
    assert load_settings().pip_index == "https://pip.test"
    write(setup_settings_path(), "pip_index: https://setup.test")
    assert load_settings().pip_index == "https://setup.test"
    write(config_path(), "version: 1\npip_index: https://config.test")
    assert load_settings().pip_index == "https://config.test"
    monkeypatch.setenv("ENVFORGE_PIP_INDEX", "https://variable.test")
    assert load_settings().pip_index == "https://variable.test"
    monkeypatch.setenv("ENVFORGE_PIP_INDEX", "")
    assert load_settings().pip_index is None


def test_a_proxy_on_the_loopback_needs_the_hosts_network_and_its_password_stays_hidden(monkeypatch):
    monkeypatch.setenv("https_proxy", "me:hunter2@127.0.0.1:7890")
    assert load_settings().network == "host"
    assert str(list(machine_settings(load_settings()))[-1]) == "  https_proxy: http://***@127.0.0.1:7890"
    monkeypatch.setenv("ENVFORGE_NETWORK", "default")
    assert load_settings().network == "default"


def test_a_fault_in_the_config_is_placed():
    write(config_path(), "network: host\nstandin: a")
    with pytest.raises(
        InputError, match=r"config.yaml:2:1: unknown key `standin`\n  Did you mean `stand_in`"
    ):
        load_settings()


def test_setup_starts_no_engine_in_place_of_one_that_the_user_named(cli):
    result = cli("setup", "--yes")
    assert (result.status, "unset DOCKER_HOST" in result.err) == (3, True)


def test_on_another_system_setup_says_what_to_install(cli, monkeypatch):
    monkeypatch.delenv("DOCKER_HOST")
    monkeypatch.setattr(system, "release", lambda: {"ID": "fedora"})
    result = cli("setup", "--yes")
    assert (result.status, "Install and start Docker Engine 23 or newer" in result.err) == (3, True)
