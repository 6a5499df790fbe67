"""A container for checks: files are copied in, commands have a time limit, and nothing is left behind."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import docker.errors

from envforge.host.check_containers import new_name, remove_check_container
from envforge.host.engine import Engine, EngineLost
from envforge.verify.archive import Archive, packed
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
        workspace: Archive | None,
        lifetime: int,
    ) -> None:
        self._engine = engine
        self._image = image
        self._options = options
        self._files = files
        self._workspace = workspace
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
        # testcontainers is slow to import, and is not needed if every pass is reused.
        from envforge.verify.engine_client import EngineClient

        self._name = name = new_name()
        client, command = EngineClient(self._engine), ["sleep", str(self._lifetime)]
        # There is no Ryuk, which has to be pulled, to clean up after a killed envforge. The next run
        # removes the container, or the engine does when its `sleep` ends.
        client.start(
            client.create(self._image, command, name=name, auto_remove=True, init=True, **self._options)
        )
        with packed(self._files, self._options) as own:
            for archive in filter(None, (own, self._workspace)):
                archive.tar.seek(0)
                self._engine.client.api.put_archive(name, "/", archive.tar)
        return name

    def _remove(self) -> None:
        """By name, which also finds a container whose start was interrupted."""
        name, self._name = self._name, None
        if name:
            remove_check_container(self._engine, name)
