"""Podman's volumes and networks, and the folders in which it keeps a Dockerfile's cache mounts."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from envforge.common.text import last_lines
from envforge.engine.docker.storage import DockerStorage
from envforge.engine.errors import EngineRefused
from envforge.engine.model import COMPOSE_LABEL, CacheMount
from envforge.engine.process import run_captured


@dataclass(frozen=True)
class PodmanStorage(DockerStorage):
    scratch_folder: Path
    """Only envforge's builds use it, so each cache mount in it is envforge's."""

    def volumes(self, label: str) -> dict[str, Mapping[str, str]]:
        """podman-compose does not label a volume with its key, so the key is read from the name."""
        key, _, value = label.partition("=")
        if key != f"{COMPOSE_LABEL}.volume":
            return super().volumes(label)
        found = super().volumes(f"{COMPOSE_LABEL}.project")
        return {name: labels for name, labels in found.items() if name.endswith(f"_{value}")}

    def download_caches(self) -> list[CacheMount]:
        folders = self.scratch_folder.glob("buildah-cache-*")
        return [CacheMount(folder.name, _size_of(folder)) for folder in folders]

    def remove_cache_mount(self, id: str) -> None:
        result = run_captured(*_as_owner(), "rm", "-rf", str(self.scratch_folder / id))
        if result.returncode:
            raise EngineRefused(last_lines(result.stderr, 3))


def _size_of(folder: Path) -> int:
    words = run_captured(*_as_owner(), "du", "--summarize", "--bytes", str(folder)).stdout.split()
    return int(words[0]) if words else 0


def _as_owner() -> list[str]:
    """Some of the files belong to the user's subordinate IDs."""
    return ["podman", "unshare"] if os.geteuid() else []
