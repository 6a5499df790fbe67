"""What envforge needs from a container engine. Each method raises only the errors in `errors.py`."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar, Protocol

from envforge.common.platforms import PLATFORMS, Platform
from envforge.common.progress import Progress
from envforge.engine.model import (
    BuildTarget,
    CacheMount,
    CommandResult,
    ContainerInfo,
    ContainerSpec,
    ImageInfo,
    ImageSummary,
    Mount,
)
from envforge.engine.service import Service
from envforge.errors import EnvforgeError

BuildResults = Iterator[tuple[BuildTarget, EnvforgeError | None]]


class Builder(Protocol):
    @property
    def exports_cache(self) -> bool:
        """If not, the builder leaves its cache inside the image, which then has to be pushed."""

    @property
    def hashes_stages_by_file(self) -> bool:
        """If not, any change to a stage runs each step again that mounts a file of that stage."""

    def labels(self, *, for_registry: bool) -> dict[str, str]:
        """The labels that a target needs so that its layers are stored in the right form."""

    def build(self, targets: Sequence[BuildTarget], progress: Progress) -> BuildResults:
        """Yields each target once, with its error. A target that fails does not stop the others."""


class ImageStore(Protocol):
    def find(self, reference: str) -> ImageInfo | None:
        """Never pulls."""

    def with_labels(self, *labels: str) -> list[ImageSummary]: ...

    def matching(self, pattern: str) -> list[ImageInfo]: ...

    def pull(self, reference: str, platform: str) -> None: ...

    def push(self, id: str, name: str) -> str:
        """Returns the digest. The image keeps the tags that it had."""

    def require_in_registry(self, reference: str) -> None:
        """Asks as a pull does: with the engine's own proxy, mirrors and certificates."""

    def import_archive(self, archive: Path, tag: str, environment: Mapping[str, str]) -> None:
        """Makes an image from a tar file of a root folder."""

    def save(self, id: str) -> AbstractContextManager[IO[bytes]]:
        """The image as the tar file that `docker save` writes."""

    def remove(self, reference: str) -> None: ...


class Runner(Protocol):
    """Containers are addressed by name or by id."""

    def run(self, spec: ContainerSpec, command: Sequence[str], seconds: int) -> CommandResult:
        """Runs the command in place of the image's entry point, and removes the container."""

    def create(self, spec: ContainerSpec, name: str) -> None:
        """Shows whether the engine accepts the container, which is not started."""

    def start(self, spec: ContainerSpec, name: str, lifetime: int) -> None:
        """Starts an idle container. The engine removes it after `lifetime` seconds."""

    def execute(
        self,
        container: str,
        command: Sequence[str],
        seconds: int,
        on_line: Callable[[str], None] | None = None,
    ) -> CommandResult:
        """The command keeps running if the time runs out."""

    def execute_in_terminal(self, container: str, command: Sequence[str]) -> int: ...

    def copy_in(self, container: str, tar: IO[bytes]) -> None:
        """Unpacks the archive in the container's root folder."""

    def copy_between(self, source: str, target: str, folder: str) -> None:
        """Does nothing if the source container has no such folder."""

    def containers(
        self, label: str | None = None, *, include_stopped: bool = True
    ) -> list[ContainerInfo]: ...

    def remove(self, container: str) -> None:
        """Kills the container, and waits until it is gone. It need not exist."""

    def remove_stopped(self, container: str) -> None:
        """Fails if someone has started the container again."""

    def resolve(self, service: Service) -> Service:
        """Reads the service's settings from its files."""

    def run_service(
        self,
        service: Service,
        command: Sequence[str],
        *,
        workdir: str,
        publish_ports: bool,
        variables: Mapping[str, str],
        mounts: Sequence[Mount],
    ) -> int:
        """Runs the command in a new container, on envforge's own terminal. Returns the exit status."""

    def start_service(self, service: Service, *, publish_ports: bool) -> None:
        """Starts the service's own container in the background, and creates it only if there is none."""

    def try_service(
        self,
        service: Service,
        command: Sequence[str],
        seconds: int,
        *,
        name: str,
        labels: Mapping[str, str],
        mount_targets: Sequence[str],
    ) -> CommandResult:
        """Starts the service as `run_service` does, but with no network and only those mounts."""


class Storage(Protocol):
    """What an engine keeps besides images and containers."""

    def volumes(self, label: str) -> dict[str, Mapping[str, str]]:
        """The labels of each volume that has this one, by the volume's name."""

    def networks(self, label: str) -> dict[str, Mapping[str, str]]: ...

    def download_caches(self) -> list[CacheMount]:
        """The cache mounts of envforge's Dockerfiles, without those that a build is known to use."""

    def remove_volume(self, name: str) -> None: ...

    def remove_network(self, name: str) -> None: ...

    def remove_cache_mount(self, id: str) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Engine(ABC):
    name: ClassVar[str]
    program: ClassVar[str]
    """The engine's command."""
    prune_command: ClassVar[str]
    """Empties the build cache."""

    images: ImageStore
    runner: Runner
    storage: Storage
    version: str
    machine: str
    """The processor, as uname names it."""
    cores: int
    memory: int
    data_folder: Path
    runtimes: tuple[str, ...] = ()
    rootless: bool = False
    is_remote: bool = False
    is_desktop: bool = False
    """Docker Desktop, whose engine runs in a virtual machine."""
    is_snap: bool = False
    """Ubuntu's snap, which cannot read the hidden folders of a home folder."""
    has_selinux: bool = False
    remaps_users: bool = False
    """With userns-remap, no user of a container is a user of the host."""

    @abstractmethod
    def builder(self, name: str | None) -> Builder:
        """Without a name, this is the engine's own builder."""

    @abstractmethod
    def require_usable(self) -> None:
        """Fails if the engine is too old, or if a program that it needs is missing."""

    @abstractmethod
    def require_answer(self) -> None:
        """Call this after a failure, which is not the project's fault if the engine has gone."""

    @property
    @abstractmethod
    def has_bridge(self) -> bool:
        """Without a bridge, a container can reach the network only as the host."""

    @property
    def can_reach_loopback(self) -> bool:
        """With rootless Docker, even the `host` network is a namespace of its own."""
        return self.is_desktop or not self.rootless

    @property
    def platform(self) -> Platform | None:
        """The platform that needs no emulation. None if envforge has no images for this processor."""
        return next((platform for platform in PLATFORMS.values() if platform.machine == self.machine), None)

    @property
    def container_user(self) -> str:
        """The UID and GID whose files, on a mounted folder, belong to the person running envforge."""
        return "0:0" if self.rootless else host_user()


def host_user() -> str:
    return f"{os.getuid()}:{os.getgid()}"
