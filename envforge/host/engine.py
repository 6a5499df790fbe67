"""The Docker engine and its command line."""

import grp
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import docker
import docker.errors
import requests
from docker.models.images import Image

from envforge.common.files import with_home
from envforge.common.platforms import PLATFORMS, Platform
from envforge.errors import HostError
from envforge.host.engine_location import engine_address, engine_is_remote, engine_socket
from envforge.host.folders import state_root

SETUP_REMEDY = "Run `envforge setup` to make this machine ready."
FULL_DISK_REMEDY = "Free some space on the engine's disk, as `envforge clean --old` does, and try again."
OLDEST_ENGINE = 23  # the first whose built-in BuildKit reads our Dockerfile with no `# syntax=` line
_PLUGINS = ("buildx", "compose")
_BROKEN_CONNECTION = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)


class NoEngine(HostError):
    """Nothing answers where the engine should be."""


class EngineLost(HostError):
    def __init__(self) -> None:
        super().__init__(
            "the Docker engine stopped answering",
            "Try again once it runs. `envforge setup` starts one that it installed.",
        )


@dataclass(frozen=True)
class Engine:
    client: docker.DockerClient
    version: str
    rootless: bool
    machine: str
    """Its processor, as uname names it."""
    cores: int
    memory: int
    has_containerd_store: bool
    is_desktop: bool = False
    """Docker Desktop, whose engine runs in a virtual machine."""
    has_selinux: bool = False
    remaps_users: bool = False
    """With userns-remap, no user of a container is a user of the host."""
    is_snap: bool = False
    """Ubuntu's snap, which cannot read the hidden folders of a home folder."""

    @property
    def platform(self) -> Platform | None:
        """Of the images that it runs with no emulation; None if envforge has no images for its processor."""
        return next((one for one in PLATFORMS.values() if one.machine == self.machine), None)

    def image(self, reference: str) -> Image | None:
        try:
            return self.client.images.get(reference)
        except docker.errors.NotFound:
            return None

    def require_answer(self) -> None:
        """After a failure, which is not the project's fault if the engine has gone."""
        try:
            self.client.ping()
        except (docker.errors.DockerException, requests.RequestException):
            raise EngineLost from None

    @property
    def has_bridge(self) -> bool:
        """Without one, a container reaches the network only as the host."""
        return any(network.name in ("bridge", "podman") for network in self.client.networks.list())

    @property
    def container_user(self) -> str:
        """The UID and GID whose files, on a mounted folder, belong to the person running envforge."""
        return "0:0" if self.rootless else host_user()


def host_user() -> str:
    return f"{os.getuid()}:{os.getgid()}"


def connect() -> Engine:
    """The engine that `docker` would use, if it answers."""
    try:
        client = docker.from_env(timeout=300, use_ssh_client=True)
        info = client.info()
    except (docker.errors.DockerException, requests.RequestException) as error:
        where = engine_address() or "its usual place"
        if "Permission denied" in str(error):
            raise HostError("you are not allowed to use the Docker engine", _access_remedy()) from None
        raise NoEngine(f"no Docker engine answers at {where}", SETUP_REMEDY) from None
    # Each looks like `name=seccomp,profile=builtin`.
    security = {option.split(",")[0] for option in info.get("SecurityOptions") or []}
    return Engine(
        client=client,
        version=info["ServerVersion"],
        rootless="name=rootless" in security,
        machine=info["Architecture"],
        cores=info["NCPU"],
        memory=info["MemTotal"],
        has_containerd_store="io.containerd.snapshotter" in str(info.get("DriverStatus")),
        is_desktop=info.get("OperatingSystem", "").startswith("Docker Desktop"),
        has_selinux="name=selinux" in security,
        remaps_users="name=userns" in security,
        is_snap=info.get("DockerRootDir", "").startswith("/var/snap/"),
    )


def _access_remedy() -> str:
    socket = engine_socket()
    try:
        status = socket.stat()
        group = grp.getgrgid(status.st_gid).gr_name
        # The group root would give a user much more than the engine.
        if status.st_gid != 0 and status.st_mode & stat.S_IWGRP:
            return f"Add yourself to the `{group}` group and log in again, or use rootless Docker."
    except (OSError, KeyError):
        pass
    return f"Ask an administrator to give {socket} to a group that you are in, or use rootless Docker."


def require_readable_state(engine: Engine) -> None:
    """docker reads a build's secrets and a container's compose files from the state folder."""
    if not engine.is_snap or engine_is_remote():
        return
    state, home = state_root().resolve(), with_home("~").resolve()
    if state.is_relative_to(home) and str(state.relative_to(home)).startswith("."):
        raise HostError(
            f"Docker is installed as a snap, which cannot read the hidden folder {state}",
            "Add `export ENVFORGE_STATE=~/envforge-state` to your shell's profile, and open a new shell.",
        )


def ready_engine() -> Engine:
    """An engine that can build and run our images."""
    engine = connect()
    if missing := _shortcomings(engine):
        raise HostError(f"this machine lacks {missing[0]}", SETUP_REMEDY)
    require_readable_state(engine)
    return engine


def is_too_old(engine: Engine) -> bool:
    major = engine.version.split(".")[0]
    return major.isdigit() and int(major) < OLDEST_ENGINE


def _shortcomings(engine: Engine) -> list[str]:
    if is_too_old(engine):
        return [f"Docker Engine {OLDEST_ENGINE} or newer (it has {engine.version})"]
    if not shutil.which("docker"):
        return ["the docker command"]
    return [f"Docker's {plugin} plugin" for plugin in missing_plugins()]


def missing_plugins() -> list[str]:
    if not shutil.which("docker"):
        return list(_PLUGINS)
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda name: docker_cli(name, "version"), _PLUGINS)
    return [name for name, answer in zip(_PLUGINS, answers, strict=True) if answer.returncode]


def docker_cli(*arguments: str, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["docker", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
    )


@contextmanager
def engine_errors() -> Iterator[None]:
    """Report an engine that refuses a request, or goes away, as a fault of the host."""
    try:
        yield
    except docker.errors.APIError as error:
        reason = str(error.explanation or error)
        remedy = "Check the spec's `container` settings and the engine's log."
        raise HostError(
            f"the Docker engine refused: {reason}", FULL_DISK_REMEDY if tells_of_full_disk(reason) else remedy
        ) from None
    except (docker.errors.DockerException, *_BROKEN_CONNECTION):
        raise EngineLost from None


def tells_of_full_disk(text: str) -> bool:
    return "no space left on device" in text.lower()
