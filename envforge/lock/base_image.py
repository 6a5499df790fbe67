"""The base image's digest, where a registry can be asked."""

import re
import shutil
import subprocess

from envforge.host.engine import docker_cli
from envforge.host.network import network_settings
from envforge.host.settings import Settings
from envforge.lock.model import LockedBase
from envforge.plan.facts import toolchain

_DOCKER_HUB = re.compile(r"((index\.|registry-1\.)?docker\.io/)?(?P<name>(?![^/]*[.:][^/]*/|localhost/).*)")


def mirrored(image: str, settings: Settings) -> str:
    """The name that this machine asks a registry for. The mirror has Docker Hub's images, and no others."""
    match = _DOCKER_HUB.fullmatch(image)
    if not (match and settings.registry_mirror):
        return image
    return f"{settings.registry_mirror}/{'library/' * ('/' not in match['name'])}{match['name']}"


def replacement_for(base: LockedBase, settings: Settings) -> str | None:
    """What this machine builds on, if that is not what the Dockerfile says, going by its settings alone."""
    reference = stand_in_for(base.image, settings) or mirrored(base.reference, settings)
    return None if reference == base.reference else reference


def stand_in_for(base: str, settings: Settings) -> str | None:
    return settings.stand_in if base == toolchain().default_base else None


def pin_base(image: str, settings: Settings) -> LockedBase:
    if "@" in image:
        return LockedBase(image=image, digest=image.partition("@")[2])
    may_ask = settings.registry != "none" and not stand_in_for(image, settings) and shutil.which("docker")
    return LockedBase(image=image, digest=_registry_digest(image, settings) if may_ask else None)


def _registry_digest(image: str, settings: Settings) -> str | None:
    """A local image's own digest will not do: only a registry's can be pulled on another machine."""
    try:
        with network_settings(settings):
            result = docker_cli("buildx", "imagetools", "inspect", mirrored(image, settings), timeout=20)
    except subprocess.TimeoutExpired:
        return None
    match = re.search(r"^Digest:\s+(sha256:[0-9a-f]{64})$", result.stdout, re.MULTILINE)
    return match[1] if match else None
