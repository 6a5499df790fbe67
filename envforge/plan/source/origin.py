"""Where the framework's source comes from."""

from pathlib import PurePosixPath

from envforge.common import layout
from envforge.common.files import with_home
from envforge.errors import InputError
from envforge.formats.locations import is_remote_repository
from envforge.formats.validation import Invalid
from envforge.plan.extensions.sources import parse_source
from envforge.plan.source.model import Folder, Repository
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
            raise Invalid("an archive's URL cannot be built", "Unpack it, and name that folder.")
        if source.ref and spec.ref:
            raise Invalid("the URL has a reference, and `ref` gives another", "Remove one.")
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
