"""Becomes a Python program under a native debugger: as a launcher's worker, or connected to debugpy, or both.

A launcher's workers are its children, which gdb does not follow. So the launcher runs on the side, and its
worker of the wanted rank hands its variables and arguments to this process, which takes its place.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_SECONDS_FOR_THE_EDITOR = 120


def take_a_workers_place(launcher: list[str], rank: int, target: list[str], args: list[str]) -> list[str]:
    """Returns the worker's arguments, to which the launcher may have added."""
    folder = Path(tempfile.mkdtemp(prefix="envforge-worker-"))
    request = {"folder": str(folder), "pid": os.getpid(), "rank": rank, "target": target}
    worker = str(Path(__file__).with_name("worker.py"))
    # A session of its own keeps the launcher from the Ctrl-C that is meant for gdb.
    supervisor = subprocess.Popen(
        [sys.executable, worker, sys.executable, "-m", *launcher, worker, *args],
        env={**os.environ, "ENVFORGE_SUPERVISE": json.dumps(request)},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    while not (folder / "place.json").exists():
        if supervisor.poll() is not None:
            sys.exit(f"{launcher[0]} ended without starting a worker of rank {rank}")
        time.sleep(0.05)
    place = json.loads((folder / "place.json").read_text())
    os.environ.clear()
    os.environ.update(place["env"])
    os.chdir(place["cwd"])
    return list(place["args"])


def wait_for_listener(port: int) -> None:
    """Without connecting, which debugpy would take for the program."""
    deadline = time.monotonic() + _SECONDS_FOR_THE_EDITOR
    while f":{port:04X} 00000000:0000 0A" not in Path("/proc/net/tcp").read_text():
        if time.monotonic() > deadline:
            sys.exit(f"debugpy never listened on port {port}.")
        time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--debugpy", type=int, metavar="PORT")
    parser.add_argument("--rank", type=int, default=0)
    parser.add_argument("--launcher", action="append", help="the module, then each of its arguments")
    split = sys.argv.index("--")
    options, command = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    length = 2 if command[0] == "-m" else 1
    target, args = command[:length], command[length:]
    if options.launcher:
        args = take_a_workers_place(options.launcher, options.rank, target, args)
    if options.debugpy:
        wait_for_listener(options.debugpy)
        connect = ["--connect", f"127.0.0.1:{options.debugpy}", "--wait-for-client"]
        target = ["-Xfrozen_modules=off", "-m", "debugpy", *connect, *target]
    os.execv(sys.executable, [sys.executable, "-u", *target, *args])


if __name__ == "__main__":
    main()
