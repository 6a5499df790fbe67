"""The engine's volumes, networks and build cache."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import docker
from docker.errors import APIError

from envforge.engine.docker.api_errors import api_errors
from envforge.engine.model import CacheMount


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
    def cache_mounts(self) -> list[CacheMount]:
        return [
            CacheMount(record["ID"], record["Description"], record["Size"], record["InUse"])
            for record in self._build_cache()
            if record["Type"] == "exec.cachemount"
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
        api = self.client.api
        response = api.get(
            f"{api.base_url}/v{api.api_version}/system/df",
            params={"type": "build-cache", "verbose": "1"},
            timeout=api.timeout,
        )
        if not response.ok:
            raise APIError(response.reason, response, response.text)
        usage = response.json()
        return (usage.get("BuildCacheUsage") or {}).get("Items") or usage.get("BuildCache") or []
