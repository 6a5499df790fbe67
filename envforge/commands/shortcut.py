"""Remembers that a project's container is up to date, so that the next `exec` need not read the spec.

Reading it takes about a second. The record holds until a file or a variable that went into it changes.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from envforge import __version__
from envforge.commands.invocation import Invocation, git_identity
from envforge.common.hashing import digest
from envforge.common.progress import Progress
from envforge.engine.session import Session
from envforge.host.folders import project_state

_SETTINGS = re.compile(
    r"(?i)(ENVFORGE|DOCKER|CONTAINERS|PIP|UV|XDG)_\w+|\w+_(PROXY|CA_BUNDLE)|CONDA(RC|_CHANNEL_ALIAS)|SSL_\w+|HOME"
)
_FILE = "exec.json"


@dataclass(frozen=True)
class Shortcut:
    program: str
    """The engine's command."""
    container: str
    passed_on: Sequence[str]
    """The host's variables that the container takes, whose values may differ for each command."""

    def run(self, session: Session, invocation: Invocation, progress: Progress) -> int:
        variables = {name: os.environ[name] for name in (*self.passed_on, "TERM") if name in os.environ}
        variables |= git_identity(invocation.spec.parent)
        status = session.run(invocation.words, invocation.workdir, variables)
        if note := invocation.crash_note(status):
            progress.note(note)
        return status

    def record(self, files: Iterable[Path], started_ns: int) -> str | None:
        """None if a file has changed since then, as it may have been read before the change."""
        stamps = {str(file.absolute()): _stamp(file) for file in files}
        if any(stamp and stamp[-1] > started_ns for stamp in stamps.values()):
            return None
        return json.dumps({**asdict(self), "stamps": stamps, "settings": _settings_digest()})


def record_path(invocation: Invocation) -> Path:
    return project_state(invocation.spec, invocation.variant) / _FILE


def find_shortcut(invocation: Invocation) -> Shortcut | None:
    try:
        record = json.loads(record_path(invocation).read_bytes())
        is_current = all(_stamp(Path(file)) == stamp for file, stamp in record["stamps"].items())
        if is_current and record["settings"] == _settings_digest():
            return Shortcut(str(record["program"]), str(record["container"]), list(record["passed_on"]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return None


def _stamp(file: Path) -> list[int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _settings_digest() -> str:
    variables = sorted(item for item in os.environ.items() if _SETTINGS.fullmatch(item[0]))
    return digest(__version__, _stamp(Path(__file__)), ascii(variables))
