"""Chooses the files to import. Of several lists of packages, it takes the one that the project maintains."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from envforge.common.files import display_path
from envforge.common.git import last_change
from envforge.common.text import counted, join_words
from envforge.errors import InputError
from envforge.formats.dockerfile import is_dockerfile
from envforge.formats.python_project import has_code_to_compile
from envforge.importer.file_types import holds, importable_files, text_if_readable

_MOST_SCRIPTS = 3
_NO_PART_OF_THE_PROJECT = re.compile(
    r"(?i)(examples?|demos?|tests?|docs?|benchmarks?|legacy|deploy|experimental)/"
)
_HAS_A_LOCK, _IN_README = "it has a lock file", "the README installs from it"
_TWO_YEARS = 2 * 365 * 24 * 3600


@dataclass(frozen=True)
class _Kind:
    pattern: str
    content: str
    """What such a file must hold."""
    command: str
    """How a README tells its readers to use it."""
    locks: tuple[str, ...] = ()


# In the order of preference, where nothing else decides.
_KINDS = (
    _Kind("pixi.toml", r"dependencies", r"pixi (install|run|shell)", ("pixi.lock",)),
    _Kind(
        "pyproject.toml",
        r"(?m)^\s*dependencies\s*=\s*(\[\s*[^\s\]]|\{)|^\[tool\.(poetry|pixi)\.dependencies|^\[tool\.setuptools\.dynamic\.dep",
        r"""pip3? install (-\S+ )*["']?\.|uv sync|poetry install|pixi (install|run)""",
        ("uv.lock", "poetry.lock", "pixi.lock"),
    ),
    _Kind("setup.py", r"install_requires", r"""pip3? install (-\S+ )*["']?\.|setup\.py (install|develop)"""),
    _Kind("requirements.txt", r"(?m)^\s*[\w-]", r"-r \S*requirements\.txt"),
    _Kind("environment.y*ml", r"(?m)^dependencies", r"env (create|update)"),
    _Kind("requirements/runtime.txt", r"\w", r"requirements/runtime\.txt"),
    _Kind("requirements/[rb]*.txt", r"\w", r"-r \S*requirements/"),
    _Kind("*.y*ml", r"(?ms)^channels:.*^dependencies:", r"env (create|update)"),
    _Kind("requirements*.txt", r"\w", r"-r \S*requirements\S+\.txt"),
)


@dataclass
class Choice:
    files: list[Path] = field(default_factory=list)
    optional: list[Path] = field(default_factory=list)
    """Scripts and launch files. One that cannot be read is reported, and does not end the import."""
    reasons: list[str] = field(default_factory=list)


def choose_files(folder: Path) -> Choice:
    choice, offered = Choice(), importable_files(folder)
    _choose_package_lists(folder, choice)
    _choose_extensions(folder, [path for path in offered if path.name == "setup.py"], choice)
    scripts = sorted(
        (path for path in offered if path.suffix == ".sh"), key=lambda path: "train" not in path.name
    )
    choice.optional = [*(path for path in offered if path.suffix == ".json"), *scripts[:_MOST_SCRIPTS]]
    if choice.optional:
        rest = f"; name any of the {counted(len(scripts) - _MOST_SCRIPTS, 'other script')} to import it"
        names = join_words(map(display_path, choice.optional))
        choice.reasons.append(f"{names}, for launch entries{rest if scripts[_MOST_SCRIPTS:] else ''}")
    if not (choice.files or choice.optional):
        remedy = (
            "Run `envforge import` in the project's top folder, or name a file. "
            "To start a new spec, run `envforge init`."
        )
        raise InputError(f"there is no file to import in {display_path(folder)}", remedy)
    return choice


def _choose_extensions(folder: Path, setup_files: list[Path], choice: Choice) -> None:
    """Beside a project that is compiled itself, the others are its plug-ins."""
    chosen = {path.parent for path in choice.files if path.stem in ("setup", "pyproject")}
    for path in setup_files:
        is_plug_in = path.parent != folder and has_code_to_compile(folder)
        is_apart = is_plug_in or _NO_PART_OF_THE_PROJECT.search(path.relative_to(folder).as_posix())
        if path.parent not in chosen and not is_apart and has_code_to_compile(path.parent):
            choice.files.append(path)
            choice.reasons.append(f"{display_path(path)}, because it has code to compile")


def _choose_package_lists(folder: Path, choice: Choice) -> None:
    readme = "".join(text_if_readable(path) for path in sorted(folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*"))[:3])
    readme += "".join(map(text_if_readable, folder.glob("[Ii][Nn][Ss][Tt][Aa][Ll][Ll].md")))
    kinds: dict[Path, _Kind] = {}
    for kind in _KINDS:
        paths = [path for path in sorted(folder.glob(kind.pattern)) if holds(path, kind.content)]
        if paths and not (kinds and kind.pattern.startswith(("*", "requirements*", "requirements/"))):
            kinds.setdefault(min(paths, key=lambda path: (path.name not in readme, len(path.name))), kind)
    dockerfiles = [path for place in (folder, folder / "docker") for path in sorted(place.glob("*"))]
    dockerfiles = [path for path in dockerfiles if is_dockerfile(path) and path.is_file()]
    if not kinds:
        choice.files += dockerfiles[:1]
        choice.reasons += [
            f"{display_path(path)}, because no other file lists packages" for path in dockerfiles[:1]
        ]
        return
    changed = {path: last_change(path) for path in kinds}
    merits = {
        path: {
            _HAS_A_LOCK: any((folder / name).is_file() for name in kind.locks),
            _IN_README: bool(re.search(kind.command, readme)),
            "it was changed far more recently": changed[path] > max(changed.values()) - _TWO_YEARS,
        }
        for path, kind in kinds.items()
    }
    best = max(kinds, key=lambda path: list(merits[path].values()))
    choice.files.append(best)
    others = [path for path in kinds if path != best]
    decisive = [why for why, has in merits[best].items() if has and not all(merits[p][why] for p in others)]
    reason = f", because {decisive[0]}" if decisive else ""
    # A README may install the project after its requirements.
    requirements = folder / "requirements.txt"
    if requirements in others and merits[requirements][_IN_README] and not merits[best][_HAS_A_LOCK]:
        choice.files.append(requirements)
        others.remove(requirements)
    passed_over = [display_path(path) for path in (*others, *dockerfiles[:1])]
    rest = f"; not {join_words(passed_over, 'or')}" if passed_over else ""
    choice.reasons.append(f"{join_words(map(display_path, choice.files))}, for the packages{reason}{rest}")
