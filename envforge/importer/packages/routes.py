"""The packages that do not simply come from PyPI: extensions, named indexes and overrides."""

import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.importer.draft import Draft
from envforge.importer.findings import Findings, Package
from envforge.importer.packages.compiled import is_compiled
from envforge.importer.packages.indexes import ImportedIndex
from envforge.importer.packages.urls import is_wheel
from envforge.importer.report import ImportLog
from envforge.importer.secrets import HAS_A_SECRET, holds_secret
from envforge.importer.versions.hints import framework_of, holds_on_linux
from envforge.plan.extensions.planner import plan_extensions
from envforge.spec.packages import LEFT_OUT
from envforge.spec.project import Project


def _requirements(found: Findings) -> list[tuple[Package, Requirement]]:
    """Those for Linux, with URLs first, then pins, then bare names."""
    packages = (package for package_list in found.package_lists for package in package_list.everything)
    pairs = [(p, Requirement(p.text)) for p in packages if p.key == "pip" and not p.is_folder]
    usable = [pair for pair in pairs if holds_on_linux(pair[1].marker)]
    return sorted(usable, key=lambda pair: (not pair[1].url, not pair[1].specifier))


def _refuse_secret(url: str) -> None:
    if holds_secret(url):
        raise InputError(HAS_A_SECRET)


def with_indexes(draft: Draft, found: Findings, indexes: list[ImportedIndex], log: ImportLog) -> Draft:
    """An index gets the packages' names alone, so that their pins stay where they are."""
    has_url = {package.name: bool(line.url) for package, line in reversed(_requirements(found))}
    wanted = {name for name in has_url if not has_url[name]}
    by_url: dict[str, list[ImportedIndex]] = {}
    for index in indexes:
        by_url.setdefault(index.url, []).append(index)
    for first, *others in by_url.values():
        names = (name for index in (first, *others) for name in index.packages if name in wanted)
        if routed := list(dict.fromkeys(names)):
            draft = _with_index(draft, first, routed, log)
        else:
            log.left_out(first.place, f"the index in `{first.source}`: {first.why_not}")
    return draft


def _with_index(draft: Draft, index: ImportedIndex, wanted: list[str], log: ImportLog) -> Draft:
    present = draft.project().spec.packages.indexes
    key = next((key for key, own in present.items() if own.url == index.url.rstrip("/")), index.name)
    routes = _routes(draft)
    while key in present and present[key].url != index.url.rstrip("/"):
        key += "-2"
    if elsewhere := [name for name in wanted if routes.get(name, key) != key]:
        log.left_out(
            index.place, f"this index for {join_words(elsewhere)}, since the spec already names another index"
        )
    names, path = [name for name in wanted if name not in elsewhere], ["packages", "indexes", key]
    if not names:
        return draft
    changed = draft if key in present else draft.with_value([*path, "url"], index.url)
    changed = changed.with_value([*path, "packages"], [name for name in names if name not in routes])
    try:
        changed.project()
        _refuse_secret(index.url)
    except InputError as fault:
        why = " ".join([f"{fault.cause}.", *fault.advice])
        log.left_out(index.place, f"the index in `{index.source}`: {why}")
        return draft
    log.took(index.place, f"the index of {join_words(names)}, as `{key}` under `packages.indexes`")
    return changed


def _routes(draft: Draft) -> dict[str, str]:
    """The index of each package that has one."""
    indexes = draft.project().spec.packages.indexes
    return {_name(text): key for key, index in indexes.items() for text in index.packages}


def _name(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement)[0])


def with_extensions(draft: Draft, found: Findings, log: ImportLog) -> Draft:
    first: dict[str, Package] = {}
    for package in (*found.extensions, *_compiled(draft, found)):
        first.setdefault(package.name, package)
    # In the order in which the image compiles them.
    for package in sorted(first.values(), key=lambda package: package.is_folder):
        present = {extension.name: extension.spec.source for extension in plan_extensions(draft.project())}
        try:
            _refuse_secret(package.text)
            (new,) = plan_extensions(_alone(draft, ["extensions"], [package.text]))
        except InputError as fault:
            log.left_out(package.place, f"`{package.text}` as an extension: {fault.cause}", needs_action=True)
            continue
        if present.get(new.name, package.text) != package.text:
            log.left_out(package.place, f"`{package.text}`, since the spec has `{present[new.name]}`")
            continue
        log.took(package.place, f"`{package.text}` under `extensions`, to be compiled in the image")
        draft = draft if new.name in present else draft.with_value(["extensions"], [package.text])
    return draft


def _alone(draft: Draft, path: list[str], value: str | list[str]) -> Project:
    """A spec with nothing else in it, to see how the value is read."""
    return replace(draft, text="").with_value(path, value).project()


def _compiled(draft: Draft, found: Findings) -> Iterator[Package]:
    """Those that no index, wheel or override provides."""
    overrides = {package.name: package.text for package in found.overrides} | _overrides(draft)
    seen = {*_routes(draft), *(name for name, text in overrides.items() if text == LEFT_OUT or "://" in text)}
    for package, requirement in _requirements(found):
        is_unisolated = package.name in found.unisolated and not framework_of(package.name)
        is_source = is_compiled(requirement) or (is_unisolated and not is_wheel(requirement.url or ""))
        if is_source and package.name not in seen:
            requirement.marker = None
            # A label such as +pt21cu118 belongs to someone else's build.
            text = str(requirement) if requirement.url else re.sub(r"\+[\w.]+", "", str(requirement))
            yield Package("extensions", package.name, text, package.place)
        seen.add(package.name)


def _overrides(draft: Draft) -> dict[str, str]:
    return {_name(key): text for key, text in draft.project().spec.packages.override.items()}


def with_overrides(draft: Draft, overrides: list[Package], log: ImportLog) -> Draft:
    for override in overrides:
        said = f"`{override.name}: {override.text}` under `packages.override`"
        try:
            draft = _with_override(draft, override.name, override.text)
        except InputError as fault:
            log.left_out(override.place, f"{said}: {fault.cause}")
        else:
            log.took(override.place, said)
    return draft


def _with_override(draft: Draft, name: str, text: str) -> Draft:
    path, own = ["packages", "override", name], _overrides(draft)
    _refuse_secret(text)
    if name not in own:
        draft = draft.with_value(path, text)
        draft.plan()
    elif own[name] != _alone(draft, path, text).spec.packages.override[name]:
        raise InputError("the spec already has a different override")
    return draft
