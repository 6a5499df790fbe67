"""The launcher's side of start.py: the launcher's supervisor, and the script that each worker starts as."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

_RANK_VARIABLES = ("RANK", "PADDLE_TRAINER_ID", "OMPI_COMM_WORLD_RANK", "LOCAL_RANK")
_SECONDS_TO_FINISH = 5


def supervise(request: Any, command: list[str]) -> None:
    """The other ranks would wait for ever for one that the debugger has killed."""
    with subprocess.Popen(command, env={**os.environ, "ENVFORGE_WORKER": json.dumps(request)}) as launcher:
        while launcher.poll() is None and is_running(request["pid"]):
            time.sleep(0.1)
        try:
            launcher.wait(_SECONDS_TO_FINISH)
        except subprocess.TimeoutExpired:
            launcher.terminate()
    shutil.rmtree(request["folder"], ignore_errors=True)


def work(request: Any, args: list[str]) -> None:
    rank = next((int(os.environ[name]) for name in _RANK_VARIABLES if name in os.environ), 0)
    if rank != request["rank"] or not claim(Path(request["folder"], "claimed")):
        os.execv(sys.executable, [sys.executable, "-u", *request["target"], *args])
    draft = Path(request["folder"], "claimed")
    draft.write_text(json.dumps({"env": dict(os.environ), "cwd": str(Path.cwd()), "args": args}))
    os.link(draft, draft.with_name("place.json"))
    while is_running(request["pid"]):
        time.sleep(0.1)


def claim(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


if __name__ == "__main__":
    if "ENVFORGE_SUPERVISE" in os.environ:
        supervise(json.loads(os.environ.pop("ENVFORGE_SUPERVISE")), sys.argv[1:])
    else:
        work(json.loads(os.environ.pop("ENVFORGE_WORKER")), sys.argv[1:])
