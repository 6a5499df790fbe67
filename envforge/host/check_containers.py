"""How a check's container is named and labelled, so that one left by a killed envforge can be found."""

import contextlib
import socket
import uuid
from pathlib import Path

import docker.errors

from envforge.host.engine import Engine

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
        name.lstrip("/"): Path(container["Labels"][CHECK_LABEL])
        for container in engine.client.api.containers(all=True, filters={"label": CHECK_LABEL})
        if container["Labels"].get(_HOST_LABEL, here) == here
        for name in container["Names"]
        if name.startswith(f"/{_PREFIX}")  # `docker commit` passes labels on
    }


def remove_check_container(engine: Engine, name: str) -> None:
    with contextlib.suppress(docker.errors.APIError):  # the engine may be removing it already
        engine.client.api.remove_container(name, force=True, v=True)
    with contextlib.suppress(docker.errors.NotFound):
        engine.client.api.wait(name, condition="removed", timeout=60)
