"""What the machine's own pip, conda, git and proxy settings say: the defaults for ours."""

import configparser
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml

from envforge.common.files import with_home

_SYSTEM_CA_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def client_defaults() -> dict[str, Any]:
    """Keyed like the config file; what the clients do not say is None."""
    pip, conda = _pip_options(), _conda_options()
    bundles = [
        *(os.environ.get(name) for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")),
        pip.get("cert"),
        conda.get("ssl_verify"),
        *_SYSTEM_CA_BUNDLES,
    ]
    links = [link for link in pip.get("find-links", "").split() if not _is_remote(link)]
    folders = [unquote(urlsplit(link).path) if link.startswith("file:") else link for link in links]
    return {
        "ca_bundle": next((path for path in bundles if path and with_home(path).is_file()), None),
        "http_proxy": _variable("http_proxy") or pip.get("proxy"),
        "https_proxy": _variable("https_proxy") or pip.get("proxy"),
        "no_proxy": _variable("no_proxy"),
        # A build cannot see this machine's files, so an index on disk is of no use to it.
        "pip_index": next(filter(_is_remote, pip.get("index-url", "").split()), None),
        "pip_extra_indexes": list(filter(_is_remote, pip.get("extra-index-url", "").split())),
        "pip_trusted_hosts": pip.get("trusted-host", "").split(),
        "wheel_folders": [folder for folder in folders if with_home(folder).is_dir()],
        "conda_mirror": next(filter(_is_remote, [conda.get("channel_alias", "")]), None),
    }


def git_variable_settings() -> list[tuple[str, str]]:
    """The keys and values that the user gives git through GIT_CONFIG_COUNT."""
    count = os.environ.get("GIT_CONFIG_COUNT", "").strip()
    return [
        (os.environ.get(f"GIT_CONFIG_KEY_{number}", ""), os.environ.get(f"GIT_CONFIG_VALUE_{number}", ""))
        for number in range(int(count) if count.isdecimal() else 0)
    ]


def _is_remote(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _variable(name: str) -> str | None:
    return os.environ.get(name) or os.environ.get(name.upper()) or None


def client_files() -> list[Path]:
    return [*_pip_files(), *_conda_files()]


def _pip_files() -> list[Path]:
    """In pip's own order, where later wins."""
    named = os.environ.get("PIP_CONFIG_FILE")
    files = [
        *(
            Path(folder, "pip/pip.conf")
            for folder in os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")
        ),
        Path("/etc/pip.conf"),
        with_home("~/.pip/pip.conf"),
        Path(os.environ.get("XDG_CONFIG_HOME") or with_home("~/.config"), "pip/pip.conf"),
        with_home("~/Library/Application Support/pip/pip.conf"),
        Path(sys.prefix, "pip.conf"),
    ]
    if named:
        files.append(Path(named))
    return [] if named == os.devnull else files


def _pip_options() -> dict[str, str]:
    options: dict[str, str] = {}
    for file in _pip_files():
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read(file, encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError):
            continue  # pip cannot use it either
        for section in filter(parser.has_section, ("global", "install")):
            options |= {key.replace("_", "-"): value for key, value in parser.items(section)}
    return options | {
        name[4:].lower().replace("_", "-"): value
        for name, value in os.environ.items()
        if name.startswith("PIP_") and value
    }


def _conda_files() -> list[Path]:
    names = ("/etc/conda/.condarc", "~/.config/conda/.condarc", "~/.condarc", os.environ.get("CONDARC"))
    return [with_home(name) for name in names if name]


def _conda_options() -> dict[str, str]:
    options: dict[str, str] = {}
    for file in _conda_files():
        try:
            content = yaml.safe_load(file.read_bytes())
        except (OSError, yaml.YAMLError):
            continue
        if not isinstance(content, dict):
            continue
        options |= {key: value for key, value in content.items() if isinstance(value, str)}
        # The form that the large public mirrors tell their users to write.
        custom = content.get("custom_channels")
        if isinstance(custom, dict) and "conda-forge" in custom:
            options["channel_alias"] = str(custom["conda-forge"])
    if alias := os.environ.get("CONDA_CHANNEL_ALIAS"):
        options["channel_alias"] = alias
    return options
