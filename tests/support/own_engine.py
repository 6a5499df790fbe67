"""A second engine, for tests that would harm the machine's: it has its own disk, network and socket."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from envforge.engine.docker.location import OWN_ENGINE_HOME
from support.cli import docker, execute, write
from support.faults import require_root, wait_until

_START = """
mkdir data
[ -z "$BLIND_TO" ] || mount -t tmpfs none "$BLIND_TO"
[ -z "$DISK_SIZE" ] || mount -t tmpfs -o "size=$DISK_SIZE" none data
[ ! -f resolv.conf ] || mount --bind resolv.conf /etc/resolv.conf
exec dockerd --host="unix://$PWD/sock" --data-root="$PWD/data" --exec-root="$PWD/run" --pidfile="$PWD/pid" \
    --config-file=config.json --containerd-namespace="test-$$" --containerd-plugins-namespace="plugins-$$" \
    "$@" >log 2>&1
"""
_NO_BRIDGE = "--bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false"
_SLIRP_RESOLVER = "nameserver 10.0.2.3\n"


@dataclass
class OwnEngine:
    daemon: subprocess.Popen
    folder: Path

    @property
    def env(self):
        """With a state of its own, since `clean` takes that too."""
        return {"DOCKER_HOST": f"unix://{self.folder}/sock", "ENVFORGE_STATE": str(self.folder / "state")}

    @property
    def disk(self):
        return Path(f"/proc/{self.daemon.pid}/root{self.folder}/data")

    def docker(self, *arguments, **options):
        return docker(*arguments, env=self.env, **options)

    def copy_in(self, *images):
        script = 'docker save "$@" | docker --host="$0" load'
        execute("sh", "-ec", script, self.env["DOCKER_HOST"], *images).ok()


@contextmanager
def own_engine(
    disk_size="",
    *,
    online=False,
    bridge=False,
    containerd_store=False,
    blind_to="",
    programs=OWN_ENGINE_HOME / "bin",
):
    """One that is online shares the machine's network. A bridge and its firewall stay in a namespace."""
    assert not (online and bridge), "this engine would change the machine's firewall"
    assert not (online and Path("/sys/class/net/docker0").exists()), "this engine would delete docker0"
    require_root("start an engine")
    folder = Path(tempfile.mkdtemp())  # a socket's path must be short
    write(folder / "config.json", json.dumps({"features": {"containerd-snapshotter": containerd_store}}))
    if bridge:
        write(folder / "resolv.conf", _SLIRP_RESOLVER)
    namespaces = ["--mount"] if online else ["--mount", "--net"]
    flags = [] if bridge else _NO_BRIDGE.split()
    env = {
        **os.environ,
        "PATH": f"{programs}:{os.environ['PATH']}:/usr/sbin",
        "DISK_SIZE": disk_size,
        "BLIND_TO": str(blind_to),
    }
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder)
        command = ["unshare", *namespaces, "sh", "-ec", _START, "sh", *flags]
        daemon = stack.enter_context(_running(command, cwd=folder, env=env))
        engine = OwnEngine(daemon, folder)
        wait_until(lambda: daemon.poll() is not None or execute("docker", "ps", env=engine.env).status == 0)
        assert daemon.poll() is None, (folder / "log").read_text()
        if bridge:
            stack.enter_context(_uplink(daemon.pid))
        yield engine


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def _uplink(pid):
    """Joins that process's network to the machine's, with no change to the machine's routes."""
    command = ["slirp4netns", "--configure", "--mtu=65520", "--disable-host-loopback", str(pid), "tap0"]
    with _running(command, stdout=subprocess.DEVNULL):
        wait_until(lambda: "tap0\t00000000" in Path(f"/proc/{pid}/net/route").read_text())
        yield
