"""Links a shared library with mold, if nothing in the command is one that linkers treat differently."""

import re
import subprocess
import sys
from pathlib import Path

_MOLD = Path("/opt/envforge/fast/linker")
_ENVIRONMENT = Path("/opt/env")
# The default of conda's linker, whose compilers are the only ones that get mold.
_AS_CONDAS = "-Wl,--disable-new-dtags"
_OF_THE_C_LIBRARY = ("c", "m", "dl", "rt", "pthread")
_WITH_VALUE = re.compile(r"(-[BDILlo]|-isystem)(.*)", re.DOTALL)
_HARMLESS = re.compile(
    r"[^-@].*\.(o|so(\.\d+)*)|-(shared|pthread|O\w?|g\d?|std=.+|W(?!l,).+)"
    r"|-f(PIC|openmp|wrapv|no-[\w-]+|\w+-prefix-map=.*)"
    r"|-Wl,((-rpath(-link)?[,=]|-R|-soname,)[^,]+)"
    r"|-Wl,--((en|dis)able-new-dtags|(no-)?as-needed|allow-shlib-undefined)"
)


def link_with_mold(words: list[str]) -> int | None:
    """0, or None if the command has to be run as it is. So an error is always the usual linker's."""
    if not (_MOLD.exists() and Path(words[0]).is_relative_to(_ENVIRONMENT) and is_plain(words[1:])):
        return None
    result = subprocess.run([words[0], f"-B{_MOLD}", _AS_CONDAS, *words[1:]], capture_output=True)
    if result.returncode:
        return None
    sys.stderr.buffer.write(result.stderr)
    return 0


def is_plain(arguments: list[str]) -> bool:
    """Not with an archive, in which mold would find symbols that the usual linker has already passed."""
    values: dict[str, list[str]] = {"-B": [], "-L": [], "-l": []}
    words = iter(arguments)
    for word in words:
        if match := _WITH_VALUE.fullmatch(word):
            values.setdefault(match[1], []).append(match[2] or next(words, ""))
        elif not _HARMLESS.fullmatch(word):
            return False
    folders = [*map(Path, values["-L"]), _ENVIRONMENT / "lib"]
    # conda's Python names that folder, which leads to the usual linker.
    return all(Path(folder).name == "compiler_compat" for folder in values["-B"]) and all(
        _is_shared(name, folders) for name in values["-l"]
    )


def _is_shared(library: str, folders: list[Path]) -> bool:
    names = [library[1:]] if library.startswith(":") else [f"lib{library}.so", f"lib{library}.a"]
    found = next((name for folder in folders for name in names if (folder / name).exists()), None)
    return ".so" in Path(found).suffixes if found else library in _OF_THE_C_LIBRARY
