"""Where the framework's source comes from, and whether a local tree has its submodules."""

import shlex
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from envforge.common import layout
from envforge.common.files import with_home
from envforge.common.git import submodule_paths
from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.formats.locations import is_remote_repository
from envforge.formats.validation import Invalid
from envforge.plan.extensions.sources import parse_source
from envforge.plan.source.model import Folder, Repository
from envforge.plan.source.recipes import holds
from envforge.spec.project import Project
from envforge.spec.source_build import KEY, SourceBuild


def choose_origin(project: Project, spec: SourceBuild, upstream: str, version: str) -> Repository | Folder:
    if folder := local_folder(project):
        if not folder.path.is_dir():
            remedy = "Name a checkout, an unpacked archive, or a git URL that starts with https://."
            raise InputError(f"`{folder.typed}` is not a folder", remedy, place=folder.place)
        return folder
    try:
        source = parse_source(spec.repo or upstream, project.workspace)
        if source.kind != "git":
            raise Invalid(
                "envforge cannot build from the URL of an archive",
                "Unpack the archive, and name that folder.",
            )
        if source.ref and spec.ref:
            raise Invalid(
                "the URL has a git reference, and `ref` gives a different one",
                "Remove `ref`, or remove the reference from the URL.",
            )
    except Invalid as fault:
        raise InputError(fault.cause, fault.remedy, place=project.place(KEY, "repo")) from None
    place = project.place(KEY, "ref" if spec.ref else "repo")
    return Repository(source.location, spec.ref or source.ref or f"v{version}", place)


def local_folder(project: Project) -> Folder | None:
    spec = project.spec.build_from_source
    if not spec or not spec.repo or is_remote_repository(spec.repo):
        return None
    path = (project.workspace / with_home(spec.repo)).resolve()
    mount = layout.CHECKOUT
    if path.is_relative_to(project.workspace):
        mount = str(PurePosixPath(layout.WORKSPACE, path.relative_to(project.workspace).as_posix()))
    return Folder(path, spec.repo, mount, spec.ref, project.place(KEY, "repo"))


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
    shown = empty[:_SHOWN]
    if len(empty) > _SHOWN:
        shown.append(f"{len(empty) - _SHOWN} more")
    names = join_words(shown)
    cause = f"the submodules {names} are empty" if len(empty) > 1 else f"the submodule {names} is empty"
    if folder.is_checkout:
        advice = [f"Run `git -C {shlex.quote(str(folder.path))} submodule update --init --recursive`."]
    else:
        advice = [
            "An archive that leaves submodules out cannot be fixed: use `git clone --recursive` instead."
        ]
    settings = [s for s in doing_without(empty[0]) if all(s in doing_without(path) for path in empty)]
    # One that excuses all of them is for a tree that a distribution has patched, and no remedy by itself.
    if settings := [setting for setting in settings if "*" not in unneeded[setting]]:
        advice.append(
            f"Or build without the missing code, by setting {join_words(settings, 'or')} under `env`."
        )
    raise InputError(f"in {folder.typed}, {cause}", *advice, place=folder.place)


def _listed_in(parent: Path) -> list[Path]:
    paths = map(Path, submodule_paths(parent))
    return [
        parent / path for path in paths if path.parts and not path.is_absolute() and ".." not in path.parts
    ]
