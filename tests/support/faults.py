"""Things that go wrong, each on something of the test's own."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.cli import ENVFORGE, Result, docker, execute


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"it did not happen in {seconds} s"
        time.sleep(0.1)


def is_running(word):
    """Whether a process, in a container or not, has that word in its command line."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if word.encode() in path.read_bytes():
                return True
    return False


def require_root(why):
    if os.geteuid() != 0 and not os.environ.get("CI"):
        pytest.skip(f"only root can {why}")


class Started(subprocess.Popen):
    """envforge, while it runs. It leads a process group, as a shell's job does."""

    def __init__(self, *arguments, env=None):
        super().__init__(
            [*ENVFORGE, *map(str, arguments)],
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A suite that was started in the background ignores SIGINT, and so would its children.
            preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
        )

    def __exit__(self, *details):
        self.terminate()
        super().__exit__(*details)

    def wait_for(self, words):
        said = []
        while words not in (line := self.stderr.readline()):
            assert line, f"it ended without saying {words!r}:\n{''.join(said)}"
            said.append(line)

    def press_ctrl_c(self):
        os.killpg(self.pid, signal.SIGINT)

    def result(self, stdin=""):
        out, err = self.communicate(stdin, timeout=120)
        assert "Traceback" not in err
        return Result(self.returncode, out, err)


class SocketForwarder:
    """Joins each connection of a listener to a Unix socket."""

    def __init__(self, listener, target):
        self._listener, self._target, self._connections = listener, str(target), []
        threading.Thread(target=self._accept, daemon=True).start()

    def drop_connections(self):
        # Only those that are open now: envforge connects again as soon as the first one ends.
        dropped, self._connections = self._connections, []
        for connection in dropped:
            with contextlib.suppress(OSError), connection:
                connection.shutdown(socket.SHUT_RDWR)

    def close(self):
        with contextlib.suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
        self.drop_connections()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.socket(socket.AF_UNIX)
                server.connect(self._target)
                self._connections += [client, server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    @staticmethod
    def _copy(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(2**16):
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_WR)


class Forwarder(SocketForwarder):
    """A way to the engine that can be closed, as if the engine had gone."""

    def __init__(self, path):
        self.env = {"DOCKER_HOST": f"unix://{path}"}
        engine = docker("context", "inspect", "--format={{.Endpoints.docker.Host}}").removeprefix("unix://")
        super().__init__(socket.create_server(str(path), family=socket.AF_UNIX), engine)


class _Spoiler(SimpleHTTPRequestHandler):
    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if not path.is_file():
            self.send_response(302)
            self.send_header("Location", self.server.redirect + self.path)
            self.send_header("Content-Length", "0")
            return self.end_headers()
        data, fault = path.read_bytes(), self.server.fault
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(data[: len(data) // 2] if fault else data)
            if fault == "stall":
                self.server.has_stalled.set()
                self.rfile.read()
        return None

    def log_message(self, *_):
        pass


@contextmanager
def spoiling(root, redirect=""):
    """A server that stops half way through each file while its `fault` is "cut" or "stall"."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Spoiler, directory=root)) as server:
        server.fault, server.redirect, server.has_stalled = None, redirect, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class SmallDisk:
    """A tmpfs that only the commands run through `execute` see at its folder; others see it at `outside`."""

    def __init__(self, folder, holder):
        self.folder, self._holder = folder, holder
        self.outside = Path(f"/proc/{holder}/root{folder}")

    def execute(self, *command, **options):
        return execute("nsenter", f"--target={self._holder}", "--mount", "--wd", *command, **options)

    def fill(self, leaving=0):
        self.free()
        disk = os.statvfs(self.outside)
        (self.outside / "filler").write_bytes(bytes(disk.f_bavail * disk.f_frsize - leaving))

    def free(self):
        (self.outside / "filler").unlink(missing_ok=True)


@contextmanager
def small_disk(folder):
    require_root("mount a disk")
    folder.mkdir()
    script = 'mount -t tmpfs -o size=2m none "$0"; echo ready; read -r _'
    command = ["unshare", "--mount", "sh", "-ec", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "ready\n"
        yield SmallDisk(folder, holder.pid)
