"""The compose service for a built image, made from the spec as it is now."""

import json
from dataclasses import dataclass
from typing import Any

from envforge.common import layout
from envforge.common.files import shown, with_home, write_text
from envforge.common.words import last_lines, redacted
from envforge.errors import InputError, Place
from envforge.host.engine import docker_cli
from envforge.host.engine_location import engine_is_remote
from envforge.host.machine import Machine
from envforge.render.compose import compose_file
from envforge.render.overrides import image_override, local_override
from envforge.spec.project import PERSONAL_SPEC, Project


@dataclass(frozen=True)
class Service:
    compose_arguments: tuple[str, ...]
    settings: dict[str, Any]
    """As compose resolved them: merged, with absolute paths and the host's variables."""


def require_mount_sources(project: Project) -> None:
    if engine_is_remote():
        return  # the paths are a remote machine's
    places = [
        project.place("container", "mounts", index) for index in range(len(project.spec.container.mounts))
    ]
    places += [Place(shown(project.workspace / PERSONAL_SPEC))] * len(project.personal.mounts)
    for mount, place in zip(project.spec.container.mounts + project.personal.mounts, places, strict=True):
        if not mount.is_volume and not (project.workspace / with_home(mount.source)).exists():
            raise InputError(f"{mount.source} does not exist", "Create it, or remove the mount.", place=place)


def prepare_service(project: Project, image: str, machine: Machine) -> Service:
    """The files go to the state folder, so that running something never changes the workspace."""
    machine.write_secrets()
    arguments = [
        "compose",
        f"--project-name={project.instance}",
        f"--project-directory={project.workspace / project.folder}",
    ]
    texts = (compose_file(project), local_override(project, machine, None), image_override(image))
    for number, text in enumerate(texts):
        path = machine.state.folder / f"compose.{number}.yaml"
        write_text(path, text, private=True)
        arguments.append(f"--file={path}")
    result = docker_cli(*arguments, "config", "--format=json")
    if result.returncode:
        fault = redacted(last_lines(result.stderr, 5)).replace(f"{machine.state.folder}/", "")
        place = project.place("container", "compose")
        raise InputError("compose refuses the container's settings", fault, "Mend `container`.", place=place)
    # compose prints a compose file, in which each dollar is doubled.
    content = json.loads(result.stdout.replace("$$", "$"))
    settings = content["services"][layout.SERVICE]
    for volume in settings.setdefault("volumes", []):
        if volume["type"] == "volume" and volume.get("source"):
            volume["source"] = content["volumes"][volume["source"]]["name"]
    return Service(tuple(arguments), settings)
