"""Starts and stops the engine that `setup` installed."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from envforge.common.text import last_lines
from envforge.engine.docker.connection import connect
from envforge.engine.docker.location import OWN_ENGINE_HOME, OWN_ENGINE_PID_FILE, OWN_ENGINE_SOCKET
from envforge.engine.errors import NoEngine
from envforge.errors import HostError

PROGRAMS = OWN_ENGINE_HOME / "bin"
_LOG = OWN_ENGINE_HOME / "dockerd.log"
RUNTIME = OWN_ENGINE_PID_FILE.parent
# The machine's network and firewall are left alone, so containers use the host's network.
_NO_NETWORK_CHANGES = (
    "--bridge=none",
    "--iptables=false",
    "--ip6tables=false",
    "--ip-forward=false",
    "--ip-masq=false",
)
_SECONDS_TO_START_OR_STOP = 90


def is_installed() -> bool:
    return PROGRAMS.is_dir()


def running_pid() -> int | None:
    return _pid_if_ours(OWN_ENGINE_PID_FILE)


def _pid_if_ours(pid_file: Path) -> int | None:
    """After a crash or a reboot the number may belong to another program."""
    try:
        pid = int(pid_file.read_text())
        return pid if Path(f"/proc/{pid}/exe").readlink().parent == PROGRAMS.resolve() else None
    except (OSError, ValueError):
        return None


def start(variables: Mapping[str, str]) -> None:
    """`variables` carry the proxy that the engine pulls through."""
    RUNTIME.mkdir(exist_ok=True)
    for pid_file in RUNTIME.rglob("*.pid"):
        if not _pid_if_ours(pid_file):
            pid_file.unlink()
    command = [
        str(PROGRAMS / "dockerd"),
        f"--host=unix://{OWN_ENGINE_SOCKET}",
        f"--data-root={OWN_ENGINE_HOME / 'docker'}",
        f"--exec-root={RUNTIME / 'docker'}",
        f"--pidfile={OWN_ENGINE_PID_FILE}",
        *_NO_NETWORK_CHANGES,
    ]
    _LOG.touch(0o600)
    with _LOG.open("wb") as log:
        daemon = subprocess.Popen(
            command,
            cwd="/",
            env={**variables, "PATH": f"{PROGRAMS}:/usr/sbin:/usr/bin:/sbin:/bin"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    deadline = time.monotonic() + _SECONDS_TO_START_OR_STOP
    while not _answers():
        if daemon.poll() is not None or time.monotonic() > deadline:
            daemon.kill()
            daemon.wait()
            raise HostError(
                "the Docker engine did not start",
                last_lines(_LOG.read_text(errors="replace"), 8),
                f"The full log is {_LOG}. Inside a container, the engine needs --privileged.",
            )
        time.sleep(0.25)
    if sudo_user := os.environ.get("SUDO_UID"):
        os.chown(OWN_ENGINE_SOCKET, int(sudo_user), -1)


def _answers() -> bool:
    try:
        connect()
    except NoEngine:
        return False
    return True


def stop() -> None:
    if pid := running_pid():
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + _SECONDS_TO_START_OR_STOP
    while running_pid():
        if time.monotonic() > deadline:
            raise HostError("the Docker engine did not stop", f"See {_LOG}, then run this again.")
        time.sleep(0.25)
