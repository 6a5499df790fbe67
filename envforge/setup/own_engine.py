"""The engine that `setup` installs where there is none: Debian's, kept in one folder."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from envforge.common.progress import Progress
from envforge.common.words import last_lines
from envforge.errors import HostError
from envforge.host.engine import OLDEST_ENGINE, NoEngine, connect
from envforge.host.engine_location import OWN_ENGINE_HOME, OWN_ENGINE_PID_FILE, OWN_ENGINE_SOCKET
from envforge.host.settings import Settings
from envforge.setup import engine_packages, system

_BIN = OWN_ENGINE_HOME / "bin"
_LOG = OWN_ENGINE_HOME / "dockerd.log"
_RUNTIME = OWN_ENGINE_PID_FILE.parent
# The machine's network and firewall are left alone, so containers use the host's network.
_NO_NETWORK_CHANGES = (
    *("--bridge=none", "--iptables=false", "--ip6tables=false"),
    *("--ip-forward=false", "--ip-masq=false"),
)
_SECONDS_TO_START_OR_STOP = 90


def is_installed() -> bool:
    return _BIN.is_dir()


def running_pid() -> int | None:
    return _pid_if_ours(OWN_ENGINE_PID_FILE)


def _pid_if_ours(pid_file: Path) -> int | None:
    """After a crash or a reboot the number may belong to another program."""
    try:
        pid = int(pid_file.read_text())
        return pid if Path(f"/proc/{pid}/exe").readlink().parent == _BIN.resolve() else None
    except (OSError, ValueError):
        return None


def install(settings: Settings, progress: Progress) -> None:
    """Leaves the newest engine that starts on this machine running."""
    faults = []
    for suite in engine_packages.suites(settings):
        try:
            engine_packages.unpack(suite, _BIN, settings)
            start(settings)
        except HostError as error:
            faults.append(f"From {suite}: {error}")
            shutil.rmtree(_BIN, ignore_errors=True)
        else:
            for fault in faults:
                progress.note(f"a newer engine did not work, so the one from {suite} is used. {fault}")
            return
    remedy = f"Fix that, or install Docker Engine {OLDEST_ENGINE} or newer from Docker's own packages."
    raise HostError("no Docker engine from Debian works on this machine", *faults, remedy)


def start(settings: Settings) -> None:
    _RUNTIME.mkdir(exist_ok=True)
    for pid_file in _RUNTIME.rglob("*.pid"):
        if not _pid_if_ours(pid_file):
            pid_file.unlink()
    command = [
        str(_BIN / "dockerd"),
        f"--host=unix://{OWN_ENGINE_SOCKET}",
        f"--data-root={OWN_ENGINE_HOME / 'docker'}",
        f"--exec-root={_RUNTIME / 'docker'}",
        f"--pidfile={OWN_ENGINE_PID_FILE}",
        *_NO_NETWORK_CHANGES,
    ]
    variables = {**settings.client_variables(), "PATH": f"{_BIN}:/usr/sbin:/usr/bin:/sbin:/bin"}
    _LOG.touch(0o600)
    with _LOG.open("wb") as log:
        daemon = subprocess.Popen(
            command,
            cwd="/",
            env=variables,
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


def delete(settings: Settings) -> None:
    """Whatever is still mounted goes first, so that deleting cannot reach into someone's folder."""
    folders = (OWN_ENGINE_HOME.resolve(), _RUNTIME)
    points = [Path(line.split()[4]) for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    for point in reversed(points):
        if any(folder in point.parents for folder in folders):
            system.run("umount", point, settings=settings)
    for folder in filter(Path.exists, folders):
        shutil.rmtree(folder)
