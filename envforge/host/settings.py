"""Machine settings: ENVFORGE_* variables, over the config file, over `setup`'s, over the clients' own."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from envforge.common.files import with_home
from envforge.common.secrets import keep_secret
from envforge.engine.discovery import EngineChoice
from envforge.engine.docker.location import OWN_ENGINE_SETTINGS, OWN_ENGINE_SOCKET, uses_own_engine
from envforge.errors import InputError, Place
from envforge.formats.validation import Invalid, Section, require_format_version, validate
from envforge.formats.yaml_tree import Node, read_yaml
from envforge.host.addresses import AptMirror, GitMirrors, NamedIndexes, Proxy, Registry, Url, names_loopback
from envforge.host.client_config import client_defaults, client_files, git_variable_settings
from envforge.host.credentials import secrets_in
from envforge.host.folders import config_path as config_path
from envforge.host.folders import config_paths
from envforge.spec.values import ImageName, Line, Many

FORMAT_VERSION = 1
NETWORK_REMEDY = "Check the network, or set `{}`, `https_proxy` or `ca_bundle` in your config."
_INDEX_PREFIX = "ENVFORGE_INDEX_"
_LIST_SEPARATORS = {"wheel_folders": os.pathsep, "pip_extra_indexes": None, "pip_trusted_hosts": None}
_MAPPINGS = ("apt_mirror", "git_mirrors")


def _existing(path: Path) -> Path:
    if not with_home(path).exists():
        raise Invalid(f"{path} does not exist", "Correct the path, or remove the setting.")
    return with_home(path).resolve()


ExistingPath = Annotated[Path, AfterValidator(_existing)]


class Settings(Section):
    version: int = FORMAT_VERSION
    engine: EngineChoice = "auto"
    stand_in: ImageName | None = None
    registry: Literal["default", "none"] = "default"
    registry_mirror: Registry | None = None
    network: Literal["default", "host"] = "default"
    ca_bundle: ExistingPath | None = None
    http_proxy: Proxy | None = None
    https_proxy: Proxy | None = None
    no_proxy: Line | None = None
    pip_index: Url | None = None
    pip_extra_indexes: Many[Url] = ()
    pip_trusted_hosts: Many[Line] = ()
    torch_index: Url | None = None
    paddle_index: Url | None = None
    indexes: NamedIndexes = {}
    """For the spec's named indexes: a mirror, or the same URL with a password."""
    wheel_folders: Many[ExistingPath] = ()
    conda_mirror: Url | None = None
    apt_mirror: AptMirror = {}
    git_mirrors: GitMirrors = {}

    @property
    def urls(self) -> list[str]:
        """Every setting that may hold credentials."""
        proxies = (self.http_proxy, self.https_proxy)
        indexes = (self.pip_index, *self.pip_extra_indexes, self.torch_index, self.paddle_index)
        mapped = (*self.indexes.values(), *self.apt_mirror.values(), *self.git_mirrors.values())
        return list(filter(None, (*proxies, *indexes, self.conda_mirror, *mapped)))

    def client_variables(self, ca_bundle: str | None = None) -> dict[str, str]:
        """These settings as pip, uv, conda, git and apt read them.

        They are for this machine; or, given the path that the `ca_bundle` has there, for a container.
        """
        bundle = self.ca_bundle and (ca_bundle or str(self.ca_bundle))
        groups = {
            "SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT": bundle,
            "http_proxy HTTP_PROXY": self.http_proxy,
            "https_proxy HTTPS_PROXY": self.https_proxy,
            "no_proxy NO_PROXY": self.no_proxy,
            "PIP_INDEX_URL UV_DEFAULT_INDEX": self.pip_index,
            "PIP_EXTRA_INDEX_URL UV_INDEX": " ".join(self.pip_extra_indexes),
            # pip's rule. By its own, uv would stop at the first index that has the name.
            "UV_INDEX_STRATEGY": "unsafe-best-match" if self.pip_extra_indexes else None,
            "PIP_TRUSTED_HOST UV_INSECURE_HOST": " ".join(self.pip_trusted_hosts),
            "CONDA_CHANNEL_ALIAS": self.conda_mirror,
            "ENVFORGE_TORCH_INDEX": self.torch_index,
            "ENVFORGE_PADDLE_INDEX": self.paddle_index,
            **{index_variable(name): url for name, url in self.indexes.items()},
            "ENVFORGE_APT_MIRROR": " ".join(f"{name}={url}" for name, url in self.apt_mirror.items()),
        }
        variables = {name: value for names, value in groups.items() if value for name in names.split()}
        return variables | self._git_variables(git_variable_settings() if ca_bundle is None else [])

    def _git_variables(self, users_own: list[tuple[str, str]]) -> dict[str, str]:
        if not self.git_mirrors:
            return {}
        ours = [(f"url.{url}.insteadOf", prefix) for prefix, url in self.git_mirrors.items()]
        # uv would ask GitHub's API before it runs git, whatever the mirror.
        variables = {"UV_NO_GITHUB_FAST_PATH": "1", "GIT_CONFIG_COUNT": str(len(users_own) + len(ours))}
        for number, (key, value) in enumerate(users_own + ours):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return variables


def setting_variable(key: str) -> str:
    return f"ENVFORGE_{key.upper()}"


def index_variable(name: str) -> str:
    return _INDEX_PREFIX + name.upper().replace("-", "_")


def setup_settings_path() -> Path:
    """Where `setup` records a stand-in for an engine that is not its own; it never edits the config."""
    return config_path().with_name("setup.yaml")


def load_settings() -> Settings:
    """From here on, `redacted` knows their passwords."""
    try:
        settings = _read_settings()
    except InputError as error:
        # A value that a message quotes may be cut short, where `redacted` would not know it.
        cause = re.sub(r"://[^`\s]*", "://...", error.cause)
        raise InputError(cause, *error.advice, place=error.place) from None
    keep_secret(secret for url in settings.urls for secret in secrets_in(url))
    # On Docker's own network, the loopback address would be the container's.
    is_chosen = "network" in settings.model_fields_set
    if sys.platform == "linux" and not is_chosen and any(map(names_loopback, settings.urls)):
        settings = settings.model_copy(update={"network": "host"})
        settings.model_fields_set.discard("network")  # so that it can be told from the user's own choice
    return settings


def settings_files() -> list[Path]:
    """Every file that the settings may come from."""
    return [OWN_ENGINE_SETTINGS, setup_settings_path(), *config_paths(), *client_files()]


def _read_settings() -> Settings:
    entries = {key: _node(value, "the host's own settings") for key, value in client_defaults().items()}
    key_places: dict[str, Place] = {}
    files = [setup_settings_path(), *config_paths()]
    if uses_own_engine() and os.access(OWN_ENGINE_SOCKET, os.W_OK):  # or the user's engine is Podman
        files.insert(0, OWN_ENGINE_SETTINGS)
    for path in filter(os.path.exists, files):
        tree = read_yaml(path)
        require_format_version(tree, "config", FORMAT_VERSION)
        if not isinstance(tree.value, dict | None):
            return validate(Settings, tree)
        entries |= tree.value or {}
        key_places |= tree.key_places
    for key in Settings.model_fields.keys() - {"version", "indexes"}:
        variable = setting_variable(key)
        if (text := os.environ.get(variable)) is not None:
            entries[key] = _node(_parsed(key, text) if text else None, f"${variable}")
    entries["indexes"] = _with_index_variables(entries.get("indexes", _node(None, "the config")))
    return validate(Settings, Node(entries, Place(str(config_path())), key_places))


def _parsed(key: str, text: str) -> str | list[str] | dict[str, str]:
    if key in _LIST_SEPARATORS:
        return text.split(_LIST_SEPARATORS[key])
    pairs = [word.partition("=") for word in text.split()]
    if key in _MAPPINGS and all(url.startswith("http") for _, _, url in pairs):
        return {name: url for name, _, url in pairs}
    return text


def _with_index_variables(indexes: Node) -> Node:
    named = {
        variable.removeprefix(_INDEX_PREFIX).lower().replace("_", "-"): _node(url, f"${variable}")
        for variable, url in os.environ.items()
        if variable.startswith(_INDEX_PREFIX) and url
    }
    if not isinstance(indexes.value, dict | None):
        return indexes
    places = {name: node.place for name, node in named.items()}
    return Node({**(indexes.value or {}), **named}, indexes.place, {**indexes.key_places, **places})


def _node(value: str | list[str] | dict[str, str] | None, origin: str) -> Node:
    if isinstance(value, dict):
        return Node({key: _node(item, origin) for key, item in value.items()}, Place(origin))
    items = [_node(item, origin) for item in value] if isinstance(value, list) else value
    return Node(items, Place(origin))
