"""Debian's docker-registry on loopback, and a BuildKit that buildx takes for a remote one."""

import json
import os
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import requests

from support.cli import TOOLS, docker, write
from support.faults import wait_until

USER, PASSWORD = "me", "s3cret-of-the-registry"
_HTPASSWD = "me:$2b$04$tYLSmCAPieEN/CVb4/atFeYpaWVIH1CoY/4J2vQUfwJFdF0rwAVjm"
_MANIFESTS = (
    "application/vnd.docker.distribution.manifest.v2+json, application/vnd.oci.image.manifest.v1+json"
)


@dataclass
class Registry:
    host: str

    def get(self, path):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(
                f"http://{self.host}/v2/{path}", auth=(USER, PASSWORD), headers={"Accept": _MANIFESTS}
            )

    def tags(self, name):
        return set(self.get(f"{name}/tags/list").json().get("tags") or ())

    def digest(self, name, tag):
        return self.get(f"{name}/manifests/{tag}").headers["Docker-Content-Digest"]

    def labels(self, name, tag):
        config = self.get(f"{name}/manifests/{tag}").json()["config"]["digest"]
        return self.get(f"{name}/blobs/{config}").json()["config"]["Labels"]


@contextmanager
def registry(*, has_password=False):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    with tempfile.TemporaryDirectory() as name:
        folder, host = Path(name), f"127.0.0.1:{address[1]}"
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": name}},
            "http": {"addr": host},
        }
        if has_password:
            config["auth"] = {"htpasswd": {"realm": "test", "path": str(write(folder / "users", _HTPASSWD))}}
        command = [TOOLS / "bin/docker-registry", "serve", write(folder / "config.yml", json.dumps(config))]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                wait_until(lambda: _listens(address))
                yield Registry(host)
            finally:
                process.terminate()


def _listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@contextmanager
def remote_builder(engine, name):
    """The engine's BuildKit, behind a socket of its own. Yields the variables under which buildx knows it."""
    path, env = engine.folder / "buildkit", {"BUILDX_CONFIG": str(engine.folder / "buildx")}
    children = []

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    command, variables = ["docker", "buildx", "dial-stdio"], {**os.environ, **engine.env}
                    children.append(
                        subprocess.Popen(command, stdin=connection, stdout=connection, env=variables)
                    )

    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        threading.Thread(target=serve, daemon=True).start()
        docker("buildx", "create", f"--name={name}", "--driver=remote", f"unix://{path}", env=env)
        try:
            yield env
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            for child in children:
                child.terminate()
                child.wait()
