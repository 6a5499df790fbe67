"""What envforge remembers between runs. All of it can be made again, so damage is forgotten quietly."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envforge.common.files import write_text
from envforge.host.folders import project_state, state_root
from envforge.spec.project import DEVCONTAINER, Project

SETTINGS_FILES = ("project.json", "engine.json", "gpu.json", "machine.env", "ca-bundle.crt")
"""The part of a state that describes the machine, as opposed to a build."""


@dataclass(frozen=True)
class State:
    folder: Path

    @classmethod
    def of(cls, project: Project) -> "State":
        return cls(project_state(project.path, project.variant))

    @classmethod
    def all(cls) -> list["State"]:
        folders = sorted((state_root() / "projects").glob("[0-9a-f]" * 12))
        return [cls(folder) for folder in folders if any((folder / name).exists() for name in SETTINGS_FILES)]

    @property
    def spec(self) -> Path | None:
        """None in what an earlier release wrote."""
        path = self.recall("project").get("spec")
        return Path(path) if isinstance(path, str) else None

    @property
    def rendered(self) -> Path | None:
        """The folder of its rendered files."""
        return self.spec and self.spec.parent / str(self.recall("project").get("folder", DEVCONTAINER))

    def remember_spec(self, project: Project) -> None:
        self.remember("project", {"spec": str(project.path), "folder": project.folder})

    def recall(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads((self.folder / f"{name}.json").read_bytes())
        except (OSError, ValueError):
            return {}
        return content if isinstance(content, dict) else {}

    def remember(self, name: str, content: dict[str, Any]) -> None:
        write_text(self.folder / f"{name}.json", json.dumps(content, indent=2) + "\n")
