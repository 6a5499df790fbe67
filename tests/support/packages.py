"""Made-up wheels, and a loopback server to stand for an index or a mirror."""

import base64
import hashlib
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import yaml

PASSWORD = "s3cret-of-this-machine"
NOTHING_LISTENS = "http://127.0.0.1:9"


def make_wheel(folder, name, version, requires=(), code="", files=(), tag="py3-none-any"):
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    files = {
        **dict(files),
        f"{module}/__init__.py": f"__version__ = {version!r}\n{code}",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        + "".join(f"Requires-Dist: {requirement}\n" for requirement in requires),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{module}-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, text in files.items():
            wheel.writestr(zipfile.ZipInfo(member), text)
    return path


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def publish(root, name, version, requires=(), path="cpu", **contents):
    """As PyTorch's index lays a wheel out."""
    wheel = make_wheel(root / path / name, name, version, requires, **contents)
    links = (f'<a href="{quote(w.name)}#sha256={sha256(w)}">{w.name}</a>' for w in wheel.parent.glob("*.whl"))
    (wheel.parent / "index.html").write_text(f"<html><body>{''.join(links)}</body></html>")
    return wheel


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        self.server.paths.append(self.path)
        expected = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        if self.server.has_password and self.headers.get("Authorization") != expected:
            return self.send_error(401)
        if self.server.redirect and not Path(self.translate_path(self.path)).exists():
            self.send_response(302)
            self.send_header("Location", self.server.redirect + self.path)
            self.send_header("Content-Length", "0")
            return self.end_headers()
        return super().send_head()

    def log_message(self, *_):
        pass


@contextmanager
def serving(root, *, has_password=False, redirect=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=root)) as server:
        server.paths, server.has_password, server.redirect = [], has_password, redirect
        server.url = f"http://{f'me:{PASSWORD}@' * has_password}127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def locked(section, path="envforge.lock", *, variant="default", platform="linux/amd64"):
    platforms = yaml.safe_load(Path(path).read_text())["environments"][variant]["platforms"]
    return {package["name"]: package for package in platforms[platform][section]["packages"]}
