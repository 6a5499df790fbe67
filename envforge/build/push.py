"""Sends an image from the engine, so that what a registry gets is the very image that was checked."""

import re
from collections.abc import Sequence

from envforge.build.image import Image
from envforge.common.progress import Progress
from envforge.common.words import last_lines, redacted
from envforge.errors import HostError
from envforge.host.engine import Engine, docker_cli, engine_errors

_DIGEST = re.compile(r"digest: (sha256:[0-9a-f]{64})")


def push(image: Image, names: Sequence[str], engine: Engine, progress: Progress) -> str:
    """Under each of the names, which are in one repository. Returns the digest."""
    with progress.step(f"push {names[0]}"), engine_errors():
        digests = [_push_as(name, image, engine) for name in names]
    return digests[0]


def _push_as(name: str, image: Image, engine: Engine) -> str:
    repository, _, tag = name.rpartition(":")
    is_new = engine.image(name) is None
    engine.client.api.tag(image.id, repository, tag)
    try:
        result = docker_cli("push", name)
    finally:
        if is_new:
            engine.client.api.remove_image(name, noprune=True)  # only the tag goes
    if result.returncode or not (digest := _DIGEST.search(result.stdout)):
        engine.require_answer()
        fault = redacted(last_lines(result.stderr or result.stdout, 3))
        raise HostError(
            f"cannot push {name}", fault, "Check the name, and run `docker login` for its registry."
        )
    return digest[1]
