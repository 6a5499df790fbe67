"""A compose service, and the container that it describes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from envforge.engine.model import ContainerSpec, DeviceRequest, Mount

_OPTIONS = {
    "cap_add",
    "cap_drop",
    "dns",
    "group_add",
    "ipc",
    "mem_limit",
    "pid",
    "privileged",
    "runtime",
    "security_opt",
    "shm_size",
    "sysctls",
    "userns_mode",
}
_CONVERTED = {"network_mode", "environment", "env_file", "extra_hosts", "devices", "ulimits", "volumes"}
CONTAINER_KEYS = _OPTIONS | _CONVERTED
"""The keys of a service that `Service.container` passes on."""


@dataclass(frozen=True)
class Service:
    name: str
    project: str
    directory: Path
    files: tuple[Path, ...]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """As `Runner.resolve` gives them: merged, with absolute paths and the values of the host's variables."""

    @property
    def mounts(self) -> tuple[Mount, ...]:
        return tuple(
            Mount(volume["target"], volume.get("source"), volume["type"], volume.get("read_only", False))
            for volume in self.settings.get("volumes", ())
        )

    @property
    def environment(self) -> dict[str, str]:
        variables = self.settings.get("environment", {})
        return {name: value for name, value in variables.items() if value is not None}

    @property
    def published_ports(self) -> list[int]:
        ports = (str(port.get("published")) for port in self.settings.get("ports", ()))
        return [int(port) for port in ports if port.isdigit()]

    def container(self, image: str) -> ContainerSpec:
        """The container publishes no port."""
        settings = self.settings
        reserved = settings.get("deploy", {}).get("resources", {}).get("reservations", {})
        return ContainerSpec(
            image=image,
            user=settings.get("user"),
            platform=settings.get("platform"),
            network=settings.get("network_mode", "bridge"),
            extra_hosts=tuple(host.replace("=", ":", 1) for host in settings.get("extra_hosts", ())),
            environment=self.environment,
            mounts=self.mounts,
            devices=tuple(map(_device, settings.get("devices", ()))),
            device_requests=tuple(map(_device_request, reserved.get("devices", ()))),
            ulimits={name: _ulimit(limit) for name, limit in settings.get("ulimits", {}).items()},
            options={key: value for key, value in settings.items() if key in _OPTIONS},
        )


def _device(device: str | dict[str, str]) -> str:
    if isinstance(device, str):
        return device
    return f"{device['source']}:{device['target']}:{device['permissions']}"


def _device_request(request: dict[str, Any]) -> DeviceRequest:
    return DeviceRequest(
        ids=tuple(request.get("device_ids", ())),
        count=request.get("count", -1),
        driver=request.get("driver", ""),
        capabilities=tuple(request["capabilities"]),
    )


def _ulimit(limit: int | dict[str, int]) -> tuple[int, int]:
    if isinstance(limit, int):
        return limit, limit
    return limit["soft"], limit["hard"]
