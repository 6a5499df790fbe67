"""Finds this machine's engine. Its modules are imported late, because Docker's SDK is slow to import."""

import shutil
from typing import Literal

from envforge.engine.base import Engine
from envforge.engine.docker import cli, location
from envforge.engine.errors import EngineIsPodman, NoEngine, NotAllowed

EngineChoice = Literal["auto", "docker", "podman"]


def connect(choice: EngineChoice = "auto") -> Engine:
    """A Docker engine that is only stopped stays the choice, because it has the user's images."""
    from envforge.engine.docker import connection

    if prefers_podman(choice):
        return _connect_to_podman()
    may_use_podman = choice == "auto" and _has_podman()
    try:
        return connection.connect()
    except (NotAllowed, EngineIsPodman):
        if not may_use_podman:
            raise
    except NoEngine as error:
        if not may_use_podman:
            raise
        if not cli.is_podmans_wrapper():
            raise NoEngine(error.cause, *error.advice, "To use Podman, set `engine: podman`.") from None
    return _connect_to_podman()


def prefers_podman(choice: EngineChoice) -> bool:
    """Whether Docker is not even tried."""
    return choice == "podman" or (choice == "auto" and _has_podman() and not cli.is_installed())


def _has_podman() -> bool:
    return shutil.which("podman") is not None


def _connect_to_podman() -> Engine:
    from envforge.engine.podman import connection

    return connection.connect()


def engine_is_remote() -> bool:
    """This and the functions below also work when no engine answers."""
    return location.is_remote()


def engine_version() -> str:
    """Docker's. Empty if it is not known."""
    return cli.server_version()


def can_ask_registry() -> bool:
    return cli.is_installed() or _has_podman()


def registry_digest(reference: str, choice: EngineChoice = "auto") -> str:
    if choice != "podman" and cli.is_installed() and not cli.is_podmans_wrapper():
        return cli.registry_digest(reference)
    from envforge.engine.podman import registry

    return registry.manifest_digest(reference)
