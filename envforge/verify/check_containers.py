"""How a check's container is named and labelled, so that one left by a killed envforge can be found."""

import socket
import uuid
from pathlib import Path

from envforge.engine.base import Engine

CHECK_LABEL = "dev.envforge.check"
"""The workspace that it is for."""
_HOST_LABEL = "dev.envforge.host"
_PREFIX = "envforge-check-"


def new_name() -> str:
    return _PREFIX + uuid.uuid4().hex[:12]


def check_labels(workspace: Path) -> dict[str, str]:
    return {CHECK_LABEL: str(workspace), _HOST_LABEL: socket.gethostname()}


def check_containers(engine: Engine) -> dict[str, Path]:
    """Their workspaces, by name. Another machine that shares the engine may have a folder of that path."""
    here = socket.gethostname()
    return {
        container.name: Path(container.labels[CHECK_LABEL])
        for container in engine.runner.containers(CHECK_LABEL)
        if container.labels.get(_HOST_LABEL, here) == here
        and container.name.startswith(_PREFIX)  # `docker commit` passes labels on
    }
