"""What the engine holds of ours. Labels decide, and a name only ever narrows what they say."""

import re

from envforge.build.built_image import is_our_tag
from envforge.common import layout
from envforge.engine.base import Engine
from envforge.engine.model import COMPOSE_LABEL, ContainerInfo
from envforge.render.compose_overrides import INPUTS_LABEL

# A compose project's name, as `Project.instance` or initialize.sh makes it. With Podman it has no dash.
_INSTANCE = re.compile(r".+-([0-9a-f]{6}|\d+)|[a-z0-9]+[0-9a-f]{6}")


def instance_of(container: ContainerInfo) -> str | None:
    """The compose project of a dev container."""
    return container.labels.get(f"{COMPOSE_LABEL}.project") if container.service == layout.SERVICE else None


def images(engine: Engine) -> dict[str, str]:
    """Their ids, by tag."""
    return {
        tag: image.id
        for image in engine.images.with_labels(INPUTS_LABEL)
        for tag in image.tags
        if is_our_tag(tag, image.labels)
    }


def volumes(engine: Engine, key: str) -> dict[str, str]:
    """Their compose projects, by name. A user's own volume has the project's label too, but another key."""
    found = engine.storage.volumes(f"{COMPOSE_LABEL}.volume={key}")
    instances = {name: labels.get(f"{COMPOSE_LABEL}.project", "") for name, labels in found.items()}
    return {
        name: instance
        for name, instance in instances.items()
        if name == f"{instance}_{key}" and _INSTANCE.fullmatch(instance)
    }


def default_networks(engine: Engine) -> dict[str, str]:
    """The compose project of every default network, also of those that are not ours, by name."""
    networks = engine.storage.networks(f"{COMPOSE_LABEL}.network=default")
    return {name: labels.get(f"{COMPOSE_LABEL}.project", "") for name, labels in networks.items()}
