"""Starts containers with Podman, which has no compose of its own.

The containers are created through the API. On a command line, other users could read a proxy's password.
"""

import re
import subprocess
import sys
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from docker.errors import NotFound

from envforge.common.text import join_words
from envforge.engine.docker.api_errors import api_errors
from envforge.engine.docker.runner import ApiRunner
from envforge.engine.errors import EngineRefused, InvalidService
from envforge.engine.model import (
    COMPOSE_LABEL,
    CommandResult,
    ContainerInfo,
    ContainerSpec,
    DeviceRequest,
    Mount,
)
from envforge.engine.service import CONTAINER_KEYS, Service
from envforge.errors import HostError, InputError
from envforge.formats.compose_service import read_service

# These have the same name and meaning in compose and in Docker's SDK.
_PLAIN_KEYS = {"command", "entrypoint", "init", "read_only", "stop_signal", "working_dir"}
_KNOWN_KEYS = (
    CONTAINER_KEYS
    | _PLAIN_KEYS
    | {
        "deploy",
        "hostname",
        "image",
        "labels",
        "platform",
        "ports",
        "pull_policy",
        "secrets",
        "tmpfs",
        "user",
    }
)
_INIT_REMEDY = (
    "Install catatonit. Or install tini, and set `init_path` in your containers.conf to tini's path."
)


@dataclass(frozen=True)
class PodmanRunner(ApiRunner):
    default_network: str

    def resolve(self, service: Service) -> Service:
        service = replace(service, project=_editors_name(service.project))
        try:
            settings = read_service(service.files, service.name, service.project, service.directory)
        except InputError as error:
            raise InvalidService(error.cause) from None
        if unknown := [f"`{key}`" for key in settings if key not in _KNOWN_KEYS and not key.startswith("x-")]:
            raise InvalidService(f"With Podman, envforge cannot pass {join_words(unknown)} to a container.")
        return replace(service, settings=settings)

    def containers(self, label: str | None = None, *, include_stopped: bool = True) -> list[ContainerInfo]:
        key, _, project = (label or "").partition("=")
        labels = {label, f"{key}={_editors_name(project)}"} if key == f"{COMPOSE_LABEL}.project" else {label}
        find = super().containers
        return [container for one in labels for container in find(one, include_stopped=include_stopped)]

    def start(self, spec: ContainerSpec, name: str, lifetime: int) -> None:
        try:
            super().start(spec, name, lifetime)
        except EngineRefused as error:
            raise _explained(error) from None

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
        name, spec = f"{service.project}-run-{uuid.uuid4().hex[:8]}", _container_of(service, is_one_off=True)
        own = {
            "command": list(command),
            "working_dir": workdir,
            "stdin_open": True,
            "tty": bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()),
            "auto_remove": True,
            "ports": _ports(service) if publish_ports else {},
        }
        spec = replace(
            spec,
            environment={**spec.environment, **variables},
            mounts=(*spec.mounts, *mounts),
            options={**spec.options, **own},
        )
        try:
            self._create(service, spec, name)
            status = subprocess.call(["podman", "start", "--attach", "--interactive", "--detach-keys=", name])
        finally:
            self.remove(name)
        return status if status >= 0 else 128 - status

    def start_service(self, service: Service, *, publish_ports: bool) -> None:
        # As podman-compose names it, so that the editor and envforge never make two containers.
        name, spec = f"{service.project}_{service.name}_1", _container_of(service, is_one_off=False)
        spec = replace(spec, options={**spec.options, "ports": _ports(service) if publish_ports else {}})
        labelled = self.containers(f"{COMPOSE_LABEL}.project={service.project}")
        existing = [container.name for container in labelled if container.is_service(service.name)]
        if not existing:
            self._create(service, spec, name)
        with api_errors():
            self.client.api.start(existing[0] if existing else name)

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
        spec = _container_of(service, is_one_off=True)
        options = {key: value for key, value in spec.options.items() if key not in ("command", "entrypoint")}
        spec = replace(
            spec,
            network="none",
            labels=labels,
            mounts=tuple(mount for mount in spec.mounts if mount.target in mount_targets),
            options={**options, "name": name, "working_dir": "/"},
        )
        try:
            return self.run(spec, command, seconds)
        except EngineRefused as error:
            return CommandResult(1, "", error.reason)

    def _create(self, service: Service, spec: ContainerSpec, name: str) -> None:
        try:
            with api_errors():
                for mount in spec.mounts:
                    if mount.type == "volume" and mount.source:
                        self._make_volume(mount.source, service.project)
                self.client.containers.create(spec.image, name=name, **self._options(spec))
        except EngineRefused as error:
            raise _explained(error) from None

    def _make_volume(self, name: str, project: str) -> None:
        """With the label by which `clean` finds it."""
        try:
            self.client.api.inspect_volume(name)
        except NotFound:
            self.client.api.create_volume(name, labels={f"{COMPOSE_LABEL}.project": project})

    def _options(self, spec: ContainerSpec) -> dict[str, Any]:
        # Podman would split a mount's path at a comma, and a bind's at a colon.
        binds = [mount for mount in spec.mounts if "," in f"{mount.source}{mount.target}"]
        options = super()._options(
            replace(
                spec,
                mounts=tuple(mount for mount in spec.mounts if mount not in binds),
                device_requests=tuple(map(_through_cdi, spec.device_requests)),
            )
        )
        options["volumes"] = [
            f"{bind.source}:{bind.target}:{'ro' if bind.read_only else 'rw'}" for bind in binds
        ]
        network = options.pop("network")
        options["network_mode"] = self.default_network if network == "bridge" else network
        if spec.device_requests and "label" not in str(options.get("security_opt")):
            # SELinux would keep the container from the GPU's device files.
            options["security_opt"] = [*options.get("security_opt", ()), "label=disable"]
        return options


def _editors_name(project: str) -> str:
    """The Dev Containers CLI takes podman-compose for an old compose, which allowed only these characters."""
    return re.sub(r"[^a-z0-9]", "", project)


def _container_of(service: Service, *, is_one_off: bool) -> ContainerSpec:
    settings, spec = service.settings, service.container(service.settings["image"])
    labels = {
        **settings.get("labels", {}),
        f"{COMPOSE_LABEL}.project": service.project,
        f"{COMPOSE_LABEL}.service": service.name,
        f"{COMPOSE_LABEL}.oneoff": str(is_one_off),
    }
    if not is_one_off:
        labels |= {"io.podman.compose.project": service.project, "io.podman.compose.service": service.name}
    options = {**spec.options, **{key: settings[key] for key in _PLAIN_KEYS & settings.keys()}}
    options["tmpfs"] = dict(folder.partition(":")[::2] for folder in settings.get("tmpfs", ()))
    secrets = [
        Mount(secret["target"], secret["file"], read_only=True) for secret in settings.get("secrets", ())
    ]
    return replace(
        spec,
        hostname=settings.get("hostname"),
        labels=labels,
        mounts=(*spec.mounts, *secrets),
        options=options,
    )


def _ports(service: Service) -> dict[str, list[tuple[str, str]]]:
    ports: dict[str, list[tuple[str, str]]] = {}
    for port in service.settings.get("ports", ()):
        binding = (port.get("host_ip", ""), str(port.get("published", "")))
        ports.setdefault(f"{port['target']}/{port.get('protocol', 'tcp')}", []).append(binding)
    return ports


def _through_cdi(request: DeviceRequest) -> DeviceRequest:
    """Podman would accept a request for any other driver, and ignore it."""
    if request.driver == "cdi":
        return request
    ids = request.ids or (["all"] if request.count < 0 else map(str, range(request.count)))
    return DeviceRequest(tuple(f"nvidia.com/gpu={id}" for id in ids), driver="cdi")


def _explained(error: EngineRefused) -> HostError:
    if "init binary" in error.reason or "catatonit" in error.reason:
        return HostError("Podman has no init program for containers", error.reason, _INIT_REMEDY)
    return error
