"""What `[tool.uv]` in a pyproject.toml changes about the project's dependencies."""

import re
from collections.abc import Sized
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envforge.common.files import display_path
from envforge.common.text import join_words
from envforge.errors import InputError, Place
from envforge.formats.requirement_limits import require_modest
from envforge.formats.toml import TomlFile
from envforge.importer.findings import Findings, Package, PackageList
from envforge.importer.packages.compiled import is_compiled, package_hints
from envforge.importer.packages.requirements import PipLines
from envforge.importer.packages.urls import url_of
from envforge.importer.versions.hints import framework_of, holds_on_linux, pip_hints
from envforge.plan.pip_requests import pip_request
from envforge.spec.packages import LEFT_OUT

_MAX_SETTINGS = 100


def require_short_list(items: Sized, key: str, file: TomlFile) -> None:
    """The spec is planned again for each index, source and override."""
    if len(items) > _MAX_SETTINGS:
        cause = f"`{key}` has more than the limit of {_MAX_SETTINGS} entries"
        raise InputError(cause, "Remove the entries that you do not need.", place=file.place(key))


def read_uv_settings(file: TomlFile, package_list: PackageList, found: Findings) -> None:
    require_short_list(file.get(list, "tool", "uv", "override-dependencies"), "override-dependencies", file)
    require_short_list(file.get(dict, "tool", "uv", "sources"), "sources", file)
    require_short_list(file.get(list, "tool", "uv", "workspace", "members"), "members", file)
    found.unisolated |= {
        canonicalize_name(str(name)) for name in file.get(list, "tool", "uv", "no-build-isolation-package")
    }
    _overrides(file, found)
    needed, unused = {package.name for package in package_list.everything}, []
    for typed, choices in file.get(dict, "tool", "uv", "sources").items():
        name = canonicalize_name(typed)
        tables = [
            one for one in (choices if isinstance(choices, list) else [choices]) if isinstance(one, dict)
        ]
        require_short_list(tables, typed, file)
        for table in tables:
            require_modest(str(table.get("marker")), Place(display_path(file.path)))
        usable = [table for table in tables if holds_on_linux(table.get("marker"))]
        if framework_of(name) or not usable:
            continue  # the framework's index is read for its CUDA
        if name in needed:
            _source(name, usable[0], file, found)
        else:
            unused.append(name)
    if unused:
        why = "only an extra or a group needs them"
        found.log.left_out(file.place("sources"), f"uv's sources for {join_words(unused)}: {why}")
    if file.get(list, "tool", "uv", "constraint-dependencies"):
        advice = "use `packages.override` to pin a package to a version"
        found.log.left_out(file.place("constraint-dependencies"), f"uv's constraints; {advice}")


def _overrides(file: TomlFile, found: Findings) -> None:
    place = file.place("override-dependencies")
    versions: dict[str, str] = {}
    for text in file.get(list, "tool", "uv", "override-dependencies"):
        request = pip_request(str(text), place)
        requirement = Requirement(request.text)
        if not holds_on_linux(requirement.marker):  # uv's way to leave a package out
            versions.setdefault(request.name, LEFT_OUT)
        elif framework_of(request.name):
            found.hints[:0] = pip_hints(requirement, place)
            versions[request.name] = "any"
        else:
            versions[request.name] = requirement.url or str(requirement.specifier) or "any"
    found.overrides += (Package("override", name, version, place) for name, version in versions.items())


def _source(name: str, table: dict[str, Any], file: TomlFile, found: Findings) -> None:
    place = file.place(name, after="sources")
    if "index" in table:
        PipLines(found, PackageList(file.path)).index_by_name(file, ("uv", "index"), table["index"], name)
    elif url := url_of(table):
        requirement = Requirement(pip_request(f"{name} @ {url}", place).text) if _is_public(url) else None
        if requirement is None:
            found.log.left_out(place, f"uv's source for {name}: the image build cannot fetch {url}")
        elif is_compiled(requirement) or (name in found.unisolated and "git" in table):
            found.hints += package_hints(requirement, place)
            found.extensions.append(Package("extensions", name, str(requirement), place))
        else:
            found.overrides.append(Package("override", name, url, place))
    elif path := table.get("path") or _member(name, file):
        _folder(name, str(path), file, place, found)
    else:
        found.log.left_out(place, f"uv's source for {name}: no member of its workspace has that name")


def _is_public(url: str) -> bool:
    return bool(re.fullmatch(r"(git\+)?https?://[^/@\s]+/\S*", url))


def _member(name: str, file: TomlFile) -> str | None:
    root = file.path.parent
    for pattern in map(str, file.get(list, "tool", "uv", "workspace", "members")):
        parts = (part if part == "**" else re.sub(r"\*+", "*", part) for part in pattern.split("/") if part)
        for path in sorted(root.glob("/".join([*parts, "pyproject.toml"]))):
            if canonicalize_name(TomlFile(path).get(str, "project", "name")) == name:
                return path.parent.relative_to(root).as_posix()
    return None


def _folder(name: str, path: str, file: TomlFile, place: Place, found: Findings) -> None:
    relative = found.relative((file.path.parent / path).resolve())
    member = PackageList(file.path)
    PipLines(found, member).project(f"./{relative}" if relative else path, place)
    if member.packages:
        found.package_lists.append(
            PackageList(file.path, ("pip", member.packages[0].text), indirect=member.indirect)
        )
        # Or a stranger's package of that name would be installed from the index.
        found.overrides.append(Package("override", name, LEFT_OUT, place))
