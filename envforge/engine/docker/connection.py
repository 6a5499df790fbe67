"""Connects to the engine that `docker` would use."""

import grp
import stat
from dataclasses import dataclass
from pathlib import Path

import docker
import docker.errors
import requests

from envforge.engine.base import Builder, Engine
from envforge.engine.docker import cli
from envforge.engine.docker.api_errors import api_errors, require_answer
from envforge.engine.docker.builder import find_builder
from envforge.engine.docker.images import DockerImages
from envforge.engine.docker.location import engine_address, engine_socket, is_remote
from envforge.engine.docker.runner import DockerRunner
from envforge.engine.docker.storage import DockerStorage
from envforge.engine.errors import PODMAN_REMEDY, SETUP_REMEDY, EngineIsPodman, NoEngine, NotAllowed
from envforge.errors import HostError

OLDEST_ENGINE = 23  # the first whose built-in BuildKit reads our Dockerfile with no `# syntax=` line


@dataclass(frozen=True, kw_only=True)
class DockerEngine(Engine):
    client: docker.DockerClient
    has_containerd_store: bool

    name = "Docker Engine"
    program = "docker"
    prune_command = "docker builder prune"

    def builder(self, name: str | None) -> Builder:
        return find_builder(name, cores=self.cores, has_containerd_store=self.has_containerd_store)

    def require_usable(self) -> None:
        if is_too_old(self):
            missing = f"Docker Engine {OLDEST_ENGINE} or newer (it has {self.version})"
        elif not cli.is_installed():
            missing = "the docker command"
        elif plugins := cli.missing_plugins():
            missing = f"Docker's {plugins[0]} plugin"
        else:
            return
        raise HostError(f"this machine lacks {missing}", SETUP_REMEDY)

    def require_answer(self) -> None:
        require_answer(self.client)

    @property
    def has_bridge(self) -> bool:
        with api_errors():
            return any(network.name == "bridge" for network in self.client.networks.list())


def connect() -> DockerEngine:
    try:
        client = docker.from_env(timeout=300, use_ssh_client=True)
        info = client.info()
    except (docker.errors.DockerException, requests.RequestException) as error:
        where = engine_address() or "the default address"
        if "Permission denied" in str(error):
            cause = "you are not allowed to use the Docker engine"
            raise NotAllowed(cause, _access_remedy(), PODMAN_REMEDY) from None
        raise NoEngine(f"no Docker engine answers at {where}", SETUP_REMEDY) from None
    if "BuildahVersion" in info:
        remedy = "Put the podman command on PATH, and set `engine` to auto or podman."
        raise EngineIsPodman(f"the engine at {engine_address() or engine_socket()} is Podman", remedy)
    # Each looks like `name=seccomp,profile=builtin`.
    security = {option.split(",")[0] for option in info.get("SecurityOptions") or []}
    data_folder = Path(info.get("DockerRootDir", ""))
    return DockerEngine(
        client=client,
        images=DockerImages(client),
        runner=DockerRunner(client, "docker"),
        storage=DockerStorage(client),
        version=info["ServerVersion"],
        machine=info["Architecture"],
        cores=info["NCPU"],
        memory=info["MemTotal"],
        data_folder=data_folder,
        runtimes=tuple(info.get("Runtimes") or ()),
        rootless="name=rootless" in security,
        is_remote=is_remote(),
        is_desktop=info.get("OperatingSystem", "").startswith("Docker Desktop"),
        is_snap=data_folder.is_relative_to("/var/snap"),
        has_selinux="name=selinux" in security,
        remaps_users="name=userns" in security,
        has_containerd_store="io.containerd.snapshotter" in str(info.get("DriverStatus")),
    )


def is_too_old(engine: Engine) -> bool:
    major = engine.version.split(".")[0]
    return major.isdigit() and int(major) < OLDEST_ENGINE


def _access_remedy() -> str:
    socket = engine_socket()
    try:
        status = socket.stat()
        group = grp.getgrgid(status.st_gid).gr_name
        # The group root would give a user much more than the engine.
        if status.st_gid != 0 and status.st_mode & stat.S_IWGRP:
            return f"Add yourself to the `{group}` group and log in again, or use Podman or rootless Docker."
    except (OSError, KeyError):
        pass
    return (
        f"Ask an administrator to give {socket} to a group that you are in, or use Podman or rootless Docker."
    )
