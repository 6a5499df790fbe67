import base64
import json
import os
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.cli import write
from support.network import LOGIN, WORDS, leaks

from envforge.common import secrets
from envforge.common.secrets import redacted
from envforge.errors import InputError
from envforge.host.settings import Settings, config_path, load_settings, setup_settings_path
from envforge.lock.base_image import mirrored, replacement_for
from envforge.lock.model import LockedBase
from envforge.plan.compat_data import toolchain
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
    monkeypatch.setattr(secrets, "_secrets", {})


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
    result.fails(3, "unset DOCKER_HOST")


def test_on_another_system_setup_says_what_to_install(cli, monkeypatch):
    monkeypatch.delenv("DOCKER_HOST")
    monkeypatch.setattr(system, "release", lambda: {"ID": "fedora"})
    result = cli("setup", "--yes")
    result.fails(3, "Install and start Docker Engine 23 or newer")


@pytest.mark.parametrize(
    ("written", "used"),
    [
        ("https://me:p@ss w'rd@a.test/simple/", "https://me:p%40ss%20w%27rd@a.test/simple"),
        ("https://me:p%40ss@a.test:8443/x", "https://me:p%40ss@a.test:8443/x"),
        ("https://me:pa/s#s?@a.test/x", "https://me:pa%2Fs%23s%3F@a.test/x"),
        ("https://me@corp.test:密@a.test", "https://me%40corp.test:%E5%AF%86@a.test"),
        ("https://token@a.test/x", "https://token@a.test/x"),
        ("https://a.test:8443/feed@Local/simple", "https://a.test:8443/feed@Local/simple"),
        ("https://me:pw@a.test/feed@Local", "https://me:pw@a.test/feed@Local"),
        ("http://[::1]:8080/a@b", "http://[::1]:8080/a@b"),
    ],
)
def test_a_login_is_encoded_so_that_every_client_reads_the_same(monkeypatch, written, used):
    monkeypatch.setenv("ENVFORGE_PIP_INDEX", written)
    assert load_settings().pip_index == used


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1, max_size=12))
@settings(max_examples=25)
@example("%41\\")
def test_a_known_password_is_hidden_however_a_tool_spells_it(tail):
    password = f"{WORDS[0]}{tail}{WORDS[1]}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENVFORGE_CONDA_MIRROR", f"https://me:{quote(password, safe='')}@a.test")
        load_settings()
    header = base64.b64encode(f"me:{password}".encode()).decode()
    for shown in (password, quote(password), quote_plus(password), json.dumps(password)[1:-1], header):
        assert redacted(f"said {shown} twice: {shown}") == "said *** twice: ***"


def test_a_text_that_nearly_matches_a_long_password_is_left_at_once(monkeypatch):
    monkeypatch.setenv("ENVFORGE_PIP_INDEX", f"https://me:{'a1' * 100}@a.test")
    load_settings()
    assert redacted("a1" * 99) == "a1" * 99


def test_a_token_is_hidden_but_a_users_name_and_a_short_password_are_left_in_other_words(monkeypatch):
    monkeypatch.setenv("ENVFORGE_PIP_INDEX", "https://builder:pip@a.test")
    monkeypatch.setenv("ENVFORGE_TORCH_INDEX", "https://tok-1a2b3c@a.test")
    monkeypatch.setenv("ENVFORGE_CONDA_MIRROR", "https://a.test/t/an-4d5e6f7a")
    load_settings()
    assert redacted("builder ran pip with tok-1a2b3c, an-4d5e6f7a") == "builder ran pip with ***, ***"


def test_netrc_gives_a_login_only_to_a_source_on_its_own_host(tmp_path):
    write(tmp_path / ".netrc", "machine a.test login me password p@ss\ndefault login all password other\n")
    indexes = "indexes: {a: 'https://A.test:8443', b: 'https://b.test', c: 'https://you:own@a.test'}"
    write(config_path(), f"{indexes}\nhttps_proxy: a.test")
    assert load_settings().urls == [
        *("http://a.test", "https://me:p%40ss@A.test:8443"),
        *("https://b.test", "https://you:own@a.test"),
    ]
    write(tmp_path / ".netrc", b"\xff broken")
    assert load_settings().indexes["a"] == "https://A.test:8443"


def test_mappings_come_from_the_config_or_a_variable_and_are_shown_without_passwords(monkeypatch):
    write(
        config_path(),
        f"apt_mirror: https://{LOGIN}@a.test/debian/\ngit_mirrors:\n  'git@b.test:': https://c.test",
    )
    assert load_settings().apt_mirror["debian-security"] == f"https://{LOGIN}@a.test/debian-security"
    assert load_settings().git_mirrors == {"git@b.test:": "https://c.test/"}
    shown = "\n".join(map(str, machine_settings(load_settings())))
    assert "ubuntu=https://***@a.test/ubuntu" in shown
    assert leaks(shown) == []
    monkeypatch.setenv(
        "ENVFORGE_APT_MIRROR", "debian=http://127.0.0.1:1/a debian-security=https://d.test/b=c"
    )
    assert load_settings().apt_mirror == {
        "debian": "http://127.0.0.1:1/a",
        "debian-security": "https://d.test/b=c",
    }
    assert load_settings().network == "host"


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("git_mirrors: URL", "1:14: this must be a mapping"),
        ("indexes: URL", "1:10: this must be a mapping"),
        ("apt_mirror: [URL]", "1:13: this must be a mapping"),
        ("apt_mirror: {debain: URL}", "Did you mean `debian`?"),
        ("git_mirrors: {'a b': URL}", "not the start of a git URL"),
        ("git_mirrors: {a: ssh://b.test}", "Start the URL with https://"),
        ("registry_mirror: URL", "run `docker login`"),
        ("registry_mirror: mirror", "this is not a registry"),
        ("stand_in: URL", "is not an image name"),
        ("URL", "1:1: this must be a mapping"),
        ("pip_index:URL", "1:1: this must be a mapping"),
    ],
)
def test_a_wrong_setting_is_refused_without_its_password(config, said):
    write(config_path(), config.replace("URL", f"https://you:{WORDS[0]}{'-and-more' * 6}@a.test"))
    with pytest.raises(InputError) as raised:
        load_settings()
    assert said in str(raised.value), raised.value
    assert leaks(str(raised.value)) == [], raised.value


@pytest.mark.parametrize(
    ("image", "asked"),
    [
        ("debian:12-slim", "m.test/hub/library/debian:12-slim"),
        ("docker.io/debian@sha256:1", "m.test/hub/library/debian@sha256:1"),
        ("nvidia/cuda:12.4.1-devel", "m.test/hub/nvidia/cuda:12.4.1-devel"),
        ("other.test/team/base:1", "other.test/team/base:1"),
        ("localhost/base", "localhost/base"),
        ("registry:5000/base", "registry:5000/base"),
    ],
)
def test_the_registry_mirror_stands_for_docker_hub_alone(image, asked):
    assert mirrored(image, Settings(registry_mirror="https://m.test/hub/")) == asked


def test_a_stand_in_comes_before_the_registry_mirror():
    base, mirror = LockedBase(image=toolchain().default_base), {"registry_mirror": "m.test"}
    assert replacement_for(base, Settings()) is None
    assert replacement_for(base, Settings(**mirror)) == f"m.test/library/{base.image}"
    assert replacement_for(base, Settings(**mirror, stand_in="mine:1")) == "mine:1"
