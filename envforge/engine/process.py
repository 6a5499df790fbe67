"""Runs an engine's programs. Those that run for long never outlive envforge."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from envforge.common.files import writing
from envforge.common.progress import Progress
from envforge.common.secrets import redacted
from envforge.engine.model import BuildTarget

# Ends the command's process group when our end of its standard input closes, as it does if we are killed.
_TIED_TO_US = 'exec 3<&0; (read -r _ <&3; {first}; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null'


class LogFollower(Protocol):
    @property
    def cached_commands(self) -> tuple[int, int]:
        """How many of the RUN steps were cached, and how many there were."""

    def read(self, line: str) -> None: ...

    def close(self) -> None: ...


def run_build(
    step: str,
    command: Sequence[str],
    variables: Mapping[str, str],
    target: BuildTarget,
    follower: LogFollower,
    progress: Progress,
    *,
    before_ending: str = ":",
) -> bool:
    """Runs a builder's command in the target's folder, and tells whether it passed."""
    progress.start(step)
    outcome = "failed"
    try:
        if run_logged(command, target.folder, variables, target.log, follower.read, before_ending) == 0:
            outcome = "done"
    except KeyboardInterrupt:
        outcome = "interrupted"
        raise
    finally:
        follower.close()
        progress.finish(step, outcome)
    if outcome == "done" and target.cache_from:
        cached, total = follower.cached_commands
        progress.note(f"{cached} of {total} commands came from the cache")
    return outcome == "done"


def run_logged(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    log_path: Path,
    on_line: Callable[[str], None],
    before_ending: str = ":",
) -> int:
    """Writes the command's output to the log, and returns its exit status.

    `before_ending` is a shell script that runs before the command is ended. In it, `$$` is the command.
    """
    with (
        log_path.open("wb", buffering=0) as log,
        subprocess.Popen(
            ["sh", "-c", _TIED_TO_US.format(first=before_ending), "sh", *command],
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process,
    ):
        try:
            for line in map(redacted, process.stdout or ()):
                with writing(log_path):
                    log.write(line.encode())
                on_line(line.rstrip("\n"))
            return process.wait()
        except BaseException:
            # Waits for its children too, since a build begun before the buildx plugin ends would fail.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=60)  # closes its standard input
            raise


def run_captured(*command: str, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
    )
