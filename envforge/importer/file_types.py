"""Which reader a file needs, and which files of a folder are worth importing."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path

from envforge.common.files import display_path, read_text
from envforge.errors import InputError, Place
from envforge.formats.conda import is_package_list
from envforge.formats.dockerfile import is_dockerfile
from envforge.formats.lock_files import LOCK_FILES
from envforge.importer.findings import Findings
from envforge.importer.launches.launch_json import read_launch_json
from envforge.importer.packages.conda import read_environment, read_package_list
from envforge.importer.packages.dockerfile import read_dockerfile
from envforge.importer.packages.pyproject import read_pyproject, read_setup_py
from envforge.importer.packages.requirements import read_requirements_file
from envforge.importer.shell.script import read_script
from envforge.importer.source_code import python_files

Reader = Callable[[Path, Findings], None]

_KINDS = (
    "envforge imports requirements.txt, pyproject.toml, setup.py, environment.yml, pixi.toml, a Dockerfile, "
    ".sh and launch.json."
)
_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys((".txt", ".in", ".pip"), read_requirements_file),
    **dict.fromkeys((".yml", ".yaml"), read_environment),
    **dict.fromkeys((".sh", ".bash", ".zsh", ".slurm", ".sbatch"), read_script),
    **dict.fromkeys((".json", ".jsonc", ".code-workspace"), read_launch_json),
    ".toml": read_pyproject,
}
# The usual names, each with what such a file must hold.
_OFFERED = {
    r"(environment|env|conda)\.ya?ml": r"(?im)^dependencies",
    r"requirements\.txt": r"\w",
    r"pyproject\.toml": r"\bdependencies\b",
    r"pixi\.toml": r"dependencies",
    r"setup\.py": r"\b(install_requires|ext_modules)\b",
    r".+/setup\.py": r"\bcpp_extension\b",
    r"\.vscode/launch\.json": r'"configurations"',
    r"[^.].*\.sh": r"(?m)^[^#\n]*(\btorchrun\b|\.distributed\.|\bpython[\d.]* (?!setup\.py|-m pip|-c))",
}


def reader_for(path: Path) -> Reader:
    if path.is_dir():
        names = shlex.join(map(display_path, importable_files(path)))
        remedy = f"Name the files in the folder: envforge import {names}" if names else _KINDS
        raise InputError(f"{display_path(path)} is a folder", remedy)
    if path.name in LOCK_FILES:
        return _read_lock
    text = read_text(path)
    if path.name == "setup.py":
        return read_setup_py
    if is_dockerfile(path):
        return read_dockerfile
    reader = _BY_SUFFIX.get(path.suffix.lower())
    if reader is read_requirements_file and is_package_list(text):
        return read_package_list
    if reader is None and not re.match(r"#!.*\b(ba|z|da)?sh\b", text):
        raise InputError(
            "envforge cannot tell what kind of file this is",
            _KINDS,
            place=Place(display_path(path)),
        )
    return reader or read_script


def _read_lock(path: Path, found: Findings) -> None:
    """The manifest says which of the lock's packages are wanted, and its reader takes the lock."""
    manifests = [path.with_name(name) for name in (f"{path.stem}.toml", "pyproject.toml")]
    manifest = next(filter(Path.is_file, manifests), None)
    if manifest is None:
        remedy = "Put the lock file beside its pyproject.toml or pixi.toml, and import that file."
        raise InputError(
            "a lock file alone does not say which packages are wanted",
            remedy,
            place=Place(display_path(path)),
        )
    if manifest.resolve() not in found.given:
        read_pyproject(manifest, found)


def importable_files(folder: Path) -> list[Path]:
    places = (folder, *(folder / name for name in (".vscode", "scripts", "tools")))
    paths = [path for place in places if place.is_dir() for path in sorted(place.glob("*")) if path.is_file()]
    paths += (path for path in python_files(folder) if path.name == "setup.py" and path not in paths)
    return [
        path
        for name, content in _OFFERED.items()
        for path in paths
        if re.fullmatch(name, path.relative_to(folder).as_posix(), re.IGNORECASE) and holds(path, content)
    ]


def holds(path: Path, pattern: str) -> bool:
    return bool(re.search(pattern, text_if_readable(path)))


def text_if_readable(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except InputError:
        return ""
