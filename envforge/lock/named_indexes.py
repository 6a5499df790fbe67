"""Tying packages to the spec's own indexes."""

import re
from collections.abc import Sequence

import tomli_w
from packaging.requirements import Requirement
from packaging.version import Version

from envforge.common.platforms import Platform
from envforge.common.versions import minor
from envforge.errors import InputError
from envforge.frameworks.model import Index
from envforge.host.settings import Settings
from envforge.lock.catalog import WheelCatalog, is_page_of_links
from envforge.lock.model import PipPackage
from envforge.plan.model import IndexWheel, Request, Route

_PROJECT = "envforge-routes"


def routing_pyproject(routes: Sequence[Route], settings: Settings) -> str:
    """Only in a project does uv keep every other package off an index."""
    urls = {route.index: settings.indexes.get(route.index, route.url) for route in routes}
    sources = {route.package: {"index": route.index} for route in routes}
    indexes = [
        {"name": name, "url": url, "explicit": True, "format": "flat" if is_page_of_links(url) else "simple"}
        for name, url in urls.items()
    ]
    project = {"name": _PROJECT, "version": "0", "dependencies": list(sources)}
    return tomli_w.dumps({"project": project, "tool": {"uv": {"sources": sources, "index": indexes}}})


def without_our_project(explanation: str) -> str:
    """uv credits that project with the spec's own requirements."""
    return re.sub(rf"{_PROJECT}(==0)?", "your spec", explanation)


def wheel_for_override(
    override: Request,
    route: Route,
    python: str,
    platform: Platform,
    keep: Sequence[PipPackage],
    settings: Settings,
) -> IndexWheel:
    """uv forgets the index of a package that is overridden, so its version is chosen here."""
    index = Index(route.index, settings.indexes.get(route.index, route.url))
    files = WheelCatalog(lambda: settings, platform).on_index(index, route.package, lambda _: True)
    offered = {file.version for file in files if minor(python) in file.pythons}
    versions = list(Requirement(override.text).specifier.filter(offered))
    if not versions:
        cause = f"the index {route.index} has no wheel of `{override.text}` for Python {minor(python)}"
        raise InputError(cause, "Change the version, or the index.", place=override.place)
    kept = {Version(p.version) for p in keep if p.name == route.package and p.version} & {*versions}
    return IndexWheel(route.package, str(max(kept or versions)), index)
