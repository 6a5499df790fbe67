"""A container for checks: files are copied in, commands have a time limit, and nothing is left behind."""

import contextlib
import tarfile
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import docker.errors

from envforge.host.check_containers import new_name, remove_check_container
from envforge.host.engine import Engine, EngineLost
from envforge.verify.verdicts import Outcome

_KEPT_CHUNKS = 2000
_KEPT_BYTES = 2**20
_STATUS_POLLS = 30
# The engine reads two pipes in any order. With -p bash skips BASH_ENV; sh would drop a variable such as a.b.
_THROUGH_ONE_PIPE = ("/bin/bash", "-p", "-c", 'exec "$@" 2>&1', "bash")


class Sandbox:
    """Starts when first used, and again after a command that ran out of time took it down."""

    def __init__(
        self,
        engine: Engine,
        image: str,
        options: dict[str, Any],
        files: Sequence[tuple[Path, str]],
        lifetime: int,
    ) -> None:
        self._engine = engine
        self._image = image
        self._options = options
        self._files = files
        self._lifetime = lifetime
        self._name: str | None = None

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self._remove()

    def run(self, command: Sequence[str], seconds: int, on_line: Callable[[str], None]) -> Outcome:
        api = self._engine.client.api
        name = self._name or self._start()
        execution = api.exec_create(name, [*_THROUGH_ONE_PIPE, *command])["Id"]
        stream = api.exec_start(execution, stream=True)
        chunks: deque[bytes] = deque(maxlen=_KEPT_CHUNKS)

        def collect() -> None:
            with contextlib.suppress(OSError, ValueError):
                for chunk in stream:
                    chunks.append(chunk)
                    on_line(chunk.decode(errors="replace").strip().rpartition("\n")[2])

        # testcontainers' own exec cannot be given a time limit.
        reader = threading.Thread(target=collect, daemon=True)
        reader.start()
        reader.join(seconds)
        status = None if reader.is_alive() else self._status(execution)
        if status is None:
            chunks.append(self._stacks(name))
            self._remove()
            reader.join(10)
        elif status:
            self._engine.require_answer()
        return Outcome(status, b"".join(chunks.copy())[-_KEPT_BYTES:].decode(errors="replace"))

    def copy_to(self, other: "Sandbox", folder: str) -> None:
        """If both are running, and this one has the folder."""
        if self._name and other._name:
            api = self._engine.client.api
            with contextlib.suppress(docker.errors.NotFound):
                archive = b"".join(api.get_archive(self._name, folder)[0])
                api.put_archive(other._name, str(PurePosixPath(folder).parent), archive)

    def _status(self, execution: str) -> int:
        """Once its output has ended. If the command still runs, it is the connection that ended."""
        for _ in range(_STATUS_POLLS):
            try:
                status: int | None = self._engine.client.api.exec_inspect(execution)["ExitCode"]
            except docker.errors.NotFound:
                self._remove()
                return 137  # the command took the container down with it
            if status is not None:
                return status
            time.sleep(0.1)
        raise EngineLost

    def _stacks(self, name: str) -> bytes:
        """Where its Python programs hang."""
        api = self._engine.client.api
        with contextlib.suppress(docker.errors.APIError, OSError):
            execution = api.exec_create(name, ["timeout", "--kill-after=2", "20", "stacks"])["Id"]
            return b"\n" + bytes(api.exec_start(execution))
        return b""

    def _start(self) -> str:
        # They are slow to import, and no container starts if every pass is reused.
        from testcontainers.core.config import testcontainers_config
        from testcontainers.core.container import DockerContainer

        # Ryuk, which would clean up after a killed envforge, has to be pulled. Here the next run
        # removes the container, or the engine does when its `sleep` ends.
        testcontainers_config.ryuk_disabled = True
        self._name = name = new_name()
        options = dict(self._options)
        container = DockerContainer(self._image, env=options.pop("environment"), name=name)
        container.image = self._image  # without any registry prefix from testcontainers' settings
        container.with_command(["sleep", str(self._lifetime)])
        container.with_kwargs(**options, auto_remove=True, init=True)
        try:
            container.start()
        finally:
            container.get_docker_client().client.close()
        self._copy_files(name, *map(int, options["user"].split(":")))
        return name

    def _copy_files(self, name: str, uid: int, gid: int) -> None:
        def owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
            member.uid, member.gid, member.uname, member.gname = uid, gid, "", ""
            return member

        # A file copied to a mounted folder would replace the user's own.
        mounted = [mount["Target"] for mount in self._options["mounts"]]
        with tempfile.TemporaryFile() as archive:
            with tarfile.open(fileobj=archive, mode="w") as tar:
                for source, target in self._files:
                    if not any(PurePosixPath(target).is_relative_to(folder) for folder in mounted):
                        tar.add(source, target.lstrip("/"), recursive=False, filter=owned)
            archive.seek(0)
            self._engine.client.api.put_archive(name, "/", archive)

    def _remove(self) -> None:
        """By name, which also finds a container whose start was interrupted."""
        name, self._name = self._name, None
        if name:
            remove_check_container(self._engine, name)
