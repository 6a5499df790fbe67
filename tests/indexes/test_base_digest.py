"""The base's digest, asked of a loopback registry by the real buildx."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support.cli import snapshot, write

MEDIA_TYPE = "application/vnd.oci.image.index.v1+json"


class Registry(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", MEDIA_TYPE)
        self.send_header("Content-Length", str(len(self.server.manifest)))
        self.send_header("Docker-Content-Digest", self.server.digest)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.manifest)

    def log_message(self, *_):
        pass


def push(server, label):
    content = {"schemaVersion": 2, "mediaType": MEDIA_TYPE, "manifests": [], "annotations": {"label": label}}
    server.manifest = json.dumps(content).encode()
    server.digest = f"sha256:{hashlib.sha256(server.manifest).hexdigest()}"
    return server.digest


@pytest.fixture
def registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_the_digest_is_optional_and_then_moves_only_on_upgrade(cli, registry, monkeypatch):
    base = f"127.0.0.1:{registry.server_port}/base:1"
    first = push(registry, "first")
    write("envforge.yaml", f"base: {base}")
    cli("lock").ok()
    assert "digest" not in Path("envforge.lock").read_text()

    monkeypatch.setenv("ENVFORGE_REGISTRY", "default")
    cli("lock", "--locked").ok()
    cli("lock").ok()
    second = push(registry, "second")
    write("envforge.yaml", f"base: {base}\npackages: {{pip: [six]}}")
    cli("render").ok()
    assert f"ARG BASE={base}@{first}\n" in Path(".devcontainer/Dockerfile").read_text()
    cli("lock", "--upgrade").ok()
    assert second in Path("envforge.lock").read_text()

    monkeypatch.setenv("ENVFORGE_REGISTRY", "none")
    cli("lock", "--upgrade").ok()
    assert second in Path("envforge.lock").read_text()


def test_a_mirror_gives_the_digest_and_is_named_in_no_shared_file(cli, registry, monkeypatch, workspace):
    digest, mirror = push(registry, "first"), f"127.0.0.1:{registry.server_port}"
    monkeypatch.setenv("ENVFORGE_REGISTRY_MIRROR", f"{mirror}/hub")
    write("envforge.yaml", "base: ubuntu:24.04")
    cli("lock").ok()
    assert registry.paths == []  # `registry: none` covers the mirror too

    monkeypatch.setenv("ENVFORGE_REGISTRY", "default")
    cli("lock").ok()
    cli("render").ok()
    assert "/v2/hub/library/ubuntu/manifests/24.04" in registry.paths
    assert f"ARG BASE=ubuntu:24.04@{digest}\n" in Path(".devcontainer/Dockerfile").read_text()
    naming = {name for name, content in snapshot(workspace).items() if mirror.encode() in content}
    assert naming == {".devcontainer/compose.local.yaml"}
