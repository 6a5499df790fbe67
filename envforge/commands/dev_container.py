"""`shell`, `exec` and `stop`: the project's one long-lived container, which the editor opens too."""

import contextlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from envforge.build.built_image import NAME_LABEL, BuiltImage
from envforge.commands.host import as_last_built, machine_for, ready_host
from envforge.commands.invocation import Invocation
from envforge.commands.project import ResolvedProject, require_single
from envforge.commands.service import has_free_ports, prepare_service
from envforge.commands.shortcut import Shortcut, record_path
from envforge.common import layout
from envforge.common.files import write_text
from envforge.common.progress import Progress
from envforge.common.text import join_words
from envforge.engine.base import Engine
from envforge.engine.model import COMPOSE_LABEL, ContainerInfo, ContainerSpec, Mount
from envforge.engine.session import NotRunning, Session, session_program
from envforge.errors import HostError
from envforge.host.folder_lock import locking
from envforge.host.machine import Machine, ready_engine
from envforge.host.settings import settings_files
from envforge.host.state import State
from envforge.plan.matrix import truncate
from envforge.plan.model import Plan
from envforge.render.compose import HOME_VOLUME
from envforge.render.compose_overrides import SETTINGS_LABEL, settings_digest
from envforge.spec.project import PERSONAL_SPEC, Project

_SECONDS = 60
_SECONDS_FOR_THE_HOME = 600


class _NoteCounter(Progress):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.notes = 0

    def note(self, text: str) -> None:
        self.notes += 1
        self._progress.note(text)


def exec_command(
    resolved: ResolvedProject,
    command: Sequence[str],
    progress: Progress,
    *,
    asan: bool = False,
    inputs: Iterable[Path] = (),
    read_at_ns: int = 0,
) -> int:
    """Returns the exit status. `inputs` are the files that were read for `resolved`, from that time on."""
    engine = ready_host(resolved)
    plan = require_single(resolved.for_engine(engine))
    project, warnings = plan.project, _NoteCounter(progress)
    invocation = Invocation(project.path, project.variant, command, asan)
    machine_for(project, engine)  # makes the state folder
    with locking(State.of(project).folder, before_waiting=lambda: None):
        container = _current_container(resolved, plan, engine, progress, warnings)
        try:
            session = Session(engine.program, container.id)
        except NotRunning as error:
            engine.require_answer()
            remedy = "If `container.compose` sets `command` or `entrypoint`, that program must keep running."
            raise HostError(f"cannot run a command in {container.name}", str(error), remedy) from None
    names = [*project.spec.container.env, *project.personal.env]
    shortcut = Shortcut(engine.program, container.id, [name for name in names if "=" not in name])
    # A warning has to come every time, so it rules the shortcut out.
    if not warnings.notes and (record := shortcut.record([*inputs, *_other_inputs(project)], read_at_ns)):
        with contextlib.suppress(HostError):
            write_text(record_path(invocation), record)
    return shortcut.run(session, invocation, progress)


def stop_containers(resolved: ResolvedProject) -> list[str]:
    """Returns the names of those that it removed."""
    engine = ready_engine()
    containers = [find_container(plan.project, engine) for plan in resolved.chosen]
    names = []
    for container in filter(None, containers):
        engine.runner.remove(container.id)
        names.append(container.name)
    return names


def find_container(project: Project, engine: Engine) -> ContainerInfo | None:
    containers = engine.runner.containers(f"{COMPOSE_LABEL}.project={project.instance}")
    return next((container for container in containers if container.is_service(layout.SERVICE)), None)


def _other_inputs(project: Project) -> list[Path]:
    """Also the files that do not exist yet."""
    built = State.of(project).folder / "build.json"
    return [project.path, project.lock_path, project.workspace / PERSONAL_SPEC, built, *settings_files()]


def _current_container(
    resolved: ResolvedProject, plan: Plan, engine: Engine, progress: Progress, warnings: Progress
) -> ContainerInfo:
    """Starts or replaces the container, unless something is running in it."""
    project = plan.project
    container = find_container(project, engine)
    if container and not container.is_stopped and not State.of(project).recall("build"):
        return container  # the editor has built it, and envforge has no image to compare it with
    image, machine, _ = as_last_built(resolved, plan, engine, warnings)
    if container and (change := _what_changed(container, project, image, machine)):
        if programs := _programs_in(container, engine):
            warnings.note(
                f"{change}, but the container was not replaced, because {join_words(truncate(programs))} "
                "still runs in it. This command runs in the old container. To remove the old container, "
                "run `envforge stop`."
            )
            return container
        engine.runner.remove(container.id)
        progress.note(f"{change}, so the container was replaced")
        container = None
    if container and not container.is_stopped:
        return container
    service = prepare_service(project, image.name, machine, engine, keeps_home=True)
    engine.runner.start_service(service, publish_ports=has_free_ports(service, progress))
    homes = [mount for mount in service.mounts if str(mount.source).endswith(f"_{HOME_VOLUME}")]
    if container is None and homes and project.spec.post_install:
        _update_home(homes[0], replace(service.container(image.id), mounts=()), engine, progress)
    return _started(project, engine)


def _started(project: Project, engine: Engine) -> ContainerInfo:
    for _ in range(10):
        if container := find_container(project, engine):
            return container
        time.sleep(0.1)
    raise HostError("the container was removed as soon as it had started", "Try again.")


def _what_changed(
    container: ContainerInfo, project: Project, image: BuiltImage, machine: Machine
) -> str | None:
    """By labels, since the editor may run an image that is built on top of ours."""
    if container.labels.get(NAME_LABEL) != image.name:
        return "the image has changed"
    if container.labels.get(SETTINGS_LABEL) != settings_digest(project, machine):
        return "the container's settings have changed"
    return None


def _programs_in(container: ContainerInfo, engine: Engine) -> list[str]:
    """Besides its own idle command, which is in the session of its first process.

    A header that is being precompiled does not count, since the next compile starts that again.
    """
    if container.is_stopped:
        return []
    script = "echo $$; exec ps -e -o sid= -o stat= -o comm="
    result = engine.runner.execute(container.id, ["/bin/sh", "-c", script], _SECONDS)
    if result.status != 0:
        return ["an unknown program"]
    own_session, *lines = result.output.splitlines()
    processes = [line.split(None, 2) for line in lines]
    ours = {"1", own_session, *(session for session, _, name in processes if name == "envforge-pch")}
    return sorted({name for session, state, name in processes if session not in ours and "Z" not in state})


def _update_home(volume: Mount, container: ContainerSpec, engine: Engine, progress: Progress) -> None:
    """The engine fills a volume from the image only once."""
    container = replace(container, network="none", mounts=(replace(volume, target="/mnt/home"),))
    command = [layout.TOOLS_PYTHON, "-IS", "-c", session_program("home.py"), layout.HOME, "/mnt/home"]
    result = engine.runner.run(container, command, _SECONDS_FOR_THE_HOME)
    if result.status != 0:
        cause = result.errors.strip().rpartition("\n")[2]
        progress.note(f"the home folder may lack what `post_install` wrote there: {cause}")
    elif kept := result.output.strip().splitlines():
        names = join_words(truncate(kept))
        progress.note(f"the home folder keeps your version of {names}, instead of the image's new version")
