"""The framework's recipe, as envforge renders it, what a build notes down, and where the files go."""

from __future__ import annotations

import json
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
RECORDS = Path("/opt/envforge/source")
TREE = Path("/opt/source")
WHEELS = RECORDS / "dist"
SITE = Path(sysconfig.get_path("platlib"))


@dataclass(frozen=True)
class Recipe:
    name: str
    distribution: str
    mode: str
    mount: str | None
    """Where a container sees a local source."""
    keeps_git: bool
    version_file: str | None
    variables: dict[str, str]
    symbols: list[str]
    read_back: dict[str, str]
    unneeded: list[str]
    placeholders: list[str]
    before: list[str]
    commands: list[str]
    wheel: str | None
    parts: dict[str, str]
    cpp_install: str

    @property
    def mounted_source(self) -> Path | None:
        """Without the mount, the folder has only the package's Python files."""
        mount = Path(self.mount or TREE)
        return mount if mount != TREE and (mount / "CMakeLists.txt").exists() else None

    @classmethod
    def load(cls) -> Recipe:
        return cls(**read_record("recipe"))


def read_record(name: str) -> Any:
    file = RECORDS / f"{name}.json"
    return json.loads(file.read_bytes()) if file.exists() else {}


def write_record(name: str, content: object) -> None:
    draft = RECORDS / f"{name}.draft"
    draft.write_text(json.dumps(content))
    draft.replace(RECORDS / f"{name}.json")
