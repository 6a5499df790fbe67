"""How an image's build downloads the source package of an extension."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from envforge.runtime.extensions.download import download
from envforge.runtime.extensions.recipe import Recipe

FILE = "ops-1.0+cpu.tar.gz"
LOGIN = "me:secret"


def recipe(**origin):
    return Recipe(name="ops", subdir="", build_type="release", jobs=None, env={}, before=[], **origin)


@pytest.fixture
def index(monkeypatch):
    """The address of an index that needs a login, and whose links are absolute."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            link = f'<a href="http://{address}/files/ops-1.0%2Bcpu.tar.gz#sha256=00">{FILE}</a>'
            pages = {"/simple/ops/": link, "/links.html": link, "/files/ops-1.0%2Bcpu.tar.gz": "the archive"}
            if self.headers["Authorization"] != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
                return self.send_error(401)
            if self.path not in pages:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            return self.wfile.write(pages[self.path].encode())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield address
        server.shutdown()


@pytest.mark.parametrize("path", ["simple", "links.html"])
def test_a_source_package_comes_from_the_machines_mirror_with_its_login(index, monkeypatch, path):
    monkeypatch.setenv("MIRROR", f"http://{LOGIN}@{index}/{path}")
    assert download(recipe(file=FILE, index=f"http://{index}/public", mirror="MIRROR")) == b"the archive"


def test_an_index_that_lacks_the_project_is_passed_over(index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"http://{LOGIN}@{index}/empty")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://{LOGIN}@{index}/simple")
    assert download(recipe(file=FILE)) == b"the archive"
    with pytest.raises(SystemExit, match=r"ops-2\.0\.tar\.gz is on no index"):
        download(recipe(file="ops-2.0.tar.gz"))


def test_a_refusal_is_not_taken_for_a_missing_file(index):
    with pytest.raises(requests.HTTPError, match="401"):
        download(recipe(file=FILE, index=f"http://{index}/simple"))
