"""What the engine holds of ours. Labels decide, and a name only ever narrows what they say."""

import re
from dataclasses import dataclass
from typing import Any

from docker.errors import APIError

from envforge.build.image import is_our_tag
from envforge.common import layout
from envforge.host.engine import Engine
from envforge.render.compose import CACHE_VOLUME
from envforge.render.overrides import INPUTS_LABEL

_COMPOSE = "com.docker.compose"
# A compose project's name, as `Project.instance` or initialize.sh makes it.
_INSTANCE = re.compile(r".+-([0-9a-f]{6}|\d+)")
_DOWNLOADS = re.compile(r'cached mount /var/cache/envforge .* with id "/?envforge"', re.DOTALL)


@dataclass(frozen=True)
class Container:
    """Anyone's."""

    id: str
    name: str
    is_stopped: bool
    instance: str | None
    """The compose project, if it is a dev container."""
    uses: frozenset[str]
    """Its image's id, and the names of its volumes and networks."""


def containers(engine: Engine) -> list[Container]:
    found = []
    for listed in engine.client.api.containers(all=True):
        labels = listed["Labels"] or {}
        # An image that compose built passes on the other two labels, but not `oneoff`.
        is_dev = f"{_COMPOSE}.oneoff" in labels and labels.get(f"{_COMPOSE}.service") == layout.SERVICE
        volumes = (mount["Name"] for mount in listed["Mounts"] or () if mount["Type"] == "volume")
        found.append(
            Container(
                listed["Id"],
                (listed["Names"] or [listed["Id"]])[0].lstrip("/"),
                listed["State"] in ("created", "exited", "dead"),
                labels.get(f"{_COMPOSE}.project") if is_dev else None,
                frozenset([listed["ImageID"], *volumes, *(listed["NetworkSettings"]["Networks"] or ())]),
            )
        )
    return found


def images(engine: Engine) -> dict[str, str]:
    """Their ids, by tag."""
    return {
        tag: image["Id"]
        for image in engine.client.api.images(filters={"label": INPUTS_LABEL})
        for tag in image["RepoTags"] or ()
        if is_our_tag(tag, image["Labels"])
    }


def cache_volumes(engine: Engine) -> dict[str, str]:
    """Their compose projects, by name. A user's own volume has the project's label too, but another key."""
    listed = engine.client.api.volumes(filters={"label": f"{_COMPOSE}.volume={CACHE_VOLUME}"})["Volumes"]
    instances = {volume["Name"]: volume["Labels"].get(f"{_COMPOSE}.project", "") for volume in listed or ()}
    return {
        name: instance
        for name, instance in instances.items()
        if name == f"{instance}_{CACHE_VOLUME}" and _INSTANCE.fullmatch(instance)
    }


def default_networks(engine: Engine) -> dict[str, str]:
    """The compose projects of anyone's, by name."""
    listed = engine.client.api.networks(filters={"label": f"{_COMPOSE}.network=default"})
    return {network["Name"]: network["Labels"].get(f"{_COMPOSE}.project", "") for network in listed}


def download_caches(engine: Engine) -> dict[str, int]:
    """The sizes of the Dockerfile's cache mounts that no build has open, by id."""
    return {
        record["ID"]: record["Size"]
        for record in _build_cache(engine)
        if record["Type"] == "exec.cachemount"
        and _DOWNLOADS.fullmatch(record["Description"])
        and not record["InUse"]
    }


def _build_cache(engine: Engine) -> list[dict[str, Any]]:
    """From API 1.52 on, the records have a new key and need `verbose`, which `df()` cannot send."""
    api = engine.client.api
    response = api.get(
        f"{api.base_url}/v{api.api_version}/system/df",
        params={"type": "build-cache", "verbose": "1"},
        timeout=api.timeout,
    )
    if not response.ok:
        raise APIError(response.reason, response, response.text)
    usage = response.json()
    return (usage.get("BuildCacheUsage") or {}).get("Items") or usage.get("BuildCache") or []
