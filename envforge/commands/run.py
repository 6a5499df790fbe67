"""`run`: a command or a shell in a new container, with the workspace mounted."""

import socket
from collections.abc import Sequence
from pathlib import Path

from envforge.commands.host import as_last_built, ready_host
from envforge.commands.project import ResolvedProject, require_single
from envforge.commands.service import prepare_service
from envforge.common import layout
from envforge.common.progress import Progress


def run_command(resolved: ResolvedProject, command: Sequence[str], progress: Progress) -> int:
    """Returns the command's exit status."""
    engine = ready_host(resolved)
    plan = require_single(resolved.for_engine(engine))
    image, machine, _ = as_last_built(resolved, plan, engine, progress)
    service = prepare_service(plan.project, image.name, machine, engine)
    ports_are_free = not any(map(_is_in_use, service.published_ports))
    if not ports_are_free:
        progress.note("a port of `container.ports` is in use, so this container publishes none")
    status = engine.runner.run_service(
        service, command or ["bash"], workdir=_workdir(plan.project.workspace), publish_ports=ports_are_free
    )
    if status:
        engine.require_answer()
    return status


def _workdir(workspace: Path) -> str:
    """The current folder, as the container sees it."""
    if not Path.cwd().is_relative_to(workspace):
        return layout.WORKSPACE
    return Path(layout.WORKSPACE, Path.cwd().relative_to(workspace)).as_posix()


def _is_in_use(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
