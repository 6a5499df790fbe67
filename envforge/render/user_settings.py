"""Merges the spec's `container.compose` and `devcontainer` settings into the rendered ones."""

import posixpath
from typing import Any

from envforge.spec.project import Project

# Each of these is one command, so the user's replaces ours.
_NOT_JOINED = ("command", "entrypoint")


def merged(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge and lists join; otherwise theirs wins, and null removes."""
    result = dict(ours)
    for key, value in theirs.items():
        own = result.get(key)
        if value is None and key in ours:
            del result[key]
        elif isinstance(own, dict) and isinstance(value, dict):
            result[key] = merged(own, value)
        elif isinstance(own, list) and value is not None and key not in _NOT_JOINED:
            result[key] = own + [item for item in _as_list(value) if item not in own]
        else:
            result[key] = value
    return result


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, dict):  # compose's other way to write `environment`
        return [name if text is None else f"{name}={_as_text(text)}" for name, text in value.items()]
    return value if isinstance(value, list) else [value]


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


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
