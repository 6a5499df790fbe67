"""One start of a program, as a script or a launch.json has it."""

from dataclasses import dataclass, field

from envforge.common import layout
from envforge.errors import InputError, Place
from envforge.importer.report import ImportLog

MAX_CANDIDATES = 500
_MAX_CHARACTERS = 200_000


@dataclass
class LaunchCandidate:
    """Its texts may hold the host's paths, and the variables of `text.py`."""

    name: str
    place: Place
    debugger: str = "python"
    program: str | None = None
    module: str | None = None
    attach: bool = False
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cwd: str = layout.WORKSPACE
    launcher: str | None = None
    """torchrun, paddle, or a module."""
    launcher_args: list[str] = field(default_factory=list)
    nproc: int = 1
    device_options: list[str] = field(default_factory=list)
    """The launcher's options that chose GPUs, which `nproc` replaces."""
    before: list[str] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)
    """Variables that stand for what only running the script would tell, each with what that is."""
    log: ImportLog = field(default_factory=ImportLog)
    """They are reported only if the entry is taken."""


class Unusable(Exception):
    """Says why a start cannot become a launch entry."""


def require_few_candidates(candidates: list[LaunchCandidate]) -> None:
    remedy = "Import a file that has only the commands that you want to debug."
    if len(candidates) > MAX_CANDIDATES:
        cause = f"there are more than {MAX_CANDIDATES} launch entries to import"
        raise InputError(cause, remedy, place=candidates[MAX_CANDIDATES].place)
    size = 0
    for start in candidates:
        texts = (start.name, start.cwd, start.program or "", *start.launcher_args, *start.args, *start.before)
        size += sum(len(text) + 1 for text in (*texts, *start.env, *start.env.values()))
        if size > _MAX_CHARACTERS:
            cause = f"the launch entries would have more than {_MAX_CHARACTERS:,} characters"
            raise InputError(cause, remedy, place=start.place)
