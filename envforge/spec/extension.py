"""The `extensions:` key."""

import posixpath
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from envforge.formats.validation import Invalid, Section
from envforge.spec.values import Command, Many, ModuleName, Text, Variables, Words, matching, one_of


def _jobs(value: Any) -> int | None:
    if str(value).lower() == "auto":
        return None
    if not re.fullmatch(r"[1-9]\d{0,3}", str(value), re.ASCII):
        raise Invalid(f"`{value}` is not a number of jobs", "Write a number such as 4, or auto.")
    return int(value)


def inner_folder(text: str) -> str:
    path = posixpath.normpath(text)
    if path.startswith(("/", "~")) or path.partition("/")[0] == "..":
        raise Invalid(
            f"`{text}` is outside the source",
            "Name a folder inside the source, such as csrc/ops.",
        )
    return path


GitRef = Annotated[Text, matching(r"\w[\w./+-]*", "a git reference", "Write a branch, a tag or a commit.")]
BuildType = Annotated[
    str, one_of("release|relwithdebinfo|debug", "a build type", "Write release, relwithdebinfo or debug.")
]
Jobs = Annotated[int | None, BeforeValidator(_jobs, json_schema_input_type=int | str)]


class Extension(Section):
    """A package that is compiled in the image, against its framework."""

    source: Words
    """A folder such as ./ops, a requirement such as flash-attn==2.7.4.post1, or a git or archive URL."""
    modules: Many[ModuleName] = Field((), alias="import")
    """The modules that the extension's check imports. Default: its packages and compiled modules."""
    ref: GitRef | None = None
    """For git: a branch, tag or commit."""
    subdir: Annotated[Words, AfterValidator(inner_folder)] | None = None
    """The folder inside the source that has the setup.py, pyproject.toml or CMakeLists.txt."""
    build_type: BuildType = "relwithdebinfo"
    """release (the project's flags), relwithdebinfo (adds symbols) or debug (symbols, no optimisation)."""
    jobs: Jobs = None
    """How many files to compile at once. Default: what fits the cores and the memory."""
    env: Variables = {}
    """Variables for the extension's build. $NAME expands, and $$ is a dollar sign."""
    before: Many[Command] = ()
    """bash commands, run in the source before each build."""
    editable: bool | None = None
    """Whether the extension's Python files are read from the workspace. Default: true for a folder."""
    requires: Many[Words] = ()
    """pip requirements of the extension that envforge cannot find without running its setup.py."""


def _long_form(value: Any) -> Any:
    return {"source": value} if isinstance(value, str) else value


Extensions = Many[Annotated[Extension, BeforeValidator(_long_form, json_schema_input_type=Extension | str)]]
