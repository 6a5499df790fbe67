"""Finds the empty submodules of a local tree, which would fail its build only after many minutes."""

import shlex
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path

from envforge.common.git import submodule_paths
from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.plan.source.model import Folder
from envforge.plan.source.recipes import holds

_SHOWN = 5


def refuse_empty_submodules(
    folder: Folder, unneeded: Mapping[str, tuple[str, ...]], variables: Mapping[str, str]
) -> None:
    def doing_without(path: str) -> list[str]:
        return [setting for setting, patterns in unneeded.items() if any(fnmatch(path, p) for p in patterns)]

    def empty_in(parent: Path) -> Iterator[str]:
        for submodule in _listed_in(parent):
            path = submodule.relative_to(folder.path).as_posix()
            if not any(holds(setting, variables) for setting in doing_without(path)):
                is_empty = not any(entry.name != ".git" for entry in submodule.glob("*"))
                yield from [path] if is_empty else empty_in(submodule)

    if not (empty := list(empty_in(folder.path))):
        return
    names = join_words([*empty[:_SHOWN], *([f"{len(empty) - _SHOWN} more"] if empty[_SHOWN:] else [])])
    cause = f"the submodules {names} are empty" if empty[1:] else f"the submodule {names} is empty"
    advice = [
        f"Run `git -C {shlex.quote(str(folder.path))} submodule update --init --recursive`."
        if folder.is_checkout
        else "An archive that leaves submodules out cannot be mended: use `git clone --recursive` instead."
    ]
    settings = [s for s in doing_without(empty[0]) if all(s in doing_without(path) for path in empty)]
    # One that excuses all of them is for a tree that a distribution has patched, and no remedy by itself.
    if settings := [setting for setting in settings if "*" not in unneeded[setting]]:
        advice.append(f"Or do without, by setting {join_words(settings, 'or')} under `env`.")
    raise InputError(f"in {folder.typed}, {cause}", *advice, place=folder.place)


def _listed_in(parent: Path) -> list[Path]:
    paths = map(Path, submodule_paths(parent))
    return [
        parent / path for path in paths if path.parts and not path.is_absolute() and ".." not in path.parts
    ]
