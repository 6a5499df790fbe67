"""Runs `docker compose`."""

import json
import select
import signal
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from envforge.common.files import write_text
from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.engine.docker.cli import docker_cli
from envforge.engine.errors import InvalidService
from envforge.engine.model import CommandResult, Mount
from envforge.engine.service import Service
from envforge.errors import HostError
from envforge.formats.compose_file import Reset, dump, literal


def resolve(service: Service) -> Service:
    result = docker_cli(*_arguments(service), "config", "--format=json")
    if result.returncode:
        raise InvalidService(redacted(last_lines(result.stderr, 5)))
    # compose prints a compose file, in which each dollar is doubled.
    content = json.loads(result.stdout.replace("$$", "$"))
    settings = content["services"][service.name]
    for volume in settings.setdefault("volumes", []):
        if volume["type"] == "volume" and volume.get("source"):
            volume["source"] = content["volumes"][volume["source"]]["name"]
    return replace(service, settings=settings)


def run_service(
    service: Service,
    command: Sequence[str],
    *,
    workdir: str,
    publish_ports: bool,
    variables: Mapping[str, str],
    mounts: Sequence[Mount],
) -> int:
    name = f"{service.project}-run-{uuid.uuid4().hex[:8]}"
    options = [f"--name={name}", "--rm", "--no-deps", f"--workdir={workdir}"]
    options += [f"--env={name}={value}" for name, value in variables.items()]
    options += [f"--volume={mount.source}:{mount.target}" for mount in mounts]
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        options.append("--no-TTY")
    if publish_ports:
        options.append("--service-ports")
    compose = ["docker", "--log-level=error", *_arguments(service), "--progress=quiet"]
    with subprocess.Popen([*compose, "run", *options, service.name, *command]) as process:
        try:
            status = process.wait()
        except KeyboardInterrupt:
            # compose would leave the container running. On a terminal, Ctrl-C goes to the command instead.
            docker_cli("stop", name)
            process.terminate()
            docker_cli("rm", "--force", name)
            raise
    if status and _reader_is_gone():
        # compose then fails with a status of its own, and leaves the command running.
        status = _status_so_far(name)
        docker_cli("rm", "--force", name)
    return status if status >= 0 else 128 - status


def start_service(service: Service, *, publish_ports: bool) -> None:
    if not publish_ports:
        override = service.files[0].with_name("compose-no-ports.yaml")
        write_text(override, dump({"services": {service.name: {"ports": Reset()}}}))
        service = replace(service, files=(*service.files, override))
    options = ("--detach", "--no-deps", "--no-recreate", "--no-build")
    result = docker_cli(*_arguments(service), "--progress=quiet", "up", *options, service.name)
    if result.returncode:
        remedy = "Fix the error above, and try again."
        raise HostError("the container does not start", redacted(last_lines(result.stderr, 5)), remedy)


def try_service(
    service: Service,
    command: Sequence[str],
    seconds: int,
    *,
    name: str,
    labels: Mapping[str, str],
    mount_targets: Sequence[str],
) -> CommandResult:
    volumes = [
        _escaped(volume) for volume in service.settings["volumes"] if volume["target"] in mount_targets
    ]
    overrides: list[dict[str, Any]] = [
        {"volumes": Reset(), "networks": Reset()},
        {
            "volumes": volumes,
            "network_mode": "none",
            "working_dir": "/",
            "labels": {key: literal(value) for key, value in labels.items()},
        },
    ]
    with tempfile.TemporaryDirectory() as folder:
        files = list(service.files)
        for number, settings in enumerate(overrides):
            files.append(Path(folder, f"{number}.yaml"))
            write_text(files[-1], dump({"services": {service.name: settings}}))
        compose = [*_arguments(replace(service, project=name, files=tuple(files))), "--progress=quiet"]
        options = [f"--name={name}", "--rm", "--no-deps", "--no-TTY", f"--entrypoint={command[0]}"]
        try:
            result = docker_cli(*compose, "run", *options, service.name, *command[1:], timeout=seconds)
        except subprocess.TimeoutExpired:
            return CommandResult(None, "")
    return CommandResult(result.returncode, result.stdout, result.stderr)


def _arguments(service: Service) -> list[str]:
    files = [f"--file={path}" for path in service.files]
    return [
        "compose",
        f"--project-name={service.project}",
        f"--project-directory={service.directory}",
        *files,
    ]


def _escaped(volume: dict[str, Any]) -> dict[str, Any]:
    return volume | {key: literal(volume[key]) for key in ("source", "target") if key in volume}


def _reader_is_gone() -> bool:
    """Whether standard output or error is a pipe that has been closed, as by `head`."""
    outputs = select.poll()
    for descriptor in (1, 2):
        outputs.register(descriptor, select.POLLOUT)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in outputs.poll(0))


def _status_so_far(container: str) -> int:
    """The command's own if it has ended; else what a shell gives for one that wrote to a closed pipe."""
    filters = (f"--filter=container={container}", "--filter=event=die")
    # The client would round a duration such as `0s` down to a whole second, and miss the latest events.
    now = docker_cli("info", "--format={{.SystemTime}}").stdout.strip()
    ended = docker_cli(
        "events", "--since=1h", f"--until={now}", *filters, "--format={{.Actor.Attributes.exitCode}}"
    )
    return int(ended.stdout) if ended.stdout.strip().isdigit() else 128 + signal.SIGPIPE
