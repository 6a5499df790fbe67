"""How envforge's own time and memory grow with ten times the packages, launch entries or variants."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from sides import Measurement, require
from support.cli import ENVFORGE, write
from support.packages import make_wheel

_PYTHONS = ("3.10", "3.11", "3.12", "3.13")
_COMPILERS = ("gcc-11", "gcc-12", "gcc-13", "gcc-14", "system")


def _packages(folder: Path, times: int) -> tuple[dict[str, object], str]:
    names = [f"envforge-made-up-{number}" for number in range(50 * times)]
    for name in names:
        make_wheel(folder / "wheels", name, "1.0")
    return {"packages": {"pip": names}}, names[-1]


def _launch_entries(folder: Path, times: int) -> tuple[dict[str, object], str]:
    write(folder / "train.py", "pass\n")
    entries = [{"name": f"entry-{number}", "program": "train.py"} for number in range(20 * times)]
    return {"launch": entries}, entries[-1]["name"]


def _variants(folder: Path, times: int) -> tuple[dict[str, object], str]:
    pairs = [{"python": python, "compiler": compiler} for python in _PYTHONS for compiler in _COMPILERS]
    return {"matrix": {"include": pairs[: 2 * times]}}, pairs[2 * times - 1]["compiler"]


_KINDS: dict[str, Callable[[Path, int], tuple[dict[str, object], str]]] = {
    "500 packages to 50": _packages,
    "200 launch entries to 20": _launch_entries,
    "20 variants to 2": _variants,
}
"""Each gives a spec, and a word that shows that the last of them was rendered."""


def _cost(folder: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the largest process's megabytes."""
    (folder / "wheels").mkdir(exist_ok=True)
    env, started = {**os.environ, "ENVFORGE_WHEEL_FOLDERS": str(folder / "wheels")}, time.monotonic()
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([*ENVFORGE, *arguments], cwd=folder, env=env, stdout=log, stderr=log) as process,
    ):
        _, status, usage = os.wait4(process.pid, 0)
    require(status == 0, f"`{arguments[0]}` failed: {(folder / 'log').read_text()}")
    return time.monotonic() - started, usage.ru_maxrss / 1024


def ten_times_the_work(scratch: Path, large_first: bool) -> Iterator[Measurement]:
    for kind, make in _KINDS.items():
        costs = {}
        for times in (10, 1) if large_first else (1, 10):
            folder = Path(tempfile.mkdtemp(dir=scratch))
            spec, last = make(folder, times)
            write(folder / "envforge.yaml", json.dumps(spec))
            costs[times] = (*_cost(folder, "lock"), *_cost(folder, "render", "--locked"))
            rendered = (path.read_text() for path in folder.glob(".*/**/*") if path.is_file())
            require(any(last in text for text in rendered), f"{last} was not rendered")
        units = ("`lock`, seconds", "`lock`, MB", "`render`, seconds", "`render`, MB")
        for unit, large, small in zip(units, costs[10], costs[1], strict=True):
            yield f"{kind}: {unit}", large, small
