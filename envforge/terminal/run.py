"""A command or a shell in the environment, with the workspace mounted."""

import select
import signal
import socket
import subprocess
import sys
import uuid
from collections.abc import Sequence
from pathlib import Path

from envforge.common import layout
from envforge.common.progress import Progress
from envforge.container.service import Service
from envforge.host.engine import docker_cli
from envforge.spec.project import Project


def run_in_container(project: Project, service: Service, command: Sequence[str], progress: Progress) -> int:
    """Returns the command's exit status."""
    here = Path.cwd()
    inside = here.relative_to(project.workspace) if here.is_relative_to(project.workspace) else Path()
    name = f"{project.instance}-run-{uuid.uuid4().hex[:8]}"
    options = [
        f"--name={name}",
        "--rm",
        "--no-deps",
        f"--workdir={Path(layout.WORKSPACE, inside).as_posix()}",
    ]
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        options.append("--no-TTY")
    if _ports_are_free(service):
        options.append("--service-ports")
    else:
        progress.note("a port of `container.ports` is in use, so this container publishes none")
    compose = ["docker", "--log-level=error", *service.compose_arguments, "--progress=quiet"]
    with subprocess.Popen([*compose, "run", *options, layout.SERVICE, *(command or ["bash"])]) as process:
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


def _ports_are_free(service: Service) -> bool:
    for port in service.settings.get("ports", ()):
        if str(port.get("published")).isdigit():
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", int(port["published"]))) == 0:
                    return False
    return True
