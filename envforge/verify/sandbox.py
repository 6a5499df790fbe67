"""A container for checks: files are copied in, commands have a time limit, and nothing is left behind."""

import contextlib
import socket
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from envforge.common import layout
from envforge.engine.base import Engine, Runner
from envforge.engine.errors import EngineRefused
from envforge.engine.model import KILLED, CommandResult, ContainerSpec
from envforge.engine.service import Service
from envforge.verify.archive import Archive, packed

CHECK_LABEL = "dev.envforge.check"
"""The workspace that it is for."""
_HOST_LABEL = "dev.envforge.host"
_PREFIX = "envforge-check-"


def new_name() -> str:
    return _PREFIX + uuid.uuid4().hex[:12]


def check_labels(workspace: Path) -> dict[str, str]:
    return {CHECK_LABEL: str(workspace), _HOST_LABEL: socket.gethostname()}


def check_containers(engine: Engine) -> dict[str, Path]:
    """Their workspaces, by name. Another machine that shares the engine may have a folder of that path."""
    here = socket.gethostname()
    return {
        container.name: Path(container.labels[CHECK_LABEL])
        for container in engine.runner.containers(CHECK_LABEL)
        if container.labels.get(_HOST_LABEL, here) == here
        and container.name.startswith(_PREFIX)  # `docker commit` passes labels on
    }


# The engine reads two pipes in any order. With -p bash skips BASH_ENV; sh would drop a variable such as a.b.
_THROUGH_ONE_PIPE = ("/bin/bash", "-p", "-c", 'exec "$@" 2>&1', "bash")
_STACKS = ("timeout", "--kill-after=2", "20", "stacks")
_STACKS_SECONDS = 30


def sandbox_spec(service: Service, image: str, user: str, *, offline: bool) -> ContainerSpec:
    """The service's container without the workspace and the cache, so that a check disturbs nobody."""
    shared = (layout.WORKSPACE, layout.CACHE, layout.CHECKOUT)
    mounts = tuple(mount for mount in service.mounts if mount.target not in shared)
    spec = replace(service.container(image), user=user, mounts=mounts)
    if offline:
        # With no network, no other name resolves, and launchers wait minutes to learn that.
        return replace(spec, network="none", hostname="localhost")
    return spec


class Sandbox:
    """Starts when first used, and again after a command took the container down or ran out of time."""

    def __init__(
        self,
        runner: Runner,
        spec: ContainerSpec,
        files: Sequence[tuple[Path, str]],
        workspace: Archive | None,
        lifetime: int,
    ) -> None:
        self._runner = runner
        self._spec = spec
        self._files = files
        self._workspace = workspace
        self._lifetime = lifetime
        self._name: str | None = None

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self._remove()

    def run(self, command: Sequence[str], seconds: int, on_line: Callable[[str], None]) -> CommandResult:
        name = self._name or self._start()
        result = self._runner.execute(name, [*_THROUGH_ONE_PIPE, *command], seconds, on_line)
        if result.status is None:
            result = replace(result, output=result.output + self._python_stacks(name))
            self._remove()
        elif result.status == KILLED and not self._is_running():
            self._remove()
        return result

    def copy_to(self, other: "Sandbox", folder: str) -> None:
        """Does nothing unless both are running."""
        if self._name and other._name:
            self._runner.copy_between(self._name, other._name, folder)

    def _python_stacks(self, name: str) -> str:
        """Shows where the container's Python programs hang."""
        with contextlib.suppress(EngineRefused):
            return "\n" + self._runner.execute(name, _STACKS, _STACKS_SECONDS).output
        return ""

    def _is_running(self) -> bool:
        running = self._runner.containers(CHECK_LABEL, include_stopped=False)
        return any(container.name == self._name for container in running)

    def _start(self) -> str:
        self._name = name = new_name()
        self._runner.start(self._spec, name, self._lifetime)
        with packed(self._files, self._spec) as own:
            for archive in filter(None, (own, self._workspace)):
                archive.tar.seek(0)
                self._runner.copy_in(name, archive.tar)
        return name

    def _remove(self) -> None:
        """By name, which also finds a container whose start was interrupted."""
        name, self._name = self._name, None
        if name:
            self._runner.remove(name)
