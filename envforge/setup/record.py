"""What `setup` added to the machine, so that `--remove` takes away that and nothing else."""

import json

from envforge.common.files import write_text
from envforge.engine.docker.location import OWN_ENGINE_HOME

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
