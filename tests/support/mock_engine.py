"""An engine's API and a `docker` command that say what the engines of other machines would."""

import _socket
import json
import os
import re
import socket
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from support.cli import write

INFO = {
    "ServerVersion": "28.5.2",
    "OperatingSystem": "Debian GNU/Linux 12 (bookworm)",
    "Architecture": "x86_64",
    "NCPU": 2,
    "MemTotal": 2**33,
    "DockerRootDir": "/var/lib/docker",
    "SecurityOptions": ["name=seccomp,profile=builtin"],
    "Runtimes": {},
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        path = re.sub(r"^/v[\d.]+", "", unquote(url.path))
        answer = self.server.routes.get(path, (404, {"message": f"there is no {path}"}))
        if callable(answer):
            answer = answer(dict(parse_qsl(url.query)))
        status, content = answer if isinstance(answer, tuple) else (200, answer)
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def mock_engine(folder, monkeypatch, api_version="1.51", **info):
    """Yields its answers by path. Each is JSON, a status with JSON, or a function of the query."""
    path, other_connect = str(folder / "mock.sock"), socket.socket.connect

    def connect(self, address):
        return (_socket.socket.connect if address == path else other_connect)(self, address)

    monkeypatch.setattr(socket.socket, "connect", connect)  # the offline tests refuse every other address
    monkeypatch.setenv("DOCKER_HOST", f"unix://{path}")
    with socketserver.ThreadingUnixStreamServer(path, _Handler) as server:
        server.routes = {
            "/_ping": "OK",
            "/version": {"ApiVersion": api_version},
            "/info": INFO | info,
            "/networks": [{"Id": "1", "Name": "bridge"}],
            "/containers/json": [],
            "/images/json": [],
            "/volumes": {"Volumes": []},
        }
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.routes
        finally:
            server.shutdown()


def stub_docker(folder, monkeypatch, cases=""):
    """`cases` are branches of a shell's `case "$*"`. Any other command succeeds and prints nothing."""
    write(folder / "bin/docker", f'#!/bin/sh\ncase "$*" in\n{cases}\nesac\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
