"""A restricted network on the loopback: mirrors with a password and a private CA, and a proxy."""

import base64
import os
import select
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urlsplit

import requests

from support.cli import execute, write
from support.packages import make_wheel

# Each word is one that no encoding changes, so a search for it finds the password however it is spelled.
WORDS = ("Zq7xkw", "Vb3jmy")
PASSWORD = f"{WORDS[0]}@ :/#%$'&\\+{WORDS[1]}"
LOGIN = f"me:{quote(PASSWORD, safe='')}"
TOKEN = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
# conda's own command cannot send a password with such characters, so a mirror takes this one too.
PLAIN_LOGIN = f"me:{''.join(WORDS)}"
PLAIN_TOKEN = base64.b64encode(PLAIN_LOGIN.encode()).decode()
TRACES = (*WORDS, TOKEN, PLAIN_TOKEN)


def leaks(*texts):
    return [line for text in texts for line in text.splitlines() if any(trace in line for trace in TRACES)]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], OSError):  # a client may hang up, or refuse the certificate
            super().handle_error(request, address)


@contextmanager
def running(handler, certificate=None, **attributes):
    with _Server(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        scheme = "https" if certificate else "http"
        server.host = f"127.0.0.1:{server.server_port}"
        server.bare_url, server.url = f"{scheme}://{server.host}", f"{scheme}://{LOGIN}@{server.host}"
        vars(server).update(attributes, served=[])
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Answering(BaseHTTPRequestHandler):
    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {**headers, "Content_Length": len(body), "Connection": "close"}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Mirror(_Answering, SimpleHTTPRequestHandler):
    def send_head(self):
        if self.headers.get("Authorization") not in (f"Basic {TOKEN}", f"Basic {PLAIN_TOKEN}"):
            return self.answer(401, WWW_Authenticate='Basic realm="mirror"')
        self.server.served.append(self.path)
        if "git-upload-pack" in self.path:
            return self._git()
        folder, _, rest = self.path[1:].partition("/")
        upstream = self.server.upstreams.get(folder)
        if not upstream or Path(self.translate_path(self.path)).exists():
            return super().send_head()
        if upstream.startswith("https:"):
            return self.answer(302, Location=f"{upstream}/{rest}")
        fetched = requests.get(f"{upstream}/{rest}", timeout=60)  # no client follows https to http
        return self.answer(fetched.status_code, fetched.content)

    do_POST = SimpleHTTPRequestHandler.do_GET

    def _git(self):
        path, _, query = self.path.partition("?")
        request = {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
        request |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "GIT_HTTP_EXPORT_ALL": "1"}
        output = subprocess.check_output(
            ["git", "http-backend"],
            input=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            env={**os.environ, **request, "GIT_PROJECT_ROOT": str(self.directory)},
        )
        head, _, body = output.partition(b"\r\n\r\n")
        return self.answer(200, body, **dict(line.split(": ") for line in head.decode().splitlines()))


def mirror(root, certificate=None, upstreams=()):
    """Serves `root` to those with the password. What a folder of it lacks comes from that one's upstream."""
    return running(partial(_Mirror, directory=root), certificate, upstreams=dict(upstreams))


class _Proxy(_Answering):
    def do_CONNECT(self):
        self._relay(urlsplit(f"//{self.path}"), b"")

    def do_GET(self):
        url = urlsplit(self.path)
        kept = (
            f"{k}: {v}\r\n" for k, v in self.headers.items() if not k.lower().startswith(("proxy-", "conn"))
        )
        start = f"{self.command} {url.path}{'?' * bool(url.query)}{url.query} HTTP/1.0\r\n"
        self._relay(url, f"{start}{''.join(kept)}\r\n".encode())

    do_HEAD = do_GET

    def _relay(self, url, request):
        if self.headers.get("Proxy-Authorization") != f"Basic {TOKEN}":
            return self.answer(407, Proxy_Authenticate='Basic realm="proxy"')
        self.server.served.append(url.netloc)
        try:
            far = socket.create_connection((url.hostname, url.port or 80))
        except OSError:
            return self.answer(502)
        with far, suppress(OSError):
            far.sendall(request)
            self.wfile.write(b"" if request else b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)
        return None


def proxy():
    """Serves those with the password, and notes the hosts that they ask for."""
    return running(_Proxy)


def private_ca(folder, trusted):
    """A server's key and certificate, and a bundle of the `trusted` one's CAs and the one that signed it."""
    folder.mkdir()
    new = ("openssl", "req", "-x509", "-nodes", "-days=2", "-newkey=ec", "-pkeyopt=ec_paramgen_curve:P-256")
    ca = ("-subj=/CN=Test CA", "-addext=keyUsage=keyCertSign", "-keyout=ca.key", "-out=ca.pem")
    signed = ("-subj=/CN=mirror", "-CA=ca.pem", "-CAkey=ca.key", "-keyout=key.pem", "-out=server.pem")
    leaf = ("-addext=subjectAltName=IP:127.0.0.1", "-addext=basicConstraints=CA:FALSE")
    execute(*new, *ca, cwd=folder).ok()
    execute(*new, *signed, *leaf, cwd=folder).ok()
    certificate = write(
        folder / "both.pem", (folder / "key.pem").read_text() + (folder / "server.pem").read_text()
    )
    return certificate, write(folder / "bundle.pem", trusted.read_bytes() + (folder / "ca.pem").read_bytes())


_BACKEND = """import glob, shutil
def build_wheel(folder, *_, **__):
    return shutil.copy(glob.glob("*.whl")[0], folder).rpartition("/")[2]
"""


def git_package(folder, name):
    """A repository for a mirror to serve; its commit is returned. Its build needs no index."""
    make_wheel(folder, name, "1.0")
    write(folder / "backend.py", _BACKEND)
    system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    write(folder / "pyproject.toml", f'[project]\nname = "{name}"\nversion = "1.0"\n{system}')
    git = ("git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.com")
    for command in ("init --quiet", "add .", "commit --quiet --message=first"):
        execute(*git, *command.split()).ok()
    return execute(*git, "rev-parse", "HEAD").out.strip()
