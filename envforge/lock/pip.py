"""Solving pip packages with uv, for the image's Python and not for ours."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from envforge.common.hashing import large_file_sha256
from envforge.errors import HostError, InputError
from envforge.host.settings import Settings
from envforge.lock.framework_index import locate
from envforge.lock.model import PipPackage, PipPins
from envforge.lock.named_indexes import wheel_for_override
from envforge.lock.solve_requests import PipSolveRequest
from envforge.lock.uv import dependents, run_uv
from envforge.plan.model import IndexWheel, Request
from envforge.plan.wheel_facts import WheelFile


def solve_pip(solve_request: PipSolveRequest, keep: Sequence[PipPackage], settings: Settings) -> PipPins:
    """Packages in `keep` stay as they are, unless the question rules that out."""
    _refuse_condas_copies(solve_request)
    entries, files, offered = _solved(solve_request, keep, settings)
    kept = {(package.name, package.version): package for package in keep}
    packages = []
    for entry in entries:
        if entry["name"] not in solve_request.installed_otherwise:
            name = entry["name"]
            if name in files:
                package = _from_index(entry, offered[name], files[name])
            else:
                package = _pinned(entry, solve_request)
            earlier = kept.get((package.name, package.version))
            packages.append(earlier if earlier and _still_fits(earlier, package, solve_request) else package)
    return PipPins(inputs=solve_request.inputs, packages=tuple(packages))


def who_needs(
    name: str, solve_request: PipSolveRequest, pinned: Sequence[PipPackage], settings: Settings
) -> Request | None:
    """The user's request that brings that package in, by the shortest way."""
    _, files, _ = _solved(solve_request, pinned, settings)
    needed_by, way = dependents(solve_request, files, pinned, settings), [name]
    asked = {request.name: request for request in solve_request.requests if request.place}
    for package in way:
        if package in asked:
            return asked[package]
        way += [other for other in needed_by.get(package, ()) if other not in way]
    return None


def _solved(
    solve_request: PipSolveRequest, keep: Sequence[PipPackage], settings: Settings
) -> tuple[list[dict[str, Any]], dict[str, WheelFile], dict[str, IndexWheel]]:
    """uv's entries, and the files and indexes of those that do not come from PyPI."""
    offered = {wheel.name: wheel for wheel in solve_request.index_wheels}
    for override, route in itertools.product(solve_request.overrides, solve_request.routes):
        if override.name == route.package:
            offered[route.package] = wheel_for_override(
                override, route, solve_request.python, solve_request.platform, keep, settings
            )
    wanted = offered.keys() & {entry.name for entry in solve_request.requests}
    files: dict[str, WheelFile] = {}
    while True:
        for name in sorted(wanted - files.keys()):
            files[name] = locate(
                offered[name], solve_request.python, solve_request.glibc, solve_request.platform, settings
            )
        entries = run_uv(solve_request, files, keep, settings)
        # A dependency may bring in a companion, which must then come from the framework's index too.
        brought_in = offered.keys() & {entry["name"] for entry in entries}
        if brought_in <= wanted:
            break
        wanted |= brought_in
    return entries, files, offered


def _refuse_condas_copies(solve_request: PipSolveRequest) -> None:
    """pip leaves alone what conda installs, so the spec's own source for it would go unused."""
    sourced = {route.package for route in solve_request.routes} | {
        r.name for r in solve_request.overrides if "://" in r.text
    }
    for request in solve_request.overrides + solve_request.requests:
        if request.name in sourced & solve_request.provided.keys():
            cause = f"conda installs {request.name}, so it cannot come from this index or URL"
            raise InputError(
                cause, "Move the conda package that installs it to `packages.pip`.", place=request.place
            )


def _still_fits(earlier: PipPackage, fresh: PipPackage, solve_request: PipSolveRequest) -> bool:
    if any(route.package == fresh.name for route in solve_request.routes):
        return False  # the index's URL may have changed, and two builds may share a file name
    file = earlier.file or ""
    installable = not file.endswith(".whl") or solve_request.rank(file) is not None
    return installable and (earlier.url, earlier.ref, earlier.index) == (fresh.url, fresh.ref, fresh.index)


def _from_index(entry: dict[str, Any], wheel: IndexWheel, file: WheelFile) -> PipPackage:
    sha256 = (
        entry["archive"]["hashes"]["sha256"] if file.is_remote else large_file_sha256(Path(file.location))
    )
    return PipPackage(
        name=wheel.name, version=str(file.version), index=wheel.index.name, file=file.name, sha256=sha256
    )


def _pinned(entry: dict[str, Any], solve_request: PipSolveRequest) -> PipPackage:
    name, version = entry["name"], entry.get("version")
    source = entry.get("vcs") or entry.get("archive")
    if source:
        if "vcs" in entry:
            url = f"git+{source['url']}@{source['commit-id']}"
        else:
            url = source["url"].partition("#")[0]
        if source.get("subdirectory"):
            url += f"#subdirectory={source['subdirectory']}"
        ref, sha256 = source.get("requested-revision"), source.get("hashes", {}).get("sha256")
        return PipPackage(name=name, version=version, url=url, ref=ref, sha256=sha256)
    files = {_file_name(file): file for file in entry.get("wheels", [])}
    ranks = {file: rank for file in files if (rank := solve_request.rank(file)) is not None}
    best = files[min(sorted(ranks, reverse=True), key=ranks.__getitem__)] if ranks else entry.get("sdist")
    if not best or "sha256" not in best.get("hashes", {}):
        remedy = "Use an index that gives hashes, or put the wheel in one of your `wheel_folders`."
        raise HostError(f"the index gives no SHA-256 hash for {name} {version}", remedy)
    index = next((route.index for route in solve_request.routes if route.package == name), None)
    return PipPackage(
        name=name, version=version, index=index, file=_file_name(best), sha256=best["hashes"]["sha256"]
    )


def _file_name(file: dict[str, str]) -> str:
    return file.get("name") or unquote(urlsplit(file.get("url") or file["path"]).path.rpartition("/")[2])
