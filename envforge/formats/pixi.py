"""A pixi manifest: pixi.toml, or the `[tool.pixi]` tables of a pyproject.toml."""

from dataclasses import dataclass
from typing import Any

from envforge.formats.toml import TomlFile

_TARGETS = ("unix", "linux", "linux-64")


@dataclass(frozen=True)
class PixiEnvironment:
    """The default environment, on Linux."""

    channels: list[str]
    conda: dict[str, Any]
    pypi: dict[str, Any]
    cuda: str | None
    """The least that the driver must support."""
    other_features: list[str]
    unread: list[str]
    """The tables that have no counterpart here."""


def pixi_tables(file: TomlFile) -> tuple[str, ...] | None:
    """The keys that lead to the manifest; None if the file has none."""
    if file.get(dict, "tool", "pixi"):
        return "tool", "pixi"
    has_channels = file.get(list, "workspace", "channels") or file.get(list, "project", "channels")
    return () if has_channels or file.path.name == "pixi.toml" else None


def default_environment(file: TomlFile, root: tuple[str, ...]) -> PixiEnvironment:
    default = (*root, "environments", "default")
    features = list(map(str, file.get(list, *default) or file.get(list, *default, "features")))
    parts = [(*root, "feature", name) for name in features]
    if not file.get(bool, *default, "no-default-feature"):
        parts.insert(0, root)
    places = [place for part in parts for place in (part, *((*part, "target", name) for name in _TARGETS))]

    def merged(*tables: str) -> dict[str, Any]:
        found = (file.get(dict, *place, table) for place in places for table in tables)
        return {name: wanted for table in found for name, wanted in table.items()}

    lists = ((*root, "workspace"), (*root, "project"), *parts)
    channels = [channel for place in lists for channel in file.get(list, *place, "channels")]
    cuda = merged("system-requirements").get("cuda")
    return PixiEnvironment(
        channels=[str(one.get("channel") if isinstance(one, dict) else one) for one in channels],
        conda=merged("build-dependencies", "host-dependencies", "dependencies"),
        pypi=merged("pypi-dependencies"),
        cuda=str(cuda) if cuda else None,
        other_features=[name for name in file.get(dict, *root, "feature") if name not in features],
        unread=[table for table in ("tasks", "activation", "pypi-options", "package") if merged(table)],
    )
