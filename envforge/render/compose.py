"""compose.yaml, from the spec's `container` section."""

import posixpath
import re
from typing import Any

import yaml

from envforge.common import layout
from envforge.formats.compose_file import dump, literal
from envforge.plan.source.origin import local_folder
from envforge.render import templates
from envforge.render.git_listings import LISTINGS, listed_folders
from envforge.render.user_settings import merged, service_for
from envforge.spec.container import Container, Mount, is_volume_name
from envforge.spec.project import Project

CACHE_VOLUME = "envforge-cache"
HOME_VOLUME = "envforge-home"
_DEFAULT_SHM_SIZE = "8g"


def compose_file(project: Project, *, keeps_home: bool = True) -> str:
    """Only the long-lived container keeps its home folder. `run` and the checks get the image's."""
    container = project.spec.container
    listed = listed_folders(project)
    folder, source = local_folder(project), project.spec.build_from_source
    tree = folder and literal(from_rendered(project, folder.typed))
    workspace = from_rendered(project, ".")
    contexts = {
        "wheels": _wheel_folder(project),
        "workspace": workspace if "workspace" in listed else None,
        "source": tree,
        **{f"{context}-listing": f"./{LISTINGS}/{context}" for context in listed},
    }
    settings = service_settings(project, container)
    if folder and folder.mount == layout.CHECKOUT and source and source.mode == "develop":
        checkout = {"type": "bind", "source": tree, "target": layout.CHECKOUT}
        settings["volumes"] = [checkout, *settings.get("volumes", ())]
    text = templates.fill(
        "compose.yaml",
        name=project.fixed_name and project.compose_name(project.fixed_name),
        platform=project.platform,
        workspace=workspace,
        contexts={name: folder for name, folder in contexts.items() if folder},
        cache_volume=CACHE_VOLUME,
        home_volume=HOME_VOLUME if keeps_home and not _mounts_home(container) else None,
        service={"shm_size": _DEFAULT_SHM_SIZE, **settings},
        volumes=named_volumes(container),
    )
    if not container.compose:
        return text
    header = "".join(re.findall(r"^#.*\n", text, re.MULTILINE))
    return header + dump(
        merged(yaml.safe_load(text), {"services": {layout.SERVICE: service_for(project, container.compose)}})
    )


def _mounts_home(container: Container) -> bool:
    in_compose = re.search(rf"[:']{layout.HOME}/?[:']", str(container.compose.get("volumes")))
    return bool(in_compose) or any(mount.target.rstrip("/") == layout.HOME for mount in container.mounts)


def _wheel_folder(project: Project) -> str | None:
    """Where the framework's wheel file is, so that a teammate can build without envforge."""
    wanted = project.spec.framework and project.spec.framework[1]
    if not wanted or wanted.kind != "file" or "://" in wanted.source or wanted.source.startswith("~"):
        return None
    return literal(from_rendered(project, posixpath.dirname(wanted.source)))


def service_settings(project: Project, container: Container) -> dict[str, Any]:
    settings = {
        "shm_size": container.shm_size,
        "volumes": [_volume(project, mount) for mount in container.mounts],
        "environment": [literal(assignment) for assignment in container.env],
        "ports": list(container.ports),
    }
    return {key: value for key, value in settings.items() if value}


def named_volumes(container: Container) -> dict[str, Any]:
    """Named outright, or compose would put the project's name in front."""
    sources = [mount.source for mount in container.mounts]
    merged_in = container.compose.get("volumes")
    for volume in merged_in if isinstance(merged_in, list) else ():
        sources.append(
            str(volume.get("source", "/")) if isinstance(volume, dict) else str(volume).split(":")[0]
        )
    return {source: {"name": source} for source in filter(is_volume_name, sources)}


def from_rendered(project: Project, path: str) -> str:
    up = "../" * (1 + project.folder.count("/"))
    return path if path.startswith(("/", "~")) else posixpath.normpath(up + path)


def _volume(project: Project, mount: Mount) -> dict[str, Any]:
    source = mount.source if mount.is_volume else from_rendered(project, mount.source)
    settings: dict[str, Any] = {
        "type": "volume" if mount.is_volume else "bind",
        "source": literal(source),
        "target": literal(mount.target),
    }
    if mount.read_only:
        settings["read_only"] = True
    return settings
