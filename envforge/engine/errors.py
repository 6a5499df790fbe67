"""The failures that an engine reports. Callers never see the exceptions of an engine's client library."""

from collections.abc import Sequence
from pathlib import Path

from envforge.errors import BuildError, HostError, InputError

OLDEST_PODMAN = "5.4"  # the first that takes CDI devices through its API, and caches a step by what it mounts
PODMAN_REMEDY = (
    f"Ask an administrator for Podman {OLDEST_PODMAN} or newer, or install it without root:\n"
    "`conda install -c conda-forge podman tini`. docs/how-to/podman.md shows the settings that Podman needs."
)
SETUP_REMEDY = "Run `envforge setup` to make this machine ready."
FULL_DISK_REMEDY = (
    "Free some space on the engine's disk, for example with `envforge clean --old`, and try again."
)


class NoEngine(HostError):
    """Nothing answers at the engine's address."""


class NotAllowed(HostError):
    """The user may not open the engine's socket."""


class EngineIsPodman(HostError):
    """Podman answers at Docker's address."""


class EngineLost(HostError):
    def __init__(self) -> None:
        super().__init__(
            "the container engine stopped answering",
            "Start the engine, and try again. If envforge installed the engine, `envforge setup` starts it.",
        )


class EngineRefused(HostError):
    def __init__(self, reason: str) -> None:
        remedy = "Check the spec's `container` settings and the engine's log."
        if reports_full_disk(reason):
            remedy = FULL_DISK_REMEDY
        super().__init__(f"the container engine refused: {reason}", remedy)
        self.reason = reason


class RegistryError(HostError):
    """A pull, a push or a lookup failed. The cause is the engine's own message."""


class InvalidService(InputError):
    """A compose file was rejected. The cause is compose's own message."""


class StepFailed(BuildError):
    def __init__(self, title: str, last_lines: Sequence[str], log: Path) -> None:
        super().__init__(f"the build failed at: {title}")
        self.title = title
        self.last_lines = last_lines
        self.log = log


def reports_full_disk(text: str) -> bool:
    return "no space left on device" in text.lower()
