"""The `launch:` key."""

import re
import shlex
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from envforge.formats.validation import Invalid, Section
from envforge.spec.values import Command, Line, Many, ModuleName, Seconds, Variables, Words, matching, one_of

DEBUGGERS = ("python", "gdb", "mixed", "cuda-gdb")
LAUNCHERS = ("torchrun", "paddle")
# The editor replaces these wherever they stand, and has no way to escape one.
_EDITORS_VARIABLE = re.compile(
    r"\$\{((env|config|command|input|extensionInstallFolder):[^}]*|/|cwd|userHome|(line|column)Number"
    r"|selectedText|pathSeparator|defaultBuildTask|exec(Path|InstallFolder)"
    r"|(workspace(Folder|Root)|relativeFile|file(?=[A-Z:}]))[^}]*)\}"
)


def _without_editors_variable(text: str) -> str:
    if match := _EDITORS_VARIABLE.search(text):
        instead = "$WORKSPACE" if match[1].startswith("workspace") else f"${match[1].removeprefix('env:')}"
        has_equal = match[1].startswith(("workspace", "env:"))
        remedy = f"Write {instead}." if has_equal else "Write the value itself, or a variable such as $PWD."
        raise Invalid(f"`{match[0]}` is an editor variable, and has no meaning in a spec", remedy)
    return text


def _as_words(value: Any) -> Any:
    try:
        return shlex.split(value) if isinstance(value, str) else value
    except ValueError:
        raise Invalid(
            "these arguments have an unclosed quote", "Close the quote, or write the arguments as a list."
        ) from None


_NotTheEditors = AfterValidator(_without_editors_variable)
Name = Annotated[Words, _NotTheEditors]
Arguments = Annotated[
    tuple[Annotated[Line, _NotTheEditors], ...],
    BeforeValidator(_as_words, json_schema_input_type=list[Line] | str),
]
Location = Annotated[
    Name, matching(r".+:[1-9]\d{0,6}", "a breakpoint location", "Write FILE:LINE, as in op.cpp:5.")
]


class Launcher(Section):
    """A module that starts workers. It is given `args`, and then the program's path."""

    module: ModuleName
    args: Arguments = ()


class LaunchEntry(Section):
    """An entry for launch.json. Verification checks that it stops at a breakpoint."""

    name: Name
    """The entry's name in the editor. Its check is called launch:<name>."""
    debugger: Annotated[
        str, one_of("|".join(DEBUGGERS), "a debugger", "Write python, gdb, mixed or cuda-gdb.")
    ] = "python"
    """python, gdb, mixed (both in one run) or cuda-gdb."""
    program: Name | None = None
    """A Python script, a compiled program, or one C++ file to compile."""
    module: ModuleName | None = None
    """A module to run, as by `python -m`."""
    attach: bool = False
    """Attach to a process that is running."""
    launcher: Annotated[
        Launcher | None,
        BeforeValidator(
            lambda value: {"module": value} if value in LAUNCHERS else value,
            json_schema_input_type=Launcher | str,
        ),
    ] = None
    """torchrun, paddle, or a module with its arguments."""
    nproc: int = Field(1, ge=1, le=1024)
    """How many workers torchrun or Paddle's launcher starts."""
    rank: int | None = Field(None, ge=0)
    """The rank of the worker that a native debugger debugs. Default: 0."""
    args: Arguments = ()
    env: Variables = {}
    cwd: Name = "."
    """The working folder, relative to the workspace."""
    before: Many[Annotated[Command, _NotTheEditors]] = ()
    """bash commands to run first, in the workspace."""
    debug_build: bool = True
    """false to keep the project's own compiler flags, in place of -O0 -g."""
    break_at: Many[Location] = ()
    """FILE:LINE, or several, where verification must stop. Default: the program's first line."""
    timeout: Seconds = 600
    """The time limit for verification: seconds, or a time such as 10m."""
    gpus: int | None = Field(None, ge=0)
    """How many GPUs verification needs. Default: 1 for cuda-gdb, else 0.

    Paddle's launcher needs `nproc` GPUs, or none at all.
    """

    @field_validator("launcher", mode="before")
    @classmethod
    def _known_launcher(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() not in LAUNCHERS:
            remedy = (
                "Write torchrun, paddle, or a mapping such as {module: accelerate.commands.launch, args: []}."
            )
            raise Invalid(f"`{value}` is not a launcher", remedy)
        return value.lower() if isinstance(value, str) else value

    @field_validator("env")
    @classmethod
    def _our_variables_only(cls, env: dict[str, str]) -> dict[str, str]:
        for name, value in env.items():
            try:
                _without_editors_variable(value)
            except Invalid as fault:
                raise Invalid(fault.cause, fault.remedy, key=name) from None
        return env

    @model_validator(mode="after")
    def _one_target(self) -> "LaunchEntry":
        named = [key for key in ("program", "module", "attach") if getattr(self, key)]
        if not named:
            raise Invalid("this entry has nothing to debug", "Add `program`, `module` or `attach: true`.")
        if len(named) > 1:
            raise Invalid(
                f"an entry cannot have both `{named[0]}` and `{named[1]}`",
                "Remove one of the two keys.",
                key=named[1],
            )
        for key in (
            ("launcher", "nproc", "args", "env", "cwd", "before", "break_at", "debug_build")
            if self.attach
            else ()
        ):
            if key in self.model_fields_set:
                raise Invalid(f"`{key}` has no effect on a running process", "Remove this key.", key=key)
        return self
