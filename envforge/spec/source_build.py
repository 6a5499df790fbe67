"""The `build_from_source:` key."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from envforge.formats.validation import Invalid, Section
from envforge.spec.extension import BuildType, GitRef, Jobs, inner_folder
from envforge.spec.values import Command, Many, Variables, Words, is_off, one_of

KEY = "build_from_source"


def _source_file(text: str) -> str:
    path = inner_folder(text)
    if not path.endswith((".c", ".cc", ".cpp", ".cxx", ".cu")) or set(path) & set(";*?[]\\"):
        remedy = (
            "Name a source file, such as c10/core/Device.cpp. "
            "A header gets its symbols from a file that includes it."
        )
        raise Invalid(f"`{text}` is not a file that is compiled", remedy)
    return path


class SourceBuild(Section):
    """How the framework is built from its source."""

    repo: Words | None = None
    """A git URL, or a folder with a checkout or an unpacked archive. Default: upstream."""
    ref: GitRef | None = None
    """A branch, tag or commit. Default: the version's tag; a folder is built as it is."""
    mode: Annotated[
        str, one_of("install|develop|libtorch", "a mode", "Write install, develop or libtorch.")
    ] = "install"
    """install (a wheel), develop (a tree to change and rebuild) or libtorch (only the C++ libraries)."""
    build_type: BuildType | None = None
    """release, relwithdebinfo or debug. Default: relwithdebinfo, or release with `symbols`."""
    symbols: Many[Annotated[Words, AfterValidator(_source_file)]] = ()
    """The only files that get debug symbols. These files are not optimised."""
    jobs: Jobs = None
    """How many files to compile at once. Default: what fits the builder's cores and memory."""
    env: Variables = {}
    """The build's switches, such as USE_FBGEMM: 0. $NAME expands, and $$ is a dollar sign."""
    before: Many[Command] = ()
    """bash commands, run once in the tree before it is built."""
    requires: Many[Words] = ()
    """pip requirements that the build needs, in addition to the release's build requirements."""


def _long_form(value: Any) -> Any:
    if isinstance(value, dict | list):
        return value
    if is_off(value):
        return None
    if str(value).lower() not in ("true", "yes", "on"):
        raise Invalid(f"`{value}` is neither true nor false", "To name a source, write `{repo: ...}`.")
    return {}


BuildFromSource = Annotated[
    SourceBuild | None, BeforeValidator(_long_form, json_schema_input_type=SourceBuild | str | bool)
]
