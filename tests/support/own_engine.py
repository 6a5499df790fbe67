"""A second engine, for tests that would harm the machine's: it has its own disk, network and socket."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from envforge.host.engine_location import OWN_ENGINE_HOME
from support.cli import docker, execute, write
from support.faults import require_root, wait_until

_START = """
mkdir data
[ -z "$2" ] || mount -t tmpfs none "$2"
[ -z "$1" ] || mount -t tmpfs -o "size=$1" none data
exec dockerd --host="unix://$PWD/sock" --data-root="$PWD/data" --exec-root="$PWD/run" --pidfile="$PWD/pid" \
    --config-file=config.json --containerd-namespace="test-$$" --containerd-plugins-namespace="plugins-$$" \
    --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false >log 2>&1
"""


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
def own_engine(disk_size="", *, online=False, containerd_store=False, blind_to=""):
    """One that is online shares the machine's network."""
    assert not (online and Path("/sys/class/net/docker0").exists()), "this engine would delete docker0"
    require_root("start an engine")
    path = f"{OWN_ENGINE_HOME}/bin:{os.environ['PATH']}:/usr/sbin"
    folder = Path(tempfile.mkdtemp())  # a socket's path must be short
    write(folder / "config.json", json.dumps({"features": {"containerd-snapshotter": containerd_store}}))
    command = [
        "unshare",
        "--mount",
        *["--net"] * (not online),
        "sh",
        "-ec",
        _START,
        "sh",
        disk_size,
        blind_to,
    ]
    with subprocess.Popen(command, cwd=folder, env={**os.environ, "PATH": path}) as daemon:
        engine = OwnEngine(daemon, folder)
        try:
            wait_until(
                lambda: daemon.poll() is not None or execute("docker", "ps", env=engine.env).status == 0
            )
            assert daemon.poll() is None, (folder / "log").read_text()
            yield engine
        finally:
            daemon.terminate()
            daemon.wait()
            shutil.rmtree(folder)
