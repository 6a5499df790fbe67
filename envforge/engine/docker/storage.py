"""The engine's volumes, networks and build cache."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import docker

from envforge.engine.docker.api_errors import api_errors, get_json
from envforge.engine.model import CacheMount

_DOWNLOADS = re.compile(r'cached mount /var/cache/envforge .* with id "/?envforge"', re.DOTALL)


@dataclass(frozen=True)
class DockerStorage:
    client: docker.DockerClient

    @api_errors()
    def volumes(self, label: str) -> dict[str, Mapping[str, str]]:
        volumes = self.client.api.volumes(filters={"label": label})["Volumes"]
        return {volume["Name"]: volume["Labels"] for volume in volumes or ()}

    @api_errors()
    def networks(self, label: str) -> dict[str, Mapping[str, str]]:
        networks = self.client.api.networks(filters={"label": label})
        return {network["Name"]: network["Labels"] for network in networks}

    @api_errors()
    def download_caches(self) -> list[CacheMount]:
        return [
            CacheMount(record["ID"], record["Size"])
            for record in self._build_cache()
            if _DOWNLOADS.fullmatch(record["Description"]) and not record["InUse"]
        ]

    @api_errors()
    def remove_volume(self, name: str) -> None:
        self.client.api.remove_volume(name)

    @api_errors()
    def remove_network(self, name: str) -> None:
        self.client.api.remove_network(name)

    @api_errors()
    def remove_cache_mount(self, id: str) -> None:
        filters: Any = {"id": id}  # the client's types do not know this filter
        self.client.api.prune_builds(filters=filters, all=True)

    def _build_cache(self) -> list[dict[str, Any]]:
        """From API 1.52 on, the records have a new key and need `verbose`, which `df()` cannot send."""
        usage = get_json(self.client, "system/df", type="build-cache", verbose="1")
        return (usage.get("BuildCacheUsage") or {}).get("Items") or usage.get("BuildCache") or []
