"""What a launch entry is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from envforge.formats.variables import Value, Variable
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import FrameworkPlan

WORKSPACE = Variable("WORKSPACE")
BUILD_DIR = Variable("BUILD_DIR")
CURRENT_FILE = Variable("the file that is open in the editor")


@dataclass(frozen=True)
class Location:
    file: Value
    line: int

    @property
    def is_python(self) -> bool:
        return str(self.file[-1]).endswith(".py")


@dataclass(frozen=True)
class Launch:
    name: str
    debugger: str
    kind: Literal["script", "module", "compiled", "attach"]
    target: Value = ()
    args: tuple[Value, ...] = ()
    env: Mapping[str, Value] = field(default_factory=dict)
    cwd: Value = (WORKSPACE,)
    launcher: tuple[Value, ...] = ()
    """A module and its arguments."""
    rank: int | None = None
    before: tuple[str, ...] = ()
    source: Value = ()
    """The one file that `before` compiles, which it has as $SOURCE."""
    debug_build: bool = True
    break_at: tuple[Location, ...] = ()
    timeout: int = 600
    gpus: int = 0
    gpus_if_any: int = 0
    """For a launcher that runs on the CPU where there is no GPU, but gives each rank its own otherwise."""

    def gpus_needed(self, *, has_gpu: bool) -> int:
        return max(self.gpus, self.gpus_if_any) if has_gpu else self.gpus

    @property
    def python_target(self) -> tuple[Value, ...]:
        """As Python's command line has it."""
        return (("-m",), self.target) if self.kind == "module" else (self.target,)


def launcher_arguments(framework: FrameworkPlan, nproc: int) -> tuple[Value, ...]:
    return FRAMEWORKS[framework.name].launcher_arguments(framework.version, nproc, BUILD_DIR)
