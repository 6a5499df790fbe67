"""Runs a command in a running container as if it ran here: with its signals, its streams and the ssh agent.

`exec` starts in a fraction of a second, so this module imports little. runtime/session is its other half.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from envforge import runtime
from envforge.common import layout
from envforge.engine.exec_command import exec_command

_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
_SECONDS_TO_END = 10


class NotRunning(Exception):
    """The container has stopped or is gone. Nothing was run."""


def session_program(name: str) -> str:
    return Path(runtime.__file__).with_name("session").joinpath(name).read_text(encoding="utf-8")


def entering(command: Sequence[str]) -> list[str]:
    return ["/bin/bash", "-p", "-c", session_program("enter"), "envforge", *command]


def host_agent() -> str | None:
    path = os.environ.get("SSH_AUTH_SOCK")
    return path if path and Path(path).is_socket() else None


class Session:
    """While it is open, the container does not count as idle."""

    def __init__(self, program: str, container: str) -> None:
        self._exec_command = partial(exec_command, program, container)
        self._folder = f"/tmp/envforge-session-{os.urandom(6).hex()}"
        self._agents: dict[int, socket.socket] = {}
        self._sending = threading.RLock()
        control = [layout.TOOLS_PYTHON, "-IS", "-c", session_program("control.py"), self._folder]
        # In a session of its own, so that the terminal's Ctrl-C reaches only envforge.
        self._control = subprocess.Popen(
            [*self._exec_command(tty=False, workdir="/", variables=()), *control],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert self._control.stdout
        said = b""
        for line in self._control.stdout:
            if line.startswith(b"ready "):
                return
            said += line
        self._close()
        raise NotRunning(said.decode(errors="replace").strip())

    def run(self, command: Sequence[str], workdir: str, variables: Mapping[str, str]) -> int:
        """Returns the command's exit status, and closes the session."""
        own = [f"ENVFORGE_SESSION={self._folder}"]
        if host_agent():
            own.append(f"SSH_AUTH_SOCK={self._folder}/ssh-agent")
        tty = bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
        client = self._exec_command(tty=tty, workdir=workdir, variables=[*variables, *own])
        threading.Thread(target=self._serve_agent, daemon=True).start()
        try:
            with self._forwarding_signals():
                status = subprocess.call(
                    [*client, *entering(command)], env={**os.environ, **variables}, start_new_session=not tty
                )
        finally:
            self._close()
        return status if status >= 0 else 128 - status

    def _close(self) -> None:
        """The other half then ends whatever the command has left."""
        assert self._control.stdin
        with self._sending, contextlib.suppress(OSError):
            self._control.stdin.close()
        try:
            self._control.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self._control.kill()

    def _send(self, kind: str, number: int, data: bytes = b"") -> None:
        assert self._control.stdin
        with self._sending, contextlib.suppress(OSError, ValueError):  # the container may have stopped
            line = memoryview(f"{kind} {number} {data.hex()}\n".encode())
            while line:
                line = line[os.write(self._control.stdin.fileno(), line) :]

    @contextlib.contextmanager
    def _forwarding_signals(self) -> Iterator[None]:
        def forward(number: int, _: object) -> None:
            # Linux's number, which for SIGUSR1 and SIGUSR2 is not that of macOS.
            on_linux = {signal.SIGUSR1: 10, signal.SIGUSR2: 12}.get(signal.Signals(number), number)
            self._send("signal", on_linux)

        earlier = {}
        if threading.current_thread() is threading.main_thread():
            for number in _FORWARDED:
                if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    earlier[number] = signal.signal(number, forward)
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def _serve_agent(self) -> None:
        """Each client in the container gets a connection of its own to the host's agent."""
        for line in self._control.stdout or ():
            if not line.startswith(b"agent "):
                continue
            _, word, payload = line.decode().split(" ")
            number, data = int(word), bytes.fromhex(payload)
            try:
                if data:
                    self._agent_for(number).sendall(data)
                elif number in self._agents:
                    self._agents.pop(number).shutdown(socket.SHUT_RDWR)
            except OSError:
                self._send("agent", number)

    def _agent_for(self, number: int) -> socket.socket:
        if number not in self._agents:
            agent = socket.socket(socket.AF_UNIX)
            agent.connect(host_agent() or os.devnull)
            self._agents[number] = agent
            threading.Thread(target=self._relay_answers, args=(number, agent), daemon=True).start()
        return self._agents[number]

    def _relay_answers(self, number: int, agent: socket.socket) -> None:
        with agent, contextlib.suppress(OSError):
            while data := agent.recv(2**16):
                self._send("agent", number, data)
        self._send("agent", number)
