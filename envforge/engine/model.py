"""Images, containers and builds, described in terms that do not depend on the engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

COMPOSE_LABEL = "com.docker.compose"
"""The prefix of the labels that compose puts on what it creates."""
KILLED = 137
"""The exit status after SIGKILL, and that of a command whose container is gone."""


@dataclass(frozen=True)
class ImageSummary:
    id: str
    tags: tuple[str, ...]
    labels: Mapping[str, str]


@dataclass(frozen=True)
class ImageInfo(ImageSummary):
    platform: str | None
    """None for a pulled image of which the containerd image store lacks a compressed layer (moby#49784)."""
    content: str
    """A digest of the layers and settings. Unlike the id, it stays the same when only labels change."""


@dataclass(frozen=True)
class BaseImage:
    reference: str
    id: str

    @property
    def digest(self) -> str | None:
        """With a digest, any builder can pull the image."""
        return self.reference.partition("@")[2] or None


@dataclass(frozen=True)
class BuildTarget:
    name: str
    """The variant's label."""
    folder: Path
    """The build context, with the Dockerfile in it."""
    tag: str
    base: BaseImage
    platform: str
    labels: Mapping[str, str]
    contexts: Mapping[str, str]
    """Further build contexts, by their names in the Dockerfile."""
    secrets: Mapping[str, Path]
    uses_host_network: bool
    cache_from: str | None
    cache_to: str | None
    log: Path
    step_title: Callable[[str], str]
    """Gives the words to show for the command of a RUN step."""


@dataclass(frozen=True)
class Mount:
    target: str
    source: str | None
    type: Literal["bind", "volume", "tmpfs", "npipe"] = "bind"
    read_only: bool = False


@dataclass(frozen=True)
class DeviceRequest:
    ids: tuple[str, ...] = ()
    count: int = -1
    """How many devices to ask for if no ids are given. -1 asks for all of them."""
    driver: str = "nvidia"
    capabilities: tuple[str, ...] = ("gpu",)


@dataclass(frozen=True)
class ContainerSpec:
    image: str
    user: str | None = None
    platform: str | None = None
    network: str = "none"
    hostname: str | None = None
    extra_hosts: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    mounts: tuple[Mount, ...] = ()
    devices: tuple[str, ...] = ()
    device_requests: tuple[DeviceRequest, ...] = ()
    ulimits: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """The soft and the hard limit, by name."""
    labels: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    """Further settings, under their names in the Compose Specification."""

    @property
    def has_writable_mount(self) -> bool:
        return any(not mount.read_only for mount in self.mounts)


@dataclass(frozen=True)
class ContainerInfo:
    id: str
    name: str
    labels: Mapping[str, str]
    is_stopped: bool
    uses: frozenset[str]
    """The id of its image, and the names of its volumes and networks."""

    def is_service(self, name: str) -> bool:
        """Whether it is a compose service's own container. podman-compose sets no `oneoff` label."""
        is_one_off = self.labels.get(f"{COMPOSE_LABEL}.oneoff") == "True"
        return self.service == name and not is_one_off

    @property
    def service(self) -> str | None:
        # An image that compose built passes on the service's label, but neither of these.
        is_composes = any(f"{COMPOSE_LABEL}.{key}" in self.labels for key in ("oneoff", "container-number"))
        return self.labels.get(f"{COMPOSE_LABEL}.service") if is_composes else None


@dataclass(frozen=True)
class CommandResult:
    status: int | None
    """None when the time ran out."""
    output: str
    errors: str = ""
    """Standard error, if it is not part of `output`."""


@dataclass(frozen=True)
class CacheMount:
    id: str
    size: int
