"""Solving pip packages with uv, for the image's Python and not for ours."""

import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.version import InvalidVersion, Version
from uv import find_uv_bin

from envforge.common.hashing import digest
from envforge.common.platforms import AMD64, Platform
from envforge.common.toml import tomllib
from envforge.errors import HostError, InputError
from envforge.host.settings import NETWORK_REMEDY, Settings
from envforge.lock.faults import no_solution, shortened
from envforge.lock.framework_index import locate
from envforge.lock.model import PipPackage, PipPins
from envforge.lock.named_indexes import explicit_indexes, wheel_for_override, without_our_project
from envforge.lock.wheels import wheel_rank, write_stub
from envforge.plan.model import IndexWheel, Request, Route, distinct_texts
from envforge.plan.wheel_facts import WheelFile

# The rest of uv's variables would make the lock depend on who made it.
_HARMLESS_UV_VARIABLES = ("UV_CACHE_DIR", "UV_NO_CACHE", "UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES")
_GIT_FAULTS = ("fatal: unable to access", "fatal: Authentication failed", "fatal: could not read Username")
_NETWORK_FAULTS = (
    "Failed to fetch",
    "error sending request",
    "error reading a body",
    "lack of valid authentication",
)


@dataclass(frozen=True)
class PipQuestion:
    requests: tuple[Request, ...]
    constraints: tuple[Request, ...]
    index_wheels: tuple[IndexWheel, ...]
    python: str
    glibc: str
    provided: Mapping[str, str]
    """What conda installs."""
    routes: tuple[Route, ...]
    overrides: tuple[Request, ...]
    left_out: tuple[str, ...]
    compiled: Mapping[str, str]
    """The extensions whose versions are known."""
    platform: Platform = AMD64

    @property
    def inputs(self) -> str:
        texts = distinct_texts(self.requests, self.constraints)
        wheels = sorted((wheel.name, wheel.version, wheel.index.name) for wheel in self.index_wheels)
        routes = sorted({(route.package, route.index, route.url) for route in self.routes})
        rest = [routes, *distinct_texts(self.overrides), sorted(self.left_out), dict(self.compiled)]
        # A spec that has none of the rest keeps the digest that its lock holds.
        return digest(
            *texts, wheels, self.python, self.glibc, dict(self.provided), *(rest if any(rest) else [])
        )

    @property
    def installed_otherwise(self) -> dict[str, str]:
        return {**self.provided, **self.compiled}

    def rank(self, wheel: str) -> int | None:
        return wheel_rank(wheel, self.python, self.glibc, self.platform)


def solve_pip(question: PipQuestion, keep: Sequence[PipPackage], settings: Settings) -> PipPins:
    """Packages in `keep` stay as they are, unless the question rules that out."""
    _refuse_condas_copies(question)
    offered = {wheel.name: wheel for wheel in question.index_wheels}
    for override, route in itertools.product(question.overrides, question.routes):
        if override.name == route.package:
            offered[route.package] = wheel_for_override(
                override, route, question.python, question.platform, keep, settings
            )
    wanted = offered.keys() & {entry.name for entry in question.requests}
    files: dict[str, WheelFile] = {}
    while True:
        for name in sorted(wanted - files.keys()):
            files[name] = locate(offered[name], question.python, question.glibc, question.platform, settings)
        entries = _compile(question, files, keep, settings)
        # A dependency may bring in a companion, which must then come from the framework's index too.
        brought_in = offered.keys() & {entry["name"] for entry in entries}
        if brought_in <= wanted:
            break
        wanted |= brought_in
    kept = {(package.name, package.version): package for package in keep}
    packages = []
    for entry in entries:
        if entry["name"] not in question.installed_otherwise:
            name = entry["name"]
            package = (
                _from_index(entry, offered[name], files[name]) if name in files else _pinned(entry, question)
            )
            earlier = kept.get((package.name, package.version))
            packages.append(earlier if earlier and _still_fits(earlier, package, question) else package)
    return PipPins(inputs=question.inputs, packages=tuple(packages))


def _refuse_condas_copies(question: PipQuestion) -> None:
    """pip leaves alone what conda installs, so the spec's own source for it would go unused."""
    sourced = {route.package for route in question.routes} | {
        r.name for r in question.overrides if "://" in r.text
    }
    for request in question.overrides + question.requests:
        if request.name in sourced & question.provided.keys():
            cause = f"conda installs {request.name}, so it cannot come from this index or URL"
            raise InputError(
                cause, "Move the conda package that brings it to `packages.pip`.", place=request.place
            )


def _still_fits(earlier: PipPackage, fresh: PipPackage, question: PipQuestion) -> bool:
    if any(route.package == fresh.name for route in question.routes):
        return False  # the index's URL may have changed, and two builds may share a file name
    file = earlier.file or ""
    installable = not file.endswith(".whl") or question.rank(file) is not None
    return installable and (earlier.url, earlier.ref, earlier.index) == (fresh.url, fresh.ref, fresh.index)


def _compile(
    question: PipQuestion, files: Mapping[str, WheelFile], keep: Sequence[PipPackage], settings: Settings
) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        constraints = [request.text for request in question.constraints]
        constraints += [f"{name} @ {_url(file)}" for name, file in files.items()]
        for provided, version in question.installed_otherwise.items():
            constraints.append(f"{provided} @ {write_stub(folder, provided, _pep440(version)).as_uri()}")
        inputs = {
            "wanted.txt": [request.text for request in question.requests],
            "constraints.txt": constraints,
            "overrides.txt": [request.text for request in question.overrides],
            "excludes.txt": list(question.left_out),
            "pyproject.toml": explicit_indexes(
                [r for r in question.routes if r.package not in files], settings
            ),
            "pylock.toml": [_preferences(keep)],
        }
        for file, lines in inputs.items():
            (folder / file).write_text("\n".join(lines), encoding="utf-8")
        result = subprocess.run(
            [
                *(
                    find_uv_bin(),
                    "pip",
                    "compile",
                    "wanted.txt",
                    "pyproject.toml" if question.routes else "--no-sources",
                ),
                *(f"--{kind}={kind}.txt" for kind in ("constraints", "overrides", "excludes")),
                *("--output-file=pylock.toml", "--no-config", "--quiet", "--color=never"),
                *(f"--python={sys.executable}", f"--python-version={question.python}"),
                f"--python-platform={question.platform.machine}-manylinux_{question.glibc.replace('.', '_')}",
                *(f"--find-links={link}" for link in settings.wheel_folders),
            ],
            cwd=folder,
            env=_uv_variables(settings),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if result.returncode:
            raise _failure(without_our_project(result.stderr), question)
        return list(tomllib.loads((folder / "pylock.toml").read_text(encoding="utf-8")).get("packages", []))


def _url(file: WheelFile) -> str:
    """Given the hash, uv reads only the wheel's metadata."""
    url = file.location if "://" in file.location else Path(file.location).as_uri()
    return f"{url}#sha256={file.sha256}" if file.sha256 else url


def _uv_variables(settings: Settings) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("UV_") or name in _HARMLESS_UV_VARIABLES
    }
    return {**inherited, **settings.client_variables(), "UV_NO_WRAP": "1"}


def _pep440(version: str) -> str:
    try:
        return str(Version(version))
    except InvalidVersion:
        return "0"


def _preferences(keep: Sequence[PipPackage]) -> str:
    """uv prefers the versions and git commits that it finds in its output file."""
    entries = []
    for package in keep:
        entry = f'name = "{package.name}"' + (f', version = "{package.version}"' if package.version else "")
        if package.url and package.is_from_git:
            url, _, commit = package.url.removeprefix("git+").partition("#")[0].rpartition("@")
            source = {"type": "git", "url": url, "requested-revision": package.ref, "commit-id": commit}
            entry += f", vcs = {{{', '.join(f'{k} = {json.dumps(v)}' for k, v in source.items() if v)}}}"
        entries.append(f"{{{entry}}}")
    return f'lock-version = "1.0"\ncreated-by = "envforge"\npackages = [{", ".join(entries)}]\n'


def _failure(stderr: str, question: PipQuestion) -> Exception:
    explanation = shortened(stderr)
    if any(fault in stderr for fault in _GIT_FAULTS):
        return HostError("cannot read a git repository", explanation, NETWORK_REMEDY.format("git_mirrors"))
    if any(fault in stderr for fault in _NETWORK_FAULTS):
        return HostError(
            "cannot read a pip index",
            explanation,
            NETWORK_REMEDY.format("pip_index" + "`, `indexes" * bool(question.routes)),
        )
    if unbuilt := re.search(r"Failed to (?:download and )?build `([\w.-]+)", stderr):
        return InputError(
            f"{unbuilt[1]} has no wheel that fits, and its setup.py does not run on this machine",
            explanation,
            "List it under `extensions`, to compile it in the image; or choose a version with a wheel.",
            place=next((request.place for request in question.requests if request.name == unbuilt[1]), None),
        )
    advice = (
        f"conda installs {name} {version}; ask for another version under `packages.conda`."
        for name, version in question.provided.items()
        if f"{name}=={version}" in explanation
    )
    requests = question.overrides + question.requests + question.constraints
    return no_solution("pip", requests, stderr, *advice, "`packages.override` overrules any pin.")


def _from_index(entry: dict[str, Any], wheel: IndexWheel, file: WheelFile) -> PipPackage:
    sha256 = entry["archive"]["hashes"]["sha256"]
    return PipPackage(
        name=wheel.name, version=str(file.version), index=wheel.index.name, file=file.name, sha256=sha256
    )


def _pinned(entry: dict[str, Any], question: PipQuestion) -> PipPackage:
    name, version = entry["name"], entry.get("version")
    source = entry.get("vcs") or entry.get("archive")
    if source:
        url = (
            f"git+{source['url']}@{source['commit-id']}"
            if "vcs" in entry
            else source["url"].partition("#")[0]
        )
        url += f"#subdirectory={source['subdirectory']}" if source.get("subdirectory") else ""
        ref, sha256 = source.get("requested-revision"), source.get("hashes", {}).get("sha256")
        return PipPackage(name=name, version=version, url=url, ref=ref, sha256=sha256)
    files = {_file_name(file): file for file in entry.get("wheels", [])}
    ranks = {file: rank for file in files if (rank := question.rank(file)) is not None}
    best = files[min(sorted(ranks, reverse=True), key=ranks.__getitem__)] if ranks else entry.get("sdist")
    if not best or "sha256" not in best.get("hashes", {}):
        remedy = "Use an index that gives hashes, or put its wheel in one of your `wheel_folders`."
        raise HostError(f"the index gives no SHA-256 hash for {name} {version}", remedy)
    index = next((route.index for route in question.routes if route.package == name), None)
    return PipPackage(
        name=name, version=version, index=index, file=_file_name(best), sha256=best["hashes"]["sha256"]
    )


def _file_name(file: dict[str, str]) -> str:
    return file.get("name") or unquote(urlsplit(file.get("url") or file["path"]).path.rpartition("/")[2])
