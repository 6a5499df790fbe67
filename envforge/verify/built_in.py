"""Our own checks. Each is a probe that runs in the image, with what it should find there."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pygdbmi

from envforge.common import layout
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.render.editor import GDB_ON_PYTHON
from envforge.render.launch_file import LAUNCH_FILE, LaunchFile

FOLDER = "/opt/envforge/checks"
_HERE = Path(__file__).parent
_BREAK_MARK = "// the debugger stops here"


@dataclass(frozen=True)
class Probe:
    id: str
    script: str
    expected: dict[str, Any]
    seconds: int
    python: str = layout.PYTHON

    @property
    def command(self) -> list[str]:
        return [self.python, f"{FOLDER}/probes/{self.script}", json.dumps(self.expected)]


def probes(plan: Plan, lock: LockedEnvironment) -> list[Probe]:
    framework = plan.framework
    sample = framework.name if framework else "plain"
    tools = {
        "python": layout.PYTHON,
        "writable": [layout.ENV_PREFIX, layout.HOME, layout.CACHE],
    }
    versions = {
        "python": plan.python,
        "prefix": layout.ENV_PREFIX,
        "modules": [framework.name, *framework.companions] if framework else [],
        "framework_version": framework and framework.version,
        "pip": {package.name: package.version for package in lock.pins.pip.packages if package.version},
        "conda": {package.file.split("/")[1]: package.sha256 for package in lock.pins.conda.packages},
    }
    source = (_HERE / "samples" / sample / "envforge_op.cpp").read_text(encoding="utf-8")
    debug = {
        "entry": LaunchFile(plan.project.workspace / LAUNCH_FILE).entry(GDB_ON_PYTHON),
        "variables": {"file": f"{FOLDER}/samples/{sample}/run.py", "workspaceFolder": layout.WORKSPACE},
        "source": "envforge_op.cpp",
        "line": source[: source.index(_BREAK_MARK)].count("\n") + 1,
        "local": {"name": "rows", "value": "3"},
    }
    return [
        Probe("tools", "tools.py", tools, 180),
        Probe("versions", "versions.py", versions, 300),
        *([Probe("framework", f"{framework.name}_works.py", {}, 300)] if framework else []),
        Probe("extension", "extension.py", {"script": f"{FOLDER}/samples/{sample}/run.py"}, 900),
        Probe("debug:gdb-python", "replay_cppdbg.py", debug, 900, layout.TOOLS_PYTHON),
    ]


def probe_files() -> Iterator[tuple[Path, str]]:
    """Each with its path in the container."""
    trees = {
        "probes": _HERE / "probes",
        "samples": _HERE / "samples",
        "probes/pygdbmi": Path(pygdbmi.__path__[0]),
    }
    for name, root in trees.items():
        for path in [root, *sorted(root.rglob("*"))]:
            if "__pycache__" not in path.parts[len(root.parts) :]:
                yield path, f"{FOLDER}/{name}/{path.relative_to(root).as_posix()}".removesuffix("/.")
