"""The compose service for a built image, made from the spec as it is now."""

import socket

from envforge.common import layout
from envforge.common.files import display_path, with_home, write_text
from envforge.common.progress import Progress
from envforge.engine.base import Engine
from envforge.engine.discovery import engine_is_remote
from envforge.engine.errors import InvalidService
from envforge.engine.service import Service
from envforge.errors import InputError, Place
from envforge.host.machine import Machine
from envforge.render.compose import compose_file
from envforge.render.compose_overrides import editor_override, image_override, local_override
from envforge.spec.project import PERSONAL_SPEC, Project


def require_mount_sources(project: Project) -> None:
    if engine_is_remote():
        return  # the paths are a remote machine's
    places = [
        project.place("container", "mounts", index) for index in range(len(project.spec.container.mounts))
    ]
    places += [Place(display_path(project.workspace / PERSONAL_SPEC))] * len(project.personal.mounts)
    for mount, place in zip(project.spec.container.mounts + project.personal.mounts, places, strict=True):
        if not mount.is_volume and not (project.workspace / with_home(mount.source)).exists():
            raise InputError(
                f"{mount.source} does not exist", "Create the path, or remove the mount.", place=place
            )


def prepare_service(
    project: Project, image: str, machine: Machine, engine: Engine, *, keeps_home: bool = False
) -> Service:
    """The files go to the state folder, so that running something never changes the workspace."""
    machine.write_secrets()
    texts = [
        compose_file(project, keeps_home=keeps_home),
        local_override(project, machine, None),
        image_override(image),
    ]
    if keeps_home:
        texts.append(editor_override(project))
    # Two sets of files, since `run` and `exec` may start at once.
    stem = "compose-up" if keeps_home else "compose"
    files = tuple(machine.state.folder / f"{stem}.{number}.yaml" for number in range(len(texts)))
    for path, text in zip(files, texts, strict=True):
        write_text(path, text, private=True)
    service = Service(layout.SERVICE, project.instance, project.workspace / project.folder, files)
    try:
        return engine.runner.resolve(service)
    except InvalidService as error:
        message = error.cause.replace(f"{machine.state.folder}/", "")
        place = project.place("container", "compose")
        raise InputError(
            "compose refuses the container's settings",
            message,
            "Fix that key under `container`.",
            place=place,
        ) from None


def has_free_ports(service: Service, progress: Progress) -> bool:
    """Whether the container can publish its ports."""
    for port in service.published_ports:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                progress.note("a port of `container.ports` is in use, so this container publishes no ports")
                return False
    return True
