"""A container's limit on open files. Engine 29's is 1024, which a DataLoader with many workers exceeds."""

import contextlib

from envforge.common.platforms import Platform
from envforge.engine.base import Engine
from envforge.engine.errors import EngineRefused
from envforge.engine.model import ContainerSpec

_WANTED = 65536
_SECONDS = 60


def raised_limit(engine: Engine, image: str, platform: Platform) -> tuple[int, int] | None:
    """The soft and hard limit to ask for, or None if there is nothing to gain.

    Only a container can tell the hard limit, and many engines refuse to start one with a higher one.
    """
    container = ContainerSpec(image, platform=str(platform))
    with contextlib.suppress(EngineRefused, ValueError):
        result = engine.runner.run(container, ["/bin/sh", "-c", "ulimit -Sn; ulimit -Hn"], _SECONDS)
        soft, hard = map(int, result.output.split())
        if soft < min(_WANTED, hard):
            return min(_WANTED, hard), hard
    return None
