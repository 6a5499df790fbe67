"""Wheels on indexes and on disk: listing them, and reading one without downloading it."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from envforge.common.files import display_path
from envforge.common.platforms import AMD64, Platform
from envforge.common.secrets import redacted
from envforge.errors import HostError, InputError
from envforge.frameworks.model import Index
from envforge.host.network import network_settings
from envforge.host.settings import NETWORK_REMEDY, Settings
from envforge.lock.wheels import local_files, wheel_rank
from envforge.plan.compat_data import toolchain
from envforge.plan.wheel_facts import WheelFacts, WheelFile, read_facts

_SECONDS = 30
_ANY_GLIBC = "2.50"
# PyTorch's index is a storage bucket, which forbids what it does not have.
_NOT_THERE = (403, 404)


@dataclass(frozen=True)
class Link:
    name: str
    location: str
    sha256: str | None = None
    requires_python: str | None = None


class WheelCatalog:
    """The settings are loaded on first use, as most plans ask it nothing."""

    def __init__(self, load_settings: Callable[[], Settings], platform: Platform = AMD64) -> None:
        self._load_settings = load_settings
        self._platform = platform

    @cached_property
    def settings(self) -> Settings:
        return self._load_settings()

    def files(self, index: Index | None, name: str, fits: Callable[[Version], bool]) -> list[WheelFile]:
        """Wheel folders count too, and will do if the index cannot be read."""
        local = [file for file in self.in_folders(index, name) if fits(file.version)]
        try:
            return local + self.on_index(index, name, fits)
        except HostError:
            if local:
                return local
            raise

    def in_folders(self, index: Index | None, name: str) -> list[WheelFile]:
        if index and not index.mirror_setting:
            return []  # nothing says that a file of the same name is that index's
        prefix = f"{name.replace('-', '_')}-"
        files = (
            self.file_at(str(path)) for path in local_files(self.settings) if path.name.startswith(prefix)
        )
        label = index and index.label
        # A nightly's triton is labelled with a commit, in place of the build.
        return [f for f in files if f and (f.version.local == label or (index and _is_of_a_commit(f)))]

    def on_index(self, index: Index | None, name: str, fits: Callable[[Version], bool]) -> list[WheelFile]:
        links = self.links(self._root(index), name, index.mirror_setting if index else "pip_index")
        prefix = f"{name.replace('-', '_')}-"
        files = (
            _wheel_file(link.location, link.sha256, fits, self._platform)
            for link in links
            if link.name.startswith(prefix)
        )
        return list(filter(None, files))

    def links(self, root: str | None, name: str, mirror_setting: str | None) -> list[Link]:
        """With no root, PyPI's."""
        import pypi_simple  # slow to import, and seldom needed

        root = root or pypi_simple.PYPI_SIMPLE_ENDPOINT.rstrip("/")
        url = root if is_page_of_links(root) else f"{root}/{name}/"
        with self._reading(url, mirror_setting) as session:
            response = session.get(url, headers={"Accept": pypi_simple.ACCEPT_ANY}, timeout=_SECONDS)
            if response.status_code in _NOT_THERE:
                return []
            response.raise_for_status()
            try:
                packages = pypi_simple.ProjectPage.from_response(response, name).packages
            except ValueError:
                raise HostError(
                    f"{redacted(url)} is not a package index", "Check the URL of the index."
                ) from None
        return [
            Link(
                _file_name(p.url),
                _with_credentials_of(url, p.url),
                p.digests.get("sha256"),
                p.requires_python,
            )
            for p in packages
            if not p.is_yanked
        ]

    def download(self, location: str, target: Path) -> None:
        if "://" not in location:
            shutil.copyfile(location, target)
            return
        with self._reading(location, None) as session, target.open("wb") as file:
            _save(session, location, file)

    def file_at(self, location: str) -> WheelFile | None:
        return _wheel_file(location, None, lambda _: True, self._platform)

    def facts(self, file: WheelFile) -> WheelFacts:
        try:
            with self._opened(file.location) as wheel:
                return read_facts(wheel, file.version, self._platform)
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
            where = redacted(file.location) if file.is_remote else display_path(Path(file.location))
            raise InputError(
                f"{where} is not a complete wheel: {error}", "Download or build the wheel again."
            ) from None

    def _root(self, index: Index | None) -> str | None:
        if index is None:
            return self.settings.pip_index
        mirror = index.mirror_setting and getattr(self.settings, index.mirror_setting)
        return f"{mirror or index.root}/{index.path}".rstrip("/")

    @contextmanager
    def _opened(self, location: str) -> Iterator[zipfile.ZipFile]:
        if "://" not in location:
            with zipfile.ZipFile(location) as wheel:
                yield wheel
            return
        import remotezip

        with self._reading(location, None) as session, ExitStack() as stack:
            try:
                # PyPI's servers refuse a range that counts from the end.
                options = {"session": session, "timeout": _SECONDS, "support_suffix_range": False}
                wheel = remotezip.RemoteZip(location, allow_redirects=True, **options)
            except remotezip.RemoteZipError:
                copy = stack.enter_context(tempfile.TemporaryFile())
                _save(session, location, copy)
                wheel = zipfile.ZipFile(copy)
            try:
                yield stack.enter_context(wheel)
            except remotezip.RemoteZipError as error:
                raise requests.ConnectionError from error

    @contextmanager
    def _reading(self, url: str, mirror_setting: str | None) -> Iterator[requests.Session]:
        try:
            with network_settings(self.settings), requests.Session() as session:
                yield session
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            response = getattr(error, "response", None)
            answer = type(error).__name__ if response is None else f"HTTP {response.status_code}"
            remedy = NETWORK_REMEDY.format(mirror_setting or "no_proxy")
            raise HostError(f"{redacted(url)} cannot be read ({answer})", remedy) from None


def is_page_of_links(url: str) -> bool:
    return url.endswith((".html", ".htm"))


def _save(session: requests.Session, url: str, file: IO[bytes]) -> None:
    with session.get(url, headers={"Accept-Encoding": "identity"}, stream=True, timeout=_SECONDS) as response:
        response.raise_for_status()
        shutil.copyfileobj(response.raw, file)


def _is_of_a_commit(file: WheelFile) -> bool:
    return "triton" in file.name and file.version.local is not None


def _file_name(location: str) -> str:
    return unquote(urlsplit(location).path.rpartition("/")[2]) if "://" in location else Path(location).name


def _wheel_file(
    location: str, sha256: str | None, fits: Callable[[Version], bool], platform: Platform
) -> WheelFile | None:
    name = _file_name(location)
    try:
        version = parse_wheel_filename(name)[1]
    except InvalidWheelFilename:
        return None
    if not fits(version):
        return None
    supported = toolchain().python.supported
    pythons = tuple(
        python for python in supported if wheel_rank(name, python, _ANY_GLIBC, platform) is not None
    )
    return WheelFile(name, version, pythons, location, sha256) if pythons else None


def _with_credentials_of(index_url: str, url: str) -> str:
    """An index's password is for its own host alone."""
    index, file = urlsplit(index_url), urlsplit(url)
    same_host = (index.scheme, index.netloc.rpartition("@")[2]) == (file.scheme, file.netloc)
    return file._replace(netloc=index.netloc).geturl() if same_host else url
