"""The base image's digest, where a registry can be asked."""

import re
import shutil
import subprocess

from envforge.common.progress import Progress
from envforge.common.words import last_lines, redacted
from envforge.explain.explainer import explain_text
from envforge.host.engine import docker_cli
from envforge.host.network import network_settings
from envforge.host.settings import Settings
from envforge.lock.model import LockedBase
from envforge.plan.facts import toolchain

_DOCKER_HUB = re.compile(r"((index\.|registry-1\.)?docker\.io/)?(?P<name>(?![^/]*[.:][^/]*/|localhost/).*)")
_SECONDS = 20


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


def may_ask_registry(image: str, settings: Settings) -> bool:
    return settings.registry != "none" and not stand_in_for(image, settings) and bool(shutil.which("docker"))


def pin_base(image: str, settings: Settings, progress: Progress) -> LockedBase:
    if "@" in image:
        return LockedBase(image=image, digest=image.partition("@")[2])
    digest = _registry_digest(image, settings, progress) if may_ask_registry(image, settings) else None
    return LockedBase(image=image, digest=digest)


def _registry_digest(image: str, settings: Settings, progress: Progress) -> str | None:
    """A local image's own digest will not do: only a registry's can be pulled on another machine."""
    try:
        with network_settings(settings):
            result = docker_cli(
                "buildx", "imagetools", "inspect", mirrored(image, settings), timeout=_SECONDS
            )
    except subprocess.TimeoutExpired:
        fault = f"no answer in {_SECONDS} s"
    else:
        if match := re.search(r"^Digest:\s+(sha256:[0-9a-f]{64})$", result.stdout, re.MULTILINE):
            return match[1]
        fault = redacted(last_lines(result.stderr, 1)) or "its answer has none"
    remedies = [known.remedy for known in explain_text(fault)]
    progress.note(
        " ".join(
            [f"the registry gave no digest for {image} ({fault}).", *remedies, "`envforge lock` asks again."]
        )
    )
    return None
