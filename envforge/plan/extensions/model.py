"""An extension, with its source made plain."""

from dataclasses import dataclass
from typing import Literal

from envforge.errors import Place
from envforge.spec.extension import Extension

Kind = Literal["folder", "index", "git", "archive"]


@dataclass(frozen=True)
class ExtensionSource:
    kind: Kind
    location: str
    """A folder relative to the workspace, a URL, or for an index the limits on its version."""
    name: str
    ref: str | None = None
    subdir: str = "."
    extras: tuple[str, ...] = ()


@dataclass(frozen=True)
class ExtensionPlan:
    source: ExtensionSource
    spec: Extension
    place: Place

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def check_id(self) -> str:
        return f"import:{self.name}"

    @property
    def is_local(self) -> bool:
        return self.source.kind == "folder"

    @property
    def is_editable(self) -> bool:
        return self.is_local and self.spec.editable is not False
