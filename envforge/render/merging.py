"""Merging the user's own settings into ours."""

from typing import Any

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
