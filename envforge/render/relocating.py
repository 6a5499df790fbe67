"""A relative path in `container.compose` or `devcontainer` is from .devcontainer/, in a variant too."""

import posixpath
from typing import Any

from envforge.spec.project import Project


def service_for(project: Project, service: dict[str, Any]) -> dict[str, Any]:
    if not project.variant:
        return service
    movers = {"env_file": _file, "label_file": _file, "volumes": _volume}
    return service | {key: _each(service[key], move) for key, move in movers.items() if service.get(key)}


def devcontainer_for(project: Project, settings: dict[str, Any]) -> dict[str, Any]:
    if not project.variant:
        return settings
    moved = dict(settings)
    if isinstance(features := settings.get("features"), dict):
        moved["features"] = {
            _up(name) if name.startswith(".") else name: one for name, one in features.items()
        }
    if files := settings.get("dockerComposeFile"):
        moved["dockerComposeFile"] = _each(files, _file)
    return moved


def _each(value: Any, move: Any) -> Any:
    return list(map(move, value)) if isinstance(value, list) else move(value)


def _up(path: Any) -> Any:
    is_relative = isinstance(path, str) and not path.startswith(("/", "~", "$"))
    return posixpath.join("..", path.removeprefix("./")) if is_relative else path


def _file(entry: Any) -> Any:
    return entry | {"path": _up(entry["path"])} if isinstance(entry, dict) and "path" in entry else _up(entry)


def _volume(entry: Any) -> Any:
    if isinstance(entry, dict) and entry.get("type") == "bind" and "source" in entry:
        return entry | {"source": _up(entry["source"])}
    return _up(entry) if isinstance(entry, str) and entry.startswith(".") else entry
