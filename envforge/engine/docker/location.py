"""Where the Docker engine is, and whether it is the one that `setup` installed."""

import os
from pathlib import Path

OWN_ENGINE_HOME = Path("/var/lib/envforge")
OWN_ENGINE_SOCKET = "/var/run/docker.sock"
OWN_ENGINE_SETTINGS = OWN_ENGINE_HOME / "settings.yaml"
OWN_ENGINE_PID_FILE = Path("/run/envforge/dockerd.pid")


def engine_address() -> str:
    """Where `docker` looks for its engine; empty for the default socket."""
    from docker.context import ContextAPI  # Docker's SDK is slow to import
    from docker.errors import DockerException

    try:
        address = os.environ.get("DOCKER_HOST") or ContextAPI.kwargs_from_context().get("base_url", "")
    except DockerException:  # a context that cannot be read; connecting will report it
        return "the current Docker context"
    is_default = address.removeprefix("http+") in (f"unix://{OWN_ENGINE_SOCKET}", "unix:///run/docker.sock")
    return "" if is_default else str(address)


def engine_socket() -> Path:
    """Of an engine that is not remote."""
    return Path(engine_address().partition("unix://")[2] or OWN_ENGINE_SOCKET)


def is_remote() -> bool:
    address = engine_address()
    return bool(address) and "unix:" not in address


def uses_own_engine() -> bool:
    return OWN_ENGINE_PID_FILE.exists() and not engine_address()
