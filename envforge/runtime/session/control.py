"""Usage: control.py FOLDER

Runs beside each command of `shell` and `exec`, and does what the engine's `exec` does not: it passes on
signals, ends the command when envforge goes away, and carries the host's ssh agent into the container.

envforge talks to it over standard input and output, in lines of `KIND NUMBER HEX`.
"""

import contextlib
import os
import select
import signal
import socket
import sys
import time
from pathlib import Path

_GRACE_SECONDS = 2


def send(kind: str, number: int = 0, data: bytes = b"") -> None:
    sys.stdout.write(f"{kind} {number} {data.hex()}\n")
    sys.stdout.flush()


def leader(folder: Path, patience: float) -> int | None:
    """The command's process, which the engine makes the leader of a session. It may be about to start."""
    deadline = time.monotonic() + patience
    while True:
        with contextlib.suppress(OSError, ValueError):
            return int((folder / "pid").read_text())
        if time.monotonic() >= deadline:
            return None
        time.sleep(0.01)


def members(session: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, its_session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            if int(its_session) == session and state != b"Z":
                found.append(int(stat.parent.name))
    return found


def kill(processes: list[int], number: int) -> None:
    for process in processes:
        with contextlib.suppress(OSError):
            os.kill(process, number)


def hang_up(session: int) -> None:
    """As when a terminal closes. If the command itself was still running, nothing may ignore that."""
    processes = members(session)
    kill(processes, signal.SIGHUP)
    kill(processes, signal.SIGCONT)
    if session in processes:
        deadline = time.monotonic() + _GRACE_SECONDS
        while members(session) and time.monotonic() < deadline:
            time.sleep(0.05)
        kill(members(session), signal.SIGKILL)


def serve(folder: Path) -> None:
    """Returns when envforge closes standard input, or dies."""
    agent = socket.socket(socket.AF_UNIX)
    agent.bind(str(folder / "ssh-agent"))
    agent.listen()
    clients: dict[int, socket.socket] = {}
    unread, last_number = b"", 0
    send("ready")
    while True:
        readable = select.select([0, agent, *clients.values()], [], [])[0]  # type: ignore[type-var]
        for number, client in list(clients.items()):
            if client in readable:
                data = b""
                with contextlib.suppress(OSError):
                    data = client.recv(2**16)
                send("agent", number, data)
                if not data:
                    clients.pop(number).close()
        if agent in readable:
            last_number += 1
            clients[last_number] = agent.accept()[0]
        if 0 in readable:
            if not (chunk := os.read(0, 2**16)):
                return
            *lines, unread = (unread + chunk).split(b"\n")
            for line in lines:
                kind, word, payload = line.decode().split(" ")
                obey(kind, int(word), bytes.fromhex(payload), folder, clients)


def obey(kind: str, number: int, data: bytes, folder: Path, clients: dict[int, socket.socket]) -> None:
    if kind == "signal":
        if process := leader(folder, _GRACE_SECONDS):
            kill([-process], number)
    elif number in clients and data:
        with contextlib.suppress(OSError):
            clients[number].sendall(data)
    elif number in clients:
        clients.pop(number).close()


def main(folder: Path) -> None:
    folder.mkdir(mode=0o700)
    try:
        serve(folder)
    finally:
        # From here on, a command that has not started yet cannot write its pid, and does not start.
        folder = folder.rename(f"{folder}.ended")
        if session := leader(folder, 0):
            hang_up(session)
        for path in folder.iterdir():
            path.unlink()
        folder.rmdir()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
