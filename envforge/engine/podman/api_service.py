"""Starts Podman's API service on a private socket. The service ends with this process."""

import socket
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from envforge.common.text import last_lines
from envforge.engine.podman.requirements import failure_to_start

# `read` returns when our end of the pipe closes, as it does even if we are killed.
_SCRIPT = """
exec 3<&0
{ read -r _ <&3; rm -rf "$1"; kill 0; } >/dev/null 2>&1 &
exec podman system service --time=0 "unix://$1/podman.sock" </dev/null >"$1/log" 2>&1
"""
_SECONDS_TO_START = 60


@dataclass(frozen=True)
class _Service:
    process: subprocess.Popen[bytes]
    socket: Path


_running: list[_Service] = []
_starting = threading.Lock()


def service_socket() -> Path:
    with _starting:
        if not _running or _running[-1].process.poll() is not None:
            _running.append(_start())
        return _running[-1].socket


def _start() -> _Service:
    folder = Path(tempfile.mkdtemp(prefix="envforge-", dir="/tmp"))  # a socket's path must be short
    process = subprocess.Popen(
        ["sh", "-c", _SCRIPT, "sh", folder],
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    service, deadline = _Service(process, folder / "podman.sock"), time.monotonic() + _SECONDS_TO_START
    while not _listens(service.socket):
        if process.poll() is not None or time.monotonic() > deadline:
            log = (folder / "log").read_text(errors="replace")
            process.communicate()
            raise failure_to_start(last_lines(log, 5))
        time.sleep(0.01)
    return service


def _listens(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
