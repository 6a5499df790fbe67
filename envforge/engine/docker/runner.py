"""Starts containers, and runs commands in them."""

import contextlib
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

import docker
import docker.types
import requests
from docker.errors import APIError, NotFound

from envforge.engine.docker import compose
from envforge.engine.docker.api_errors import api_errors, require_answer
from envforge.engine.errors import EngineLost
from envforge.engine.model import KILLED, CommandResult, ContainerInfo, ContainerSpec, DeviceRequest

_KEPT_CHUNKS = 2000
_KEPT_BYTES = 2**20
_KEPT_FIRST_BYTES = 2**18  # the first error is there
_CUT = b"\n[...]\n"
_STATUS_POLLS = 30
_SDK_NAMES = {"ipc": "ipc_mode", "pid": "pid_mode"}


@dataclass(frozen=True)
class ApiRunner:
    """The part of a runner that needs only Docker's API, which Podman has too."""

    client: docker.DockerClient
    program: str

    @api_errors()
    def run(self, spec: ContainerSpec, command: Sequence[str], seconds: int) -> CommandResult:
        container = self.client.containers.create(spec.image, entrypoint=list(command), **self._options(spec))
        try:
            container.start()
            try:
                status = container.wait(timeout=seconds)["StatusCode"]
            except (requests.ConnectionError, requests.Timeout):
                return CommandResult(None, "")
            output, errors = container.logs(stderr=False), container.logs(stdout=False)
        finally:
            with contextlib.suppress(APIError):
                container.remove(force=True, v=True)
        return CommandResult(status, output.decode(errors="replace"), errors.decode(errors="replace"))

    @api_errors()
    def create(self, spec: ContainerSpec, name: str) -> None:
        self.client.containers.create(spec.image, ["true"], name=name, **self._options(spec))

    @api_errors()
    def start(self, spec: ContainerSpec, name: str, lifetime: int) -> None:
        # testcontainers is slow to import, and is not needed if every pass is reused.
        from envforge.engine.docker.testcontainers_client import TestcontainersClient

        client, command = TestcontainersClient(self.client), ["sleep", str(lifetime)]
        # There is no Ryuk, which has to be pulled, to clean up after a killed envforge. The next run
        # removes the container, or the engine does when its `sleep` ends.
        client.start(
            client.create(spec.image, command, name=name, auto_remove=True, init=True, **self._options(spec))
        )

    @api_errors()
    def execute(
        self,
        container: str,
        command: Sequence[str],
        seconds: int,
        on_line: Callable[[str], None] | None = None,
    ) -> CommandResult:
        execution = self.client.api.exec_create(container, list(command))["Id"]
        stream = self.client.api.exec_start(execution, stream=True)
        chunks: deque[bytes] = deque(maxlen=_KEPT_CHUNKS)
        start = bytearray()
        timed_out = threading.Event()

        def collect() -> None:
            with contextlib.suppress(OSError, ValueError):
                for chunk in stream:
                    room = _KEPT_FIRST_BYTES - len(start)
                    start.extend(chunk[:room])
                    chunks.append(chunk[room:])
                    if on_line and not timed_out.is_set():
                        on_line(chunk.decode(errors="replace").strip().rpartition("\n")[2])

        # testcontainers' own exec cannot be given a time limit.
        reader = threading.Thread(target=collect, daemon=True)
        reader.start()
        reader.join(seconds)
        status = None
        if reader.is_alive():
            timed_out.set()
        else:
            status = self._exit_status(execution)
        if status:
            require_answer(self.client)
        rest = b"".join(chunks.copy())
        room = _KEPT_BYTES - len(start) - len(_CUT)
        if len(rest) > room or (len(chunks) == _KEPT_CHUNKS and chunks[0]):
            rest = _CUT + rest[-room:]
        return CommandResult(status, (start + rest).decode(errors="replace"))

    def _exit_status(self, execution: str) -> int:
        """The output has ended. If the command still runs, then the connection has ended."""
        for _ in range(_STATUS_POLLS):
            try:
                status: int | None = self.client.api.exec_inspect(execution)["ExitCode"]
            except NotFound:
                return KILLED  # the command took the container down with it
            if status is not None:
                return status
            time.sleep(0.1)
        raise EngineLost

    def execute_in_terminal(self, container: str, command: Sequence[str]) -> int:
        terminal = ["--tty"] if sys.stdin and sys.stdin.isatty() else []
        return subprocess.call([self.program, "exec", "-i", *terminal, container, *command])

    @api_errors()
    def copy_in(self, container: str, tar: IO[bytes]) -> None:
        self.client.api.put_archive(container, "/", tar)

    @api_errors()
    def copy_between(self, source: str, target: str, folder: str) -> None:
        with contextlib.suppress(NotFound):
            archive = b"".join(self.client.api.get_archive(source, folder)[0])
            self.client.api.put_archive(target, str(PurePosixPath(folder).parent), archive)

    @api_errors()
    def containers(self, label: str | None = None, *, include_stopped: bool = True) -> list[ContainerInfo]:
        filters = {"label": label} if label else None
        return [_info(listed) for listed in self.client.api.containers(all=include_stopped, filters=filters)]

    @api_errors()
    def remove(self, container: str) -> None:
        with contextlib.suppress(APIError):  # the engine may be removing it already
            self.client.api.remove_container(container, force=True, v=True)
        with contextlib.suppress(NotFound):
            self.client.api.wait(container, condition="removed", timeout=60)

    @api_errors()
    def remove_stopped(self, container: str) -> None:
        self.client.api.remove_container(container)

    def _options(self, spec: ContainerSpec) -> dict[str, Any]:
        """As the SDK's `create` takes them."""
        return {
            **{_SDK_NAMES.get(key, key): value for key, value in spec.options.items()},
            "user": spec.user,
            "platform": spec.platform,
            "network": spec.network,
            "hostname": spec.hostname,
            "extra_hosts": list(spec.extra_hosts),
            "environment": dict(spec.environment),
            "labels": dict(spec.labels),
            "devices": list(spec.devices),
            "device_requests": [_device_request(request) for request in spec.device_requests],
            "ulimits": [
                docker.types.Ulimit(name=name, soft=soft, hard=hard)
                for name, (soft, hard) in spec.ulimits.items()
            ],
            "mounts": [
                docker.types.Mount(mount.target, mount.source, mount.type, mount.read_only)
                for mount in spec.mounts
            ],
        }


class DockerRunner(ApiRunner):
    resolve = staticmethod(compose.resolve)
    run_service = staticmethod(compose.run_service)
    start_service = staticmethod(compose.start_service)
    try_service = staticmethod(compose.try_service)


def _device_request(request: DeviceRequest) -> docker.types.DeviceRequest:
    return docker.types.DeviceRequest(
        driver=request.driver,
        count=0 if request.ids else request.count,
        device_ids=list(request.ids),
        capabilities=[list(request.capabilities)],
    )


def _info(listed: dict[str, Any]) -> ContainerInfo:
    # A name with a second slash is that of a link to the container.
    names = sorted(listed["Names"] or [listed["Id"]], key=lambda name: name.count("/"))
    volumes = [mount["Name"] for mount in listed["Mounts"] or () if mount["Type"] == "volume"]
    networks = (listed["NetworkSettings"] or {}).get("Networks") or ()
    return ContainerInfo(
        id=listed["Id"],
        name=names[0].lstrip("/"),
        labels=listed["Labels"] or {},
        is_stopped=listed["State"] in ("created", "exited", "dead"),
        uses=frozenset([listed["ImageID"], *volumes, *networks]),
    )
