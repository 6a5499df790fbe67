"""Finds this machine's engine. Docker is the only kind so far, and another kind would be chosen here."""

from envforge.engine.base import Engine
from envforge.engine.docker import cli, location


def connect() -> Engine:
    from envforge.engine.docker import connection  # Docker's SDK is slow to import

    return connection.connect()


def engine_is_remote() -> bool:
    """This and the functions below also work when no engine answers."""
    return location.is_remote()


def engine_version() -> str:
    """Empty if it is not known."""
    return cli.server_version()


def can_ask_registry() -> bool:
    return cli.is_installed()


def registry_digest(reference: str) -> str:
    return cli.registry_digest(reference)
