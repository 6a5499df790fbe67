"""The base image's digest, where a registry can be asked."""

import re

from envforge.common.progress import Progress
from envforge.engine.discovery import can_ask_registry, registry_digest
from envforge.engine.errors import RegistryError
from envforge.explain.match import explain_text
from envforge.host.network import network_settings
from envforge.host.settings import Settings
from envforge.lock.model import LockedBase
from envforge.plan.compat_data import toolchain

_DOCKER_HUB = re.compile(r"((index\.|registry-1\.)?docker\.io/)?(?P<name>(?![^/]*[.:][^/]*/|localhost/).*)")


def mirrored(image: str, settings: Settings) -> str:
    """The name that this machine asks a registry for. The mirror has Docker Hub's images, and no others."""
    match = _DOCKER_HUB.fullmatch(image)
    if not (match and settings.registry_mirror):
        return image
    name = match["name"] if "/" in match["name"] else f"library/{match['name']}"
    return f"{settings.registry_mirror}/{name}"


def replacement_for(base: LockedBase, settings: Settings) -> str | None:
    """What this machine builds on, if that is not what the Dockerfile says, going by its settings alone."""
    reference = stand_in_for(base.image, settings) or mirrored(base.reference, settings)
    return None if reference == base.reference else reference


def stand_in_for(base: str, settings: Settings) -> str | None:
    return settings.stand_in if base == toolchain().default_base else None


def may_ask_registry(image: str, settings: Settings) -> bool:
    return settings.registry != "none" and not stand_in_for(image, settings) and can_ask_registry()


def pin_base(image: str, settings: Settings, progress: Progress) -> LockedBase:
    if "@" in image:
        return LockedBase(image=image, digest=image.partition("@")[2])
    digest = _registry_digest(image, settings, progress) if may_ask_registry(image, settings) else None
    return LockedBase(image=image, digest=digest)


def _registry_digest(image: str, settings: Settings, progress: Progress) -> str | None:
    """A local image's own digest will not do: only a registry's can be pulled on another machine."""
    try:
        with network_settings(settings):
            return registry_digest(mirrored(image, settings), settings.engine)
    except RegistryError as error:
        remedies = [known.remedy for known in explain_text(error.cause)]
        cause = f"the registry gave no digest for {image} ({error.cause})."
        progress.note(" ".join([cause, *remedies, "`envforge lock` asks again."]))
        return None
