"""One start of a program, as a script or a launch.json has it."""

from dataclasses import dataclass, field

from envforge.common import layout
from envforge.errors import Place
from envforge.importing.report import Remarks


@dataclass
class Start:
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
    before: list[str] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)
    """Variables that stand for what only running the script would tell, each with what that is."""
    remarks: Remarks = field(default_factory=Remarks)
    """They are reported only if the entry is taken."""


class Unusable(Exception):
    """Says why a start cannot become a launch entry."""
