"""The engine that `setup` installs where there is none: Debian's, kept in one folder."""

import os
import platform
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from envforge.common.words import last_lines
from envforge.errors import HostError
from envforge.host.engine import OLDEST_ENGINE, NoEngine, connect
from envforge.host.engine_location import OWN_ENGINE_HOME, OWN_ENGINE_PID_FILE, OWN_ENGINE_SOCKET
from envforge.host.settings import Settings
from envforge.setup import system

_BIN = OWN_ENGINE_HOME / "bin"
_LOG = OWN_ENGINE_HOME / "dockerd.log"
_RUNTIME = OWN_ENGINE_PID_FILE.parent
_PACKAGES = ("docker.io", "containerd", "tini")
# Only these go on the daemon's PATH: Debian 13's runc needs a newer glibc than Debian 12 has.
_PROGRAMS = {
    "dockerd": "dockerd",
    "docker-proxy": "docker-proxy",
    "containerd": "containerd",
    "containerd-shim-runc-v2": "containerd-shim-runc-v2",
    "tini-static": "docker-init",
}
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


def install(settings: Settings) -> None:
    OWN_ENGINE_HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=OWN_ENGINE_HOME) as name:
        root, draft = Path(name, "root"), Path(name, "bin")
        Path(name).chmod(0o755)  # apt downloads as a user of its own
        _extract_packages(root, settings)
        draft.mkdir()
        for program, target in _PROGRAMS.items():
            shutil.copy(next(root.glob(f"**/*bin/{program}")), draft / target)
        draft.rename(_BIN)


def _extract_packages(root: Path, settings: Settings) -> None:
    """Unpacked, not installed: the packages would start a service that rewrites the firewall."""
    system.run("apt-get", "update", settings=settings)
    policy = system.run("apt-cache", "policy", "docker.io", settings=settings)
    candidate = re.search(r"Candidate: (?:\d+:)?(\d+)", policy)
    if candidate and int(candidate[1]) >= 24:
        root.mkdir()
        system.run("apt-get", "download", *_PACKAGES, cwd=root, settings=settings)
        for package in root.glob("*.deb"):
            system.run("dpkg-deb", "--extract", package, root, settings=settings)
    elif tuple(map(int, platform.libc_ver()[1].split("."))) >= (2, 34):
        include = f"--include={','.join(_PACKAGES)}"
        system.mmdebstrap("--variant=extract", include, "trixie", root, settings=settings)
    else:
        wanted = f"Docker Engine {OLDEST_ENGINE} or newer"
        remedy = f"Install {wanted} from Docker's own packages, then run this again."
        raise HostError("this release is too old for the engine that envforge installs", remedy)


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
            daemon.terminate()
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
