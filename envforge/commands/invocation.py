"""What `run`, `exec` and `debug` share: where a command starts, what it gets from the host, and its crash.

`exec` starts in a fraction of a second, so this module imports little.
"""

import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from envforge.common import layout

# By Linux's numbers, whatever the host is.
_CRASHES = {4: "SIGILL", 5: "SIGTRAP", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 11: "SIGSEGV", 31: "SIGSYS"}
_SIGKILL = 9


@dataclass(frozen=True)
class Invocation:
    spec: Path
    variant: str | None
    command: Sequence[str]
    """Empty for a shell."""
    asan: bool = False

    @property
    def words(self) -> list[str]:
        wrapper = [layout.WITH_ASAN] if self.asan else []
        return [*wrapper, *(self.command or ["bash"])]

    @property
    def workdir(self) -> str:
        """The current folder, as the container sees it."""
        workspace = self.spec.parent
        if not Path.cwd().is_relative_to(workspace):
            return layout.WORKSPACE
        return Path(layout.WORKSPACE, Path.cwd().relative_to(workspace)).as_posix()

    def crash_note(self, status: int) -> str | None:
        """A shell's status is that of whatever was typed last, so it gets none."""
        if not self.command:
            return None
        if status == 128 + _SIGKILL:
            return "the command was killed by SIGKILL, as happens when memory runs out or the container stops"
        if name := _CRASHES.get(status - 128):
            return f"the command died of {name}. To find the line, type `run` in: {self._debug_command()}"
        return None

    def _debug_command(self) -> str:
        words = ["envforge", "debug"]
        if self.spec != nearest_spec(Path(layout.DEFAULT_SPEC)).resolve():
            words.append(os.path.relpath(self.spec))
        if self.variant:
            words.append(f"--only={self.variant}")
        if self.asan:
            words.append("--asan")
        return shlex.join([*words, "--", *self.command])


def nearest_spec(spec: Path) -> Path:
    """The default spec may be in a folder above."""
    folders = (Path(), *Path.cwd().parents) if spec == Path(layout.DEFAULT_SPEC) else ()
    return next(filter(Path.exists, (folder / spec for folder in folders)), spec)


def git_identity(workspace: Path) -> dict[str, str]:
    """A variable for runtime/session/enter, with the name and the address that git uses here."""
    command = ["git", "-C", str(workspace), "config", "--null", "--get-regexp", r"^user\.(name|email)$"]
    try:
        listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
    except OSError:  # there is no git
        return {}
    lines = []
    for record in os.fsdecode(listing).split("\0")[:-1]:
        key, _, value = record.partition("\n")
        escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        lines.append(f'{key.removeprefix("user.")} = "{escaped}"\n')
    return {"ENVFORGE_GIT_IDENTITY": "[user]\n" + "".join(lines)} if lines else {}
