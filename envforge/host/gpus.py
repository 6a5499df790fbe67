"""NVIDIA's GPUs: those that this machine has, and those that the engine can really give a container."""

import csv
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from envforge.common.text import last_lines
from envforge.engine.base import Engine
from envforge.engine.discovery import engine_version
from envforge.engine.errors import EngineRefused
from envforge.engine.model import ContainerSpec, DeviceRequest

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
    return _parsed(listing.stdout.decode(errors="replace"))


def has_container_toolkit() -> bool:
    """The engine hands out GPUs through one of these hooks, even with no runtime named nvidia."""
    if shutil.which("nvidia-container-runtime-hook"):
        return True
    if not shutil.which("nvidia-cdi-hook"):
        return False
    version = re.match(r"(\d+)\.(\d+)", engine_version())
    return version is not None and (int(version[1]), int(version[2])) >= _FIRST_ENGINE_WITH_CDI_HOOK


def has_cdi_file() -> bool:
    """In the standard folders. Only a container can show whether Podman can use the file."""
    files = (file for folder in ("/etc/cdi", "/var/run/cdi") for file in Path(folder).glob("*"))
    return any(
        os.access(file, os.R_OK) and b"nvidia.com/gpu" in file.read_bytes()
        for file in files
        if file.is_file()
    )


def container_gpus(engine: Engine, image: str, ids: tuple[str, ...] = ()) -> ContainerGpus:
    """Starts a container to see: a runtime can be registered where there is no device, or no driver."""
    container = ContainerSpec(
        image,
        platform=str(engine.platform) if engine.platform else None,
        device_requests=(DeviceRequest(ids),),
        # Or NVIDIA's images would refuse a driver that is too old, before we could say so.
        environment={"NVIDIA_DISABLE_REQUIRE": "1"},
    )
    try:
        result = engine.runner.run(container, ["/bin/sh", "-c", _LISTING], _SECONDS)
    except EngineRefused as error:
        return ContainerGpus((), _why_refused(error.reason))
    if result.status is None:
        return ContainerGpus((), "nvidia-smi hangs in a container")
    if gpus := _parsed(result.output):
        return ContainerGpus(gpus)
    message = last_lines(result.output or result.errors, 1)
    return ContainerGpus((), f"nvidia-smi lists no GPU in a container: {message}")


def _why_refused(explanation: str) -> str:
    lacks_cdi = "unresolvable CDI devices" in explanation
    if not lacks_cdi and not re.search("could not select device driver|no known GPU vendor", explanation):
        return f"the engine could not give a container a GPU: {last_lines(explanation, 1)[-200:]}"
    if not host_gpus():
        return "this machine has no NVIDIA GPU"
    if lacks_cdi:
        return "this machine has a GPU, but Podman finds no CDI file that describes it"
    return "this machine has a GPU, but the engine has no NVIDIA Container Toolkit"


def _parsed(listing: str) -> tuple[Gpu, ...]:
    gpus = []
    for row in csv.reader(listing.splitlines(), skipinitialspace=True):
        if len(row) >= 3 and row[0].isdigit() and re.fullmatch(r"\d+(\.\d+)+", row[2], re.ASCII):
            has_capability = len(row) > 3 and re.fullmatch(r"\d+\.\d", row[3])
            gpus.append(Gpu(row[1], row[2], row[3] if has_capability else None))
    return tuple(gpus)
