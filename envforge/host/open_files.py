"""A container's limit on open files. Engine 29's is 1024, which a DataLoader with many workers exceeds."""

import contextlib

import docker.errors
import requests

from envforge.common.platforms import Platform
from envforge.host.engine import Engine

_WANTED = 65536
_SECONDS = 60


def raised_limit(engine: Engine, image: str, platform: Platform) -> tuple[int, int] | None:
    """The soft and hard limit to ask for, or None if there is nothing to gain.

    Only a container can tell the hard limit, and many engines refuse to start one with a higher one.
    """
    with contextlib.suppress(docker.errors.APIError, requests.RequestException, ValueError):
        container = engine.client.containers.create(
            image,
            entrypoint=["/bin/sh", "-c", "ulimit -Sn; ulimit -Hn"],
            network_mode="none",
            platform=str(platform),
        )
        try:
            container.start()
            container.wait(timeout=_SECONDS)
            soft, hard = map(int, container.logs(stderr=False).split())
        finally:
            container.remove(force=True, v=True)
        if soft < min(_WANTED, hard):
            return min(_WANTED, hard), hard
    return None
