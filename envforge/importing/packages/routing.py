"""The packages that do not simply come from PyPI: extensions, named indexes and overrides."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envforge.common.words import listed
from envforge.errors import InputError
from envforge.importing.clues import framework_of, holds_on_linux
from envforge.importing.draft import Draft
from envforge.importing.findings import Findings, Package
from envforge.importing.packages.compiled import is_compiled, is_wheel
from envforge.importing.packages.indexes import Index
from envforge.importing.report import Remarks
from envforge.plan.extensions.planning import plan_extensions
from envforge.spec.packages import LEFT_OUT
from envforge.spec.project import Project


def _requirements(found: Findings) -> list[tuple[Package, Requirement]]:
    """Those for Linux, with a file's pins before its bare names."""
    packages = (package for listing in found.listings for package in listing.everything)
    pairs = [(p, Requirement(p.text)) for p in packages if p.key == "pip" and not p.is_folder]
    usable = [pair for pair in pairs if holds_on_linux(pair[1].marker)]
    return sorted(usable, key=lambda pair: (not pair[1].url, not pair[1].specifier))


def with_indexes(draft: Draft, found: Findings, indexes: list[Index], remarks: Remarks) -> Draft:
    """An index gets the packages' names alone, so that their pins stay where they are."""
    requirements = _requirements(found)
    wanted = {p.name for p, _ in requirements} - {
        p.name for p, requirement in requirements if requirement.url
    }
    by_url: dict[str, list[Index]] = {}
    for index in indexes:
        by_url.setdefault(index.url, []).append(index)
    for first, *others in by_url.values():
        names = (name for index in (first, *others) for name in index.packages if name in wanted)
        if routed := list(dict.fromkeys(names)):
            draft = _with_index(draft, first, routed, remarks)
        else:
            remarks.left_out(first.place, f"the index in `{first.source}`: {first.why_not}")
    return draft


def _with_index(draft: Draft, index: Index, wanted: list[str], remarks: Remarks) -> Draft:
    present = draft.project().spec.packages.indexes
    key = next((key for key, own in present.items() if own.url == index.url.rstrip("/")), index.name)
    routes = _routes(draft)
    while key in present and present[key].url != index.url.rstrip("/"):
        key += "-2"
    if elsewhere := [name for name in wanted if routes.get(name, key) != key]:
        remarks.left_out(index.place, f"this index for {listed(elsewhere)}, since the spec has another")
    names, path = [name for name in wanted if name not in elsewhere], ["packages", "indexes", key]
    if not names:
        return draft
    changed = draft if key in present else draft.with_value([*path, "url"], index.url)
    changed = changed.with_value([*path, "packages"], [name for name in names if name not in routes])
    try:
        changed.project()
    except InputError as fault:
        remarks.left_out(
            index.place, f"the index in `{index.source}`: {fault.cause}. {' '.join(fault.advice)}"
        )
        return draft
    remarks.took(index.place, f"the index of {listed(names)}, as `{key}` under `packages.indexes`")
    return changed


def _routes(draft: Draft) -> dict[str, str]:
    """The index of each package that has one."""
    indexes = draft.project().spec.packages.indexes
    return {_name(text): key for key, index in indexes.items() for text in index.packages}


def _name(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement)[0])


def with_extensions(draft: Draft, found: Findings, remarks: Remarks) -> Draft:
    """Those from elsewhere come first, since a local one may import them."""
    first: dict[str, Package] = {}
    for package in (*found.extensions, *_compiled(found, _routes(draft))):
        first.setdefault(package.name, package)
    for package in sorted(first.values(), key=lambda package: package.is_folder):
        changed = draft.with_value(["extensions"], [package.text])
        try:
            name = plan_extensions(_alone(draft, package.text))[0].name
            if own := next((e for e in plan_extensions(draft.project()) if e.name == name), None):
                if own.spec.source != package.text:
                    remarks.left_out(
                        package.place, f"`{package.text}`, since the spec has `{own.spec.source}`"
                    )
                    continue
            else:
                draft = changed
        except InputError as fault:
            remarks.left_out(package.place, f"`{package.text}` as an extension: {fault.cause}")
            continue
        remarks.took(package.place, f"`{package.text}` under `extensions`, to be compiled in the image")
    return draft


def _alone(draft: Draft, source: str) -> Project:
    return replace(draft, text="").with_value(["extensions"], [source]).project()


def _compiled(found: Findings, routed: Iterable[str]) -> Iterator[Package]:
    overridden = {
        package.name for package in found.overrides if package.text == LEFT_OUT or "://" in package.text
    }
    seen = {*routed, *overridden}
    for package, requirement in _requirements(found):
        is_unisolated = package.name in found.unisolated and not is_wheel(requirement.url or "")
        if (
            package.name not in seen
            and (is_compiled(requirement) or is_unisolated)
            and not framework_of(package.name)
        ):
            requirement.marker = None
            # A label such as +pt21cu118 belongs to someone else's build.
            text = str(requirement) if requirement.url else re.sub(r"\+[\w.]+", "", str(requirement))
            yield Package("extensions", package.name, text, package.place)
        seen.add(package.name)


def with_overrides(draft: Draft, overrides: list[Package], remarks: Remarks) -> Draft:
    for override in overrides:
        name, said = override.name, f"`{override.name}: {override.text}` under `packages.override`"
        alone = replace(draft, text="").with_value(["packages", "override", name], override.text)
        own = {
            str(canonicalize_name(key)): text for key, text in draft.project().spec.packages.override.items()
        }
        try:
            if name not in own:
                changed = draft.with_value(["packages", "override", name], override.text)
                changed.plan()
                draft = changed
            elif own[name] != alone.project().spec.packages.override[name]:
                raise InputError("the spec has its own")
        except InputError as fault:
            remarks.left_out(override.place, f"{said}: {fault.cause}")
        else:
            remarks.took(override.place, said)
    return draft
