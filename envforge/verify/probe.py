"""The program that a check runs in a container, and the files that such programs need there."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pygdbmi

from envforge.common import layout
from envforge.common.text import counted
from envforge.host.gpus import ContainerGpus
from envforge.render.runtime_files import RUNTIME

PROBES = RUNTIME / "checks"
SAMPLES = PROBES / "samples"
SAMPLES_IN_IMAGE = f"{layout.RUNTIME}/checks/samples"


@dataclass(frozen=True)
class Probe:
    id: str
    module: str
    """In `envforge.runtime.checks`."""
    expected: dict[str, Any]
    seconds: int
    python: str = layout.PYTHON
    why_skipped: str | None = None
    needs_gpu: bool = False
    needs_ptrace: bool = False
    compiles_op: bool = False
    loads_op: bool = False

    @property
    def command(self) -> list[str]:
        return [self.python, "-B", layout.RUNTIME, f"checks.{self.module}", json.dumps(self.expected)]


def too_few_gpus(needed: int, found: ContainerGpus) -> str | None:
    """The reason to skip what needs that many."""
    has = f"the container has {len(found.gpus)}" if found.gpus else found.why_none
    return f"the check needs {counted(needed, 'GPU')}, and {has}" if needed > len(found.gpus) else None


def probe_files() -> Iterator[tuple[Path, str]]:
    """Each with its path in the container."""
    # The image may be from a release that had no entry point.
    yield RUNTIME / "__main__.py", f"{layout.RUNTIME}/__main__.py"
    trees = {"checks": PROBES, "checks/libs/pygdbmi": Path(pygdbmi.__path__[0])}
    for name, root in trees.items():
        for path in [root, *sorted(root.rglob("*"))]:
            if "__pycache__" not in path.parts[len(root.parts) :]:
                yield path, (Path(layout.RUNTIME, name) / path.relative_to(root)).as_posix()
