"""Usage: extensions.download NAME FILE

Downloads an extension's source package, which neither pip nor uv does without running its setup.py.
It runs on the tools' Python, with the libraries that download.txt pins.
"""

from __future__ import annotations

import os
import sys
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests
from pypi_simple import PYPI_SIMPLE_ENDPOINT, NoSuchProjectError, PyPISimple, RepositoryPage
from requests.adapters import HTTPAdapter, Retry

from .recipe import Recipe

_SECONDS = 60
_RETRY = Retry(total=3, backoff_factor=0.25, status_forcelist=(500, 502, 503))


def download(recipe: Recipe) -> bytes:
    if recipe.url:
        return _get(recipe.url).content
    for index in _indexes(recipe):
        for url in _file_urls(index, recipe.name):
            if unquote(urlsplit(url).path).rpartition("/")[2] == recipe.file:
                return _get(_with_login_of(index, url)).content
    sys.exit(f"{recipe.file} is on no index. Run `envforge lock --upgrade {recipe.name}`.")


def _indexes(recipe: Recipe) -> list[str]:
    if recipe.index:
        return [os.environ.get(recipe.mirror, recipe.index)]
    extra = os.environ.get("PIP_EXTRA_INDEX_URL", "").split()
    return [os.environ.get("PIP_INDEX_URL", PYPI_SIMPLE_ENDPOINT), *extra]


def _file_urls(index: str, project: str) -> list[str]:
    if index.endswith((".html", ".htm")):  # one page of links, as for pip's --find-links
        page = _get(index)
        return [link.url for link in RepositoryPage.from_html(page.content, page.url).links]
    try:
        listing = PyPISimple(index, session=_session(index)).get_project_page(project, timeout=_SECONDS)
    except NoSuchProjectError:
        return []
    return [package.url for package in listing.packages]


def _with_login_of(index: str, url: str) -> str:
    """As in pip, an index's login also serves the files on the same host."""
    index_location, file = urlsplit(index).netloc, urlsplit(url)
    if index_location.rpartition("@")[2] == file.netloc:
        return file._replace(netloc=index_location).geturl()
    return url


def _get(url: str) -> requests.Response:
    response = _session(url).get(url, timeout=_SECONDS)
    response.raise_for_status()
    return response


def _session(url: str) -> requests.Session:
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
    address, trusted_hosts = urlsplit(url), os.environ.get("PIP_TRUSTED_HOST", "").split()
    if {address.hostname, f"{address.hostname}:{address.port}"} & set(trusted_hosts):
        # The user's `pip_trusted_hosts`. A session's own `verify` would lose to REQUESTS_CA_BUNDLE.
        session.request = partial(session.request, verify=False)  # type: ignore[method-assign]
    return session


if __name__ == "__main__":
    try:
        Path(sys.argv[2]).write_bytes(download(Recipe.named(sys.argv[1])))
    except OSError as error:
        sys.exit(f"Failed to download {sys.argv[1]}: {error}")
