"""NVIDIA's GPUs: those that this machine has, and those that the engine can really give a container."""

import contextlib
import csv
import re
import shutil
import subprocess
from dataclasses import dataclass

import docker.errors
import requests
from docker.types import DeviceRequest

from envforge.common.words import last_lines
from envforge.host.engine import Engine, docker_cli

TOOLKIT_REMEDY = "Install NVIDIA's Container Toolkit, and restart the engine."
_QUERY = "nvidia-smi --format=csv,noheader --query-gpu=index,name,driver_version"
# Drivers before 510 do not know compute_cap.
_LISTING = f"exec 2>&1; {_QUERY},compute_cap || {_QUERY}"
_SECONDS = 60
_FIRST_ENGINE_WITH_CDI_HOOK = (29, 2)


@dataclass(frozen=True)
class Gpu:
    name: str
    driver: str
    capability: str | None

    def __str__(self) -> str:
        return self.name + (f" (architecture {self.capability})" if self.capability else "")


@dataclass(frozen=True)
class ContainerGpus:
    gpus: tuple[Gpu, ...]
    why_none: str = ""


def host_gpus() -> tuple[Gpu, ...]:
    if not shutil.which("nvidia-smi"):
        return ()
    try:
        listing = subprocess.run(
            ["/bin/sh", "-c", _LISTING], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        return ()
    return _parsed(listing.stdout)


def has_container_toolkit() -> bool:
    """The engine hands out GPUs through one of these hooks, even with no runtime named nvidia."""
    if shutil.which("nvidia-container-runtime-hook"):
        return True
    if not (shutil.which("nvidia-cdi-hook") and shutil.which("docker")):
        return False
    version = re.match(r"(\d+)\.(\d+)", docker_cli("version", "--format={{.Server.Version}}").stdout)
    return version is not None and (int(version[1]), int(version[2])) >= _FIRST_ENGINE_WITH_CDI_HOOK


def container_gpus(engine: Engine, image: str, ids: tuple[str, ...] = ()) -> ContainerGpus:
    """Starts a container to see: a runtime can be registered where there is no device, or no driver."""
    request = DeviceRequest(
        driver="nvidia", count=0 if ids else -1, device_ids=list(ids), capabilities=[["gpu"]]
    )
    container = engine.client.containers.create(
        image,
        entrypoint=["/bin/sh", "-c", _LISTING],
        device_requests=[request],
        # Or NVIDIA's images would refuse a driver that is too old, before we could say so.
        environment={"NVIDIA_DISABLE_REQUIRE": "1"},
        network_mode="none",
        platform=str(engine.platform) if engine.platform else None,
    )
    try:
        container.start()
        container.wait(timeout=_SECONDS)
        printed = container.logs()
    except docker.errors.APIError as error:
        return ContainerGpus((), _why_refused(str(error.explanation)))
    except requests.RequestException:
        return ContainerGpus((), "nvidia-smi hangs in a container")
    finally:
        with contextlib.suppress(docker.errors.APIError):
            container.remove(force=True, v=True)
    gpus = _parsed(printed)
    said = last_lines(printed.decode(errors="replace"), 1)
    return ContainerGpus(gpus, "" if gpus else f"nvidia-smi lists no GPU in a container: {said}")


def _why_refused(explanation: str) -> str:
    if not re.search("could not select device driver|no known GPU vendor", explanation):
        return f"the engine could not give a container a GPU: {last_lines(explanation, 1)[-200:]}"
    if host_gpus():
        return "this machine has a GPU, but the engine has no NVIDIA Container Toolkit to pass it on"
    return "this machine has no NVIDIA GPU"


def _parsed(listing: bytes) -> tuple[Gpu, ...]:
    rows = csv.reader(listing.decode(errors="replace").splitlines(), skipinitialspace=True)
    is_number = re.compile(r"\d+(\.\d+)+", re.ASCII).fullmatch
    return tuple(
        Gpu(row[1], row[2], row[3] if len(row) > 3 and re.fullmatch(r"\d+\.\d", row[3]) else None)
        for row in rows
        if len(row) >= 3 and row[0].isdigit() and is_number(row[2])
    )
