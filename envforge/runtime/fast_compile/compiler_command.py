"""A compiler's command line, if all of it is understood."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .first_include import NotPrecompilable

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
# Any other folder of headers is the project's own, and changes too often to be precompiled.
_IMAGE_FOLDERS = ("/opt/env", "/opt/libtorch", "/opt/envforge/cuda", "/usr")
_WITH_VALUE = re.compile(r"(-[DUIBo]|-isystem|-M[FTQ])(.*)", re.DOTALL)
_FLAG = re.compile(r"-(std=.+|[Ogfm].*|W(?![pa],).+|w|pthread|pipe|pedantic.*)")
# These read or write further files; and gcc forgets a header's `#pragma GCC diagnostic`, so it may warn.
_UNSAFE = re.compile(
    r"-(f(plugin|profile|auto-profile|module|pch|preprocessed|dump|.*list=)|mllvm|Werror$).*"
)
_OWN_NAME = re.compile(r"-D(\w+_EXTENSION_NAME)=\w+")
_SEARCH_VARIABLES = (
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "COMPILER_PATH",
    "CCC_OVERRIDE_OPTIONS",
)


@dataclass(frozen=True)
class CompilerCommand:
    source: Path
    flags: tuple[str, ...]
    """What the header is compiled with."""
    own_folders: tuple[Path, ...]
    own_macros: tuple[str, ...]
    """Those that differ between extensions. They are not among the flags, so the header must not use them."""
    dependency_file: Path | None


def parse_command(arguments: list[str]) -> CompilerCommand:
    if variable := next(filter(os.environ.get, _SEARCH_VARIABLES), None):
        raise NotPrecompilable(f"{variable} is set")
    sources, flags, folders, macros, outputs = [], [], [], [], {}
    words = iter(arguments)
    for word in words:
        if match := _WITH_VALUE.fullmatch(word):
            option, value = match[1], match[2] or next(words, "")
            if option == "-o" or option.startswith("-M"):
                outputs[option] = value
            elif name := _OWN_NAME.fullmatch(option + value):
                macros.append(name[1])
            elif option in ("-D", "-U") or is_the_images(value):
                flags.append(option + value)
            elif option == "-B" or value.startswith(("-", "=", "$")):
                raise NotPrecompilable(f"the command has `{option} {value}`")
            else:
                folders.append(Path(value))
        elif _FLAG.fullmatch(word) and not _UNSAFE.fullmatch(word):
            if not word.startswith(("-fdiagnostics-color", "-fcolor-diagnostics")):
                flags.append(word)
        elif word.endswith(SOURCE_SUFFIXES) and not word.startswith(("-", "@")):
            sources.append(Path(word))
        elif word not in ("-c", "-E", "-MD", "-MMD", "-MP"):
            raise NotPrecompilable(f"the command has `{word}`")
    lists_dependencies = "-MD" in arguments or "-MMD" in arguments
    if len(sources) != 1 or (lists_dependencies and "-MF" not in outputs):
        raise NotPrecompilable("the command does not name exactly one source and its dependency file")
    dependency_file = Path(outputs["-MF"]) if lists_dependencies else None
    return CompilerCommand(sources[0], tuple(flags), tuple(folders), tuple(macros), dependency_file)


def is_the_images(folder: str) -> bool:
    return any(map(Path(os.path.normpath(folder)).is_relative_to, _IMAGE_FOLDERS))
