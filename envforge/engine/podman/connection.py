"""Connects to the Podman that the `podman` command uses."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker
from packaging.version import Version

from envforge.engine.base import Builder, Engine
from envforge.engine.docker.api_errors import api_errors, get_json, require_answer
from envforge.engine.errors import OLDEST_PODMAN, PODMAN_REMEDY
from envforge.engine.podman.api_service import service_socket
from envforge.engine.podman.builder import PodmanBuilder
from envforge.engine.podman.images import PodmanImages
from envforge.engine.podman.requirements import (
    Obstacle,
    subordinate_ids_obstacle,
)
from envforge.engine.podman.runner import PodmanRunner
from envforge.engine.podman.storage import PodmanStorage
from envforge.errors import HostError, InputError

_MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
_API_VERSION = "1.41"  # Podman's own endpoints answer under it too


@dataclass(frozen=True, kw_only=True)
class PodmanEngine(Engine):
    client: docker.DockerClient
    scratch_folder: Path
    has_subordinate_ids: bool
    has_own_network: bool

    name = "Podman"
    program = "podman"
    prune_command = "podman image prune"

    def builder(self, name: str | None) -> Builder:
        if name is not None:
            raise InputError(
                "--builder names a builder of Docker's buildx, but the engine is Podman",
                "Remove --builder, or set `engine: docker` in your config.",
            )
        return PodmanBuilder(self.scratch_folder)

    @property
    def version_obstacle(self) -> Obstacle | None:
        if Version(self.version.partition("-")[0]) < Version(OLDEST_PODMAN):
            return Obstacle(f"Podman {self.version} is too old", PODMAN_REMEDY)
        return None

    @property
    def ids_obstacle(self) -> Obstacle | None:
        return subordinate_ids_obstacle() if self.rootless and not self.has_subordinate_ids else None

    def require_usable(self) -> None:
        if obstacle := self.version_obstacle or self.ids_obstacle:
            raise HostError(obstacle.cause, obstacle.remedy)

    def require_answer(self) -> None:
        require_answer(self.client)

    @property
    def has_bridge(self) -> bool:
        return self.has_own_network

    @property
    def can_reach_loopback(self) -> bool:
        return True


def connect() -> PodmanEngine:
    if sys.platform != "linux":
        raise HostError("envforge supports Podman only on Linux", "Use Docker Desktop on this machine.")
    if not shutil.which("podman"):
        raise HostError("the `engine` setting is podman, but there is no podman command", PODMAN_REMEDY)
    client = docker.DockerClient(f"unix://{service_socket()}", version=_API_VERSION, timeout=300)
    with api_errors():
        info = get_json(client, "libpod/info")
    host, data_folder = info["host"], Path(info["store"]["graphRoot"])
    rootless, id_maps = host["security"]["rootless"], host["idMappings"]
    network = host.get("rootlessNetworkCmd", "pasta") if rootless else "bridge"
    # Beside the images, since /var/tmp is often small on a shared server.
    scratch_folder = data_folder / "envforge"
    return PodmanEngine(
        client=client,
        images=PodmanImages(client),
        runner=PodmanRunner(client, "podman", default_network=network),
        storage=PodmanStorage(client, scratch_folder),
        version=info["version"]["Version"],
        machine=_MACHINES.get(host["arch"], host["arch"]),
        cores=host["cpus"],
        memory=host["memTotal"],
        data_folder=data_folder,
        rootless=rootless,
        has_selinux=host["security"]["selinuxEnabled"],
        scratch_folder=scratch_folder,
        has_subordinate_ids=all(len(id_maps[kind] or ()) > 1 for kind in ("uidmap", "gidmap")),
        has_own_network=not rootless or _can_make_network(host.get(network, {})),
    )


def _can_make_network(program: dict[str, Any]) -> bool:
    """Without root, a network needs pasta or slirp4netns, and each of them needs this device."""
    return bool(program.get("executable")) and os.access("/dev/net/tun", os.R_OK | os.W_OK)
