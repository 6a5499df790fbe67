"""Reads one service from compose files, for an engine that has no compose.

The result has the long forms that `docker compose config` prints, with absolute paths and no variables.
"""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from dotenv import dotenv_values

from envforge.common.files import read_text, with_home
from envforge.errors import InputError
from envforge.formats.compose_file import Reset

_VARIABLE = re.compile(
    r"\$(?:\$|(?P<bare>[A-Za-z_]\w*)|\{(?P<name>\w+)(?:(?P<rule>:?[-+?])(?P<word>[^}]*))?\})"
)
_PORT = re.compile(r"(?:(?:(?P<host_ip>[\d.]+):)?(?P<published>\d*):)?(?P<target>\d+)(?:/(?P<protocol>\w+))?")
_REPLACED = ("command", "entrypoint")


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_constructor("!reset", lambda loader, node: Reset())


def read_service(files: Sequence[Path], name: str, project: str, directory: Path) -> dict[str, Any]:
    variables = {**dotenv_values(directory / ".env"), **os.environ}
    content: dict[str, Any] = {}
    for file in files:
        layer = _interpolated(yaml.load(read_text(file), _Loader), variables)
        if name in layer["services"]:
            layer["services"][name] = _in_long_form(layer["services"][name])
        content = _merged(content, layer)
    service: dict[str, Any] = content["services"][name]

    volumes = {volume["target"]: volume for volume in service.get("volumes", ())}  # the last one wins
    service["volumes"] = list(volumes.values())
    for volume in volumes.values():
        if volume["type"] == "bind":
            volume["source"] = _absolute(volume["source"], directory)
        elif source := volume.get("source"):
            volume["source"] = (content["volumes"].get(source) or {}).get("name", f"{project}_{source}")
    for secret in service.get("secrets", ()):
        if secret["source"] not in content.get("secrets", ()):
            raise InputError(f"the secret `{secret['source']}` is not defined")
        secret["file"] = _absolute(content["secrets"][secret["source"]]["file"], directory)
    environment: dict[str, str | None] = {}
    for env_file in service.pop("env_file", ()):
        path = Path(_absolute(env_file["path"], directory))
        if not path.is_file() and env_file.get("required", True):
            raise InputError(f"the env_file {path} does not exist")
        environment |= dotenv_values(path, interpolate=False)
    for key, value in service.get("environment", {}).items():
        environment[key] = variables.get(key) if value is None else value
    service["environment"] = environment
    return service


def _absolute(path: str, directory: Path) -> str:
    return os.path.normpath(directory / with_home(path))


def _interpolated(value: Any, variables: Mapping[str, str | None]) -> Any:
    if isinstance(value, dict):
        return {key: _interpolated(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_interpolated(item, variables) for item in value]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: _expansion(match, variables), value)
    return value


def _expansion(match: re.Match[str], variables: Mapping[str, str | None]) -> str:
    name, rule = match["bare"] or match["name"], match["rule"] or ""
    if not name:
        return "$"
    value = variables.get(name)
    is_set = bool(value) if rule.startswith(":") else value is not None
    if rule.endswith("+"):
        return match["word"] if is_set else ""
    if rule.endswith("-") and not is_set:
        return match["word"]
    if rule.endswith("?") and not is_set:
        raise InputError(f"the variable {name} has no value: {match['word']}")
    return value or ""


def _merged(base: dict[str, Any], override: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in override.items():
        earlier = result.get(key)
        if isinstance(value, Reset):
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = _merged(earlier if isinstance(earlier, dict) else {}, value)
        elif isinstance(earlier, list) and isinstance(value, list) and key not in _REPLACED:
            result[key] = earlier + [item for item in value if item not in earlier]
        else:
            result[key] = value
    return result


def _in_long_form(service: dict[str, Any]) -> dict[str, Any]:
    result = dict(service)
    for key, convert in _LONG_FORMS.items():
        if key in service and not isinstance(service[key], Reset):
            try:
                result[key] = convert(service[key])
            except (AttributeError, LookupError, TypeError, ValueError):
                raise InputError(f"envforge cannot read this form of `{key}`") from None
    return result


def _as_mapping(value: Any) -> dict[str, str | None]:
    if isinstance(value, dict):
        return {key: None if item is None else _as_text(item) for key, item in value.items()}
    parts = (item.partition("=") for item in _as_list(value))
    return {key: text if sign else None for key, sign, text in parts}


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _each(convert: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    return lambda value: [convert(item) for item in _as_list(value)]


def _words(command: Any) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else list(map(_as_text, command))


def _volume(volume: Any) -> dict[str, Any]:
    if isinstance(volume, dict):
        return {**volume, "type": volume["type"], "target": volume["target"]}
    if ":" not in volume:
        return {"type": "volume", "target": volume}
    source, target, *options = volume.split(":")
    kind = "bind" if source.startswith((".", "/", "~")) else "volume"
    return {
        "type": kind,
        "source": source,
        "target": target,
        "read_only": "ro" in ",".join(options).split(","),
    }


def _port(port: Any) -> dict[str, Any]:
    if isinstance(port, dict):
        return {**port, "target": port["target"]}
    match = _PORT.fullmatch(str(port))
    if not match:
        raise ValueError(port)
    return {key: value for key, value in match.groupdict().items() if value}


def _secret(secret: Any) -> dict[str, Any]:
    named = secret if isinstance(secret, dict) else {"source": secret}
    return {
        "source": named["source"],
        "target": str(Path("/run/secrets", named.get("target") or named["source"])),
    }


def _hosts(hosts: Any) -> list[str]:
    return (
        [f"{name}={address}" for name, address in hosts.items()] if isinstance(hosts, dict) else list(hosts)
    )


def _deploy(deploy: Any) -> dict[str, Any]:
    """Only the devices that a service reserves."""
    devices = deploy["resources"]["reservations"]["devices"]
    if deploy != {"resources": {"reservations": {"devices": devices}}}:
        raise ValueError(deploy)
    devices = [{**device, "count": -1} if device.get("count") == "all" else device for device in devices]
    return {"resources": {"reservations": {"devices": devices}}}


_LONG_FORMS: dict[str, Callable[[Any], Any]] = {
    "command": _words,
    "deploy": _deploy,
    "dns": _as_list,
    "entrypoint": _words,
    "env_file": _each(
        lambda entry: {**entry, "path": entry["path"]} if isinstance(entry, dict) else {"path": entry}
    ),
    "environment": _as_mapping,
    "extra_hosts": _hosts,
    "group_add": _each(str),
    "labels": _as_mapping,
    "ports": _each(_port),
    "secrets": _each(_secret),
    "sysctls": _as_mapping,
    "tmpfs": _as_list,
    "user": str,
    "volumes": _each(_volume),
}
