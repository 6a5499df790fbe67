"""Puts in the spec what is neither a version nor a conda or pip package."""

from envforge.common.text import join_words
from envforge.errors import InputError, Place
from envforge.importer.draft import Draft
from envforge.importer.findings import Findings, Package
from envforge.importer.report import ImportLog


def with_lock_files(draft: Draft, found: Findings, log: ImportLog) -> Draft:
    for name in dict.fromkeys(found.lock_files):
        log.took(Place(name), "the versions in this file, under `packages.versions_from`")
        if name not in draft.project().spec.packages.versions_from:
            draft = draft.with_value(["packages", "versions_from"], [name])
    return draft


def with_settings(draft: Draft, settings: list[Package], log: ImportLog) -> Draft:
    """apt packages, variables and GPU architectures."""
    for key, add in (("apt", _with_apt), ("env", _with_env), ("archs", _with_archs)):
        if items := [item for item in settings if item.key == key]:
            names = join_words(dict.fromkeys(item.text if key == "archs" else item.name for item in items))
            where = {"apt": "packages.apt", "env": "env", "archs": "cuda.archs"}[key]
            try:
                changed = add(draft, items)
                changed.plan()
            except InputError as fault:
                log.left_out(items[0].place, f"{names} for `{where}`: {fault.cause}")
            else:
                log.took(items[0].place, f"{names}, under `{where}`")
                draft = changed
    return draft


def _with_apt(draft: Draft, items: list[Package]) -> Draft:
    present = draft.project().spec.packages.apt
    return draft.with_value(
        ["packages", "apt"], [*dict.fromkeys(i.name for i in items if i.name not in present)]
    )


def _with_env(draft: Draft, items: list[Package]) -> Draft:
    present = draft.project().spec.env
    for name, text in {item.name: item.text for item in items if item.name not in present}.items():
        draft = draft.with_value(["env", name], text)
    return draft


def _with_archs(draft: Draft, items: list[Package]) -> Draft:
    project = draft.project()
    if not project.spec.cuda:
        raise InputError("the image is for the CPU")
    if project.spec.cuda.archs:
        return draft
    short = project.tree.find(["cuda"]).value
    if isinstance(short, str):
        draft = draft.in_long_form("cuda", "version", short)
    return draft.with_value(["cuda", "archs"], list(dict.fromkeys(item.text for item in items)))
