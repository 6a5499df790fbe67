"""From the spec's `extensions` to their plans, and to the packages that they need."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from envforge.errors import InputError, Place
from envforge.formats.python_project import BUILD_FILES, Declared, read_declared
from envforge.formats.requirement_limits import require_modest
from envforge.formats.validation import Invalid
from envforge.frameworks import FRAMEWORKS
from envforge.plan.extensions.model import ExtensionPlan, ExtensionSource
from envforge.plan.extensions.sources import are_one_project, parse_source
from envforge.plan.folders import folder_meant, refuse_empty
from envforge.plan.model import Request, Requests
from envforge.plan.pip_requests import computed_project, pip_request
from envforge.spec.extension import Extension
from envforge.spec.project import Project

_FRAMEWORK_NAMES = {alias for framework in FRAMEWORKS.values() for alias in framework.aliases}


def plan_extensions(project: Project) -> tuple[ExtensionPlan, ...]:
    plans: dict[str, ExtensionPlan] = {}
    for index, spec in enumerate(project.spec.extensions):
        place = project.place("extensions", index, "source")
        try:
            source = _source(spec, project.workspace, place)
            if source.name in plans:
                remedy = (
                    "Remove one of the two extensions. "
                    "Or, for a URL, give the extension another name, as in NAME @ URL."
                )
                raise Invalid(f"two extensions are named {source.name}", remedy)
        except Invalid as fault:
            at = project.place("extensions", index, fault.key or "source")
            raise InputError(fault.cause, fault.remedy, place=at) from None
        plans[source.name] = ExtensionPlan(source, spec, place)
    return tuple(plans.values())


def _source(spec: Extension, workspace: Path, place: Place) -> ExtensionSource:
    require_modest(spec.source, place)
    source = parse_source(spec.source, workspace)
    if spec.ref and (source.kind != "git" or source.ref):
        cause = "the URL already has a git reference" if source.ref else "only a git source can have a `ref`"
        raise Invalid(cause, "Remove `ref`.", key="ref")
    if spec.editable and source.kind != "folder":
        raise Invalid(
            "only a folder can be editable",
            "Clone the source into the workspace, and name that folder.",
            key="editable",
        )
    if source.kind == "index" and not source.location:
        _refuse_a_folders_name(spec.source, workspace)
    source = replace(source, ref=spec.ref or source.ref, subdir=spec.subdir or source.subdir)
    if source.kind == "folder":
        refuse_empty(workspace / source.location / source.subdir, workspace)
        source = replace(source, name=_declared(source, workspace, place).name or source.name)
    if source.name in _FRAMEWORK_NAMES:
        raise Invalid(
            f"{source.name} is a framework",
            "Choose the framework with the top-level `torch` or `paddle` key.",
        )
    return source


def _refuse_a_folders_name(text: str, workspace: Path) -> None:
    """Or a stranger's package of that name would be compiled."""
    if folder := folder_meant(text.partition("[")[0].strip(), workspace):
        refuse_empty(workspace / folder, workspace)
        if any((workspace / folder / name).exists() for name in BUILD_FILES):
            remedy = f"Write {folder} for the folder, or {text}>0 for the package."
            raise Invalid(f"`{text}` could be a folder or a package on an index", remedy)


def _declared(source: ExtensionSource, workspace: Path, place: Place) -> Declared:
    return read_declared(workspace / posixpath.join(source.location, source.subdir), source.extras, place)


def local_needs(extension: ExtensionPlan, workspace: Path, extras: Sequence[str] = ()) -> Requests:
    source = replace(extension.source, extras=(*extension.source.extras, *extras))
    declared = _declared(source, workspace, extension.place)
    requests, folder = needs(extension, declared), workspace / posixpath.join(source.location, source.subdir)
    if requests.notes and (folder / "setup.py").is_file():
        computed = computed_project(folder, source.extras, workspace, extension.place)
        return replace(requests, notes=(), computed=(computed,))
    return requests


def needs(extension: ExtensionPlan, declared: Declared) -> Requests:
    """With no build isolation, what it is built with is installed too."""
    notes = []
    if not declared.is_complete and not extension.spec.requires:
        notes.append(
            f"{extension.place}: {extension.name} computes its dependencies in setup.py, which envforge "
            "does not run when it locks; list any missing dependencies under the extension's `requires`"
        )
    for_build = _requests(declared.build_requires, extension.place)
    return Requests(
        pip=(
            *_requests(declared.requires or (), extension.place),
            *filter(None, map(_unisolated, for_build)),
        ),
        notes=tuple(notes),
    )


def _requests(texts: Iterable[str], place: Place) -> list[Request]:
    return [pip_request(text, place) for text in texts]


def _unisolated(request: Request) -> Request | None:
    """An old NumPy is pinned to build wheels for others. This one is for the NumPy that is here."""
    if request.name in ("numpy", "oldest-supported-numpy"):
        return Request("numpy", "numpy", request.place)
    return None if request.name in _FRAMEWORK_NAMES else request


def instead_of_line(text: str, extensions: Sequence[ExtensionPlan], workspace: Path) -> Requests | None:
    """For a requirement that names an extension's folder or repository: what is left to install of it."""
    try:
        source = parse_source(text, workspace)
    except Invalid:
        return None
    for extension in extensions:
        if are_one_project(source, extension.source):
            has_extras = extension.is_local and source.extras
            return local_needs(extension, workspace, source.extras) if has_extras else Requests()
    return None
