"""Source packages: choosing one from the indexes, and reading what it says of itself."""

import lzma
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidSdistFilename, parse_sdist_filename
from packaging.version import Version

from envforge.common.files import MAX_FILE_BYTES
from envforge.common.text import join_words
from envforge.errors import InputError
from envforge.formats.python_project import BUILD_FILES
from envforge.lock.catalog import Link, WheelCatalog
from envforge.lock.wheels import local_files
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.model import Plan

_METADATA = re.compile(
    "|".join([*BUILD_FILES, "PKG-INFO", "setup.cfg", r"(src/)?\w+\.egg-info/requires\.txt"])
)


@dataclass(frozen=True)
class SourcePackage:
    name: str
    version: Version
    location: str
    sha256: str | None


def find_source_package(plan: Plan, extension: ExtensionPlan, catalog: WheelCatalog) -> SourcePackage:
    name, wanted = extension.name, SpecifierSet(extension.source.location)
    found: dict[Version, SourcePackage] = {}
    for link in _links(plan, name, catalog):
        try:
            project, version = parse_sdist_filename(link.name)
        except InvalidSdistFilename:
            continue
        if project == name and _runs_on(link, plan.python):
            found.setdefault(version, SourcePackage(link.name, version, link.location, link.sha256))
    if fitting := list(wanted.filter(found)):
        return found[max(fitting)]
    remedy = "Check the package's name. If the project publishes only wheels, give its git URL."
    if found:
        newest = join_words(map(str, sorted(found)[-4:]))
        remedy = (
            f"The newest versions with a source package are {newest}. "
            "Choose one of them, or give the project's git URL."
        )
    raise InputError(f"`{name}{wanted}` has no source package for Python {plan.python}", remedy)


def _links(plan: Plan, name: str, catalog: WheelCatalog) -> Iterator[Link]:
    settings = catalog.settings
    if route := next((route for route in plan.requests.routes if route.package == name), None):
        yield from catalog.links(settings.indexes.get(route.index, route.url), name, "indexes")
        return
    yield from (Link(path.name, str(path)) for path in local_files(settings))
    for root in (settings.pip_index, *settings.pip_extra_indexes):
        yield from catalog.links(root, name, "pip_index")


def _runs_on(link: Link, python: str) -> bool:
    if python.count(".") == 1:
        python += ".99"  # a minor version stands for its newest release
    try:
        return SpecifierSet(link.requires_python or "").contains(python)
    except InvalidSpecifier:
        return True


def unpack_metadata(archive: Path, subdir: str, folder: Path) -> None:
    """Only the few files that are read, so that nothing in the archive chooses where it is written."""
    try:
        names = [posixpath.normpath(name) for name, _ in _files(archive)]
        tops = {name.partition("/")[0] for name in names}
        root = posixpath.normpath(f"{min(tops) if len(tops) == 1 and tops != {*names} else '.'}/{subdir}")
        for name, opened in _files(archive):
            inner = posixpath.relpath(f"/{name}", f"/{root}")
            if _METADATA.fullmatch(inner) and (file := opened()):
                (folder / subdir / inner).parent.mkdir(parents=True, exist_ok=True)
                (folder / subdir / inner).write_bytes(file.read(MAX_FILE_BYTES))
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError):
        raise InputError(
            "this is not a complete tar or zip archive", "Check the URL of the archive."
        ) from None


def _files(archive: Path) -> Iterator[tuple[str, Callable[[], IO[bytes] | None]]]:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            yield from ((member.name, partial(tar.extractfile, member)) for member in tar if member.isfile())
    else:
        with zipfile.ZipFile(archive) as zipped:
            yield from ((name, partial(zipped.open, name)) for name in zipped.namelist())
