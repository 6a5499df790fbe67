"""What `setup` added to the machine, so that `--remove` takes away that and nothing else."""

import json
from pathlib import Path

from envforge.common.files import write_text
from envforge.host.settings import FORMAT_VERSION, OWN_ENGINE_HOME

_RECORD = OWN_ENGINE_HOME / "installed.json"


def recorded(kind: str) -> list[str]:
    """`kind` is `packages` (apt's) or `files`."""
    return list(_read().get(kind, []))


def record(kind: str, *items: str) -> None:
    content = {**_read(), "version": 1, kind: sorted({*recorded(kind), *items})}
    write_text(_RECORD, json.dumps(content, indent=2) + "\n")


def _read() -> dict[str, list[str]]:
    try:
        return dict(json.loads(_RECORD.read_bytes()))
    except (OSError, ValueError):
        return {}


def settings_text(settings: dict[str, str]) -> str:
    lines = [f"{key}: {value}\n" for key, value in {"version": FORMAT_VERSION, **settings}.items()]
    return "".join(["# Written by `envforge setup`. Your own config file overrules it.\n", *lines])


def holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()
