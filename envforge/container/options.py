"""The compose service's settings, as options for a check's container."""

from typing import Any

from docker.types import DeviceRequest, Mount, Ulimit

from envforge.common import layout
from envforge.container.service import Service
from envforge.spec.container import Container

_SAME_IN_BOTH = (
    *("cap_add", "cap_drop", "security_opt", "privileged", "group_add"),
    *("shm_size", "mem_limit", "runtime", "sysctls", "dns", "userns_mode"),
)
_RENAMED = {"ipc": "ipc_mode", "pid": "pid_mode"}
_CONVERTED = ("network_mode", "environment", "env_file", "extra_hosts", "devices", "ulimits", "volumes")


def unused_keys(container: Container) -> list[str]:
    """The keys of `container.compose` that have no effect on a check."""
    return [key for key in container.compose if key not in (*_SAME_IN_BOTH, *_RENAMED, *_CONVERTED)]


def container_options(service: Service, user: str, *, offline: bool) -> dict[str, Any]:
    """Ports stay unpublished, and the workspace and cache unmounted, so a check disturbs nobody."""
    settings = service.settings
    options = {key: settings[key] for key in _SAME_IN_BOTH if key in settings}
    options |= {name: settings[key] for key, name in _RENAMED.items() if key in settings}
    network = "none" if offline else settings.get("network_mode", "bridge")
    environment = settings.get("environment", {})
    reserved = settings.get("deploy", {}).get("resources", {}).get("reservations", {})
    return {
        **options,
        "user": user,
        "network": network,
        # With no network, no other name resolves, and launchers wait minutes to learn that.
        **({"hostname": "localhost"} if offline else {}),
        "platform": settings.get("platform"),
        "environment": {name: value for name, value in environment.items() if value is not None},
        "extra_hosts": [host.replace("=", ":", 1) for host in settings.get("extra_hosts", ())],
        "devices": [_device(device) for device in settings.get("devices", ())],
        "device_requests": [_device_request(request) for request in reserved.get("devices", ())],
        "ulimits": [_ulimit(name, limit) for name, limit in settings.get("ulimits", {}).items()],
        "mounts": [
            Mount(volume["target"], volume.get("source"), volume["type"], volume.get("read_only", False))
            for volume in settings["volumes"]
            if volume["target"] not in (layout.WORKSPACE, layout.CACHE, layout.CHECKOUT)
        ],
    }


def _device(device: str | dict[str, str]) -> str:
    return (
        device
        if isinstance(device, str)
        else f"{device['source']}:{device['target']}:{device['permissions']}"
    )


def _device_request(request: dict[str, Any]) -> DeviceRequest:
    ids = request.get("device_ids", [])
    return DeviceRequest(
        driver=request.get("driver", ""),
        count=0 if ids else request.get("count", -1),
        device_ids=ids,
        capabilities=[request["capabilities"]],
    )


def _ulimit(name: str, limit: int | dict[str, int]) -> Ulimit:
    soft, hard = (limit, limit) if isinstance(limit, int) else (limit["soft"], limit["hard"])
    return Ulimit(name=name, soft=soft, hard=hard)
