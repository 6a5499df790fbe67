"""A check that is a script, and the files that such scripts need in a container."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pygdbmi

from envforge.common import layout
from envforge.host.gpus import ContainerGpus

PROBES = Path(__file__).with_name("probes")
SAMPLES = Path(__file__).with_name("samples")
_IN_IMAGE = "/opt/envforge/checks"
SAMPLES_IN_IMAGE = f"{_IN_IMAGE}/samples"


@dataclass(frozen=True)
class Probe:
    id: str
    script: str
    expected: dict[str, Any]
    seconds: int
    python: str = layout.PYTHON
    why_skipped: str | None = None
    loads_op: bool = False
    """Whether it uses the op that the `extension` check compiles."""
    needs_ptrace: bool = False

    @property
    def command(self) -> list[str]:
        return [self.python, f"{_IN_IMAGE}/probes/{self.script}", json.dumps(self.expected)]


def too_few_gpus(needed: int, found: ContainerGpus) -> str | None:
    """The reason to skip what needs that many."""
    has = f"the container has {len(found.gpus)}" if found.gpus else found.why_none
    return f"it needs {needed} GPU{'s' * (needed > 1)}, and {has}" if needed > len(found.gpus) else None


def probe_files() -> Iterator[tuple[Path, str]]:
    """Each with its path in the container."""
    trees = {"probes": PROBES, "samples": SAMPLES, "probes/pygdbmi": Path(pygdbmi.__path__[0])}
    for name, root in trees.items():
        for path in [root, *sorted(root.rglob("*"))]:
            if "__pycache__" not in path.parts[len(root.parts) :]:
                yield path, f"{_IN_IMAGE}/{name}/{path.relative_to(root).as_posix()}".removesuffix("/.")
