"""One run of `uv pip compile`: its input files, its variables, and the wording of its failure."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomli_w
from packaging.version import InvalidVersion, Version
from uv import find_uv_bin

from envforge.errors import HostError, InputError
from envforge.formats.toml import tomllib
from envforge.host.folders import cache_failure
from envforge.host.settings import NETWORK_REMEDY, Settings
from envforge.lock.conflicts import no_solution, shortened
from envforge.lock.model import PipPackage
from envforge.lock.named_indexes import routing_pyproject, without_our_project
from envforge.lock.solve_requests import PipSolveRequest
from envforge.lock.wheels import metadata_of, write_stub
from envforge.plan.wheel_facts import WheelFile

# The rest of uv's variables would make the lock depend on who made it.
_HARMLESS_UV_VARIABLES = ("UV_CACHE_DIR", "UV_NO_CACHE", "UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES")
# For an old setup.py. runtime/install/install-pip does the same.
_WITH_PKG_RESOURCES = "setuptools<70"
_GIT_FAULTS = ("fatal: unable to access", "fatal: Authentication failed", "fatal: could not read Username")
_NETWORK_FAULTS = (
    "Failed to fetch",
    "error sending request",
    "error reading a body",
    "lack of valid authentication",
)


def run_uv(
    wanted: PipSolveRequest,
    files: Mapping[str, WheelFile],
    keep: Sequence[PipPackage],
    settings: Settings,
) -> list[dict[str, Any]]:
    """The packages of the pylock.toml that it writes. Each of `files` is that package's only candidate."""
    return list(tomllib.loads(_compile(wanted, files, keep, settings, "pylock.toml")).get("packages", []))


def dependents(
    wanted: PipSolveRequest, files: Mapping[str, WheelFile], keep: Sequence[PipPackage], settings: Settings
) -> dict[str, list[str]]:
    """For each package, those that depend on it. uv tells that only in a requirements file."""
    text = _compile(wanted, files, keep, settings, "locked.txt")
    return {name: via.split(", ") for name, via in re.findall(r"(?m)^([\w.-]+).*# via (.*)", text)}


def _compile(
    wanted: PipSolveRequest,
    files: Mapping[str, WheelFile],
    keep: Sequence[PipPackage],
    settings: Settings,
    output: str,
) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        constraints = [request.text for request in wanted.constraints]
        constraints += [f"{name} @ {_url(file, folder)}" for name, file in files.items()]
        for provided, version in wanted.installed_otherwise.items():
            constraints.append(f"{provided} @ {write_stub(folder, provided, _pep440(version)).as_uri()}")
        routes = [route for route in wanted.routes if route.package not in files]
        inputs = {
            "wanted.txt": [request.text for request in wanted.requests],
            "constraints.txt": constraints,
            "overrides.txt": [request.text for request in wanted.overrides],
            "excludes.txt": list(wanted.left_out),
            "pyproject.toml": [routing_pyproject(routes, settings)],
            "pylock.toml": [_preferences(keep, wanted.preferred)],
            "locked.txt": [f"{package.name}=={package.version}" for package in keep if package.version],
            "old-setuptools.txt": [_WITH_PKG_RESOURCES],
        }
        for file, lines in inputs.items():
            (folder / file).write_text("\n".join(lines), encoding="utf-8")
        command = [*_compile_command(wanted, settings), f"--output-file={output}", "--annotation-style=line"]
        run = partial(
            subprocess.run,
            cwd=folder,
            env=_uv_variables(settings),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        result = run(command)
        if result.returncode and "pkg_resources" in result.stderr:
            result = run([*command, "--build-constraints=old-setuptools.txt"])
        if result.returncode:
            raise _failure(without_our_project(result.stderr), wanted, files)
        return (folder / output).read_text(encoding="utf-8")


def _url(file: WheelFile, folder: Path) -> str:
    """Given the hash, uv reads only the wheel's metadata."""
    if not file.is_remote:
        return metadata_of(Path(file.location), folder).as_uri()
    return f"{file.location}#sha256={file.sha256}" if file.sha256 else file.location


def _compile_command(wanted: PipSolveRequest, settings: Settings) -> list[str]:
    command = [find_uv_bin(), "pip", "compile", "wanted.txt"]
    command.append("pyproject.toml" if wanted.routes else "--no-sources")
    command += [f"--{kind}={kind}.txt" for kind in ("constraints", "overrides", "excludes")]
    command += ["--no-config", "--quiet", "--color=never"]
    command += [f"--python={sys.executable}", f"--python-version={wanted.python}"]
    command.append(f"--python-platform={wanted.platform.machine}-manylinux_{wanted.glibc.replace('.', '_')}")
    command += [f"--find-links={link}" for link in settings.wheel_folders]
    return command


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


def _preferences(keep: Sequence[PipPackage], preferred: Sequence[tuple[str, str]]) -> str:
    """uv prefers the versions and git commits that it finds in its output file."""
    entries: list[dict[str, Any]] = [{"name": name, "version": version} for name, version in preferred]
    names = {name for name, _ in preferred}
    for package in (package for package in keep if package.url or package.name not in names):
        entry: dict[str, Any] = {"name": package.name}
        if package.version:
            entry["version"] = package.version
        if package.url and package.is_from_git:
            url, _, commit = package.url.removeprefix("git+").partition("#")[0].rpartition("@")
            source = {"type": "git", "url": url, "requested-revision": package.ref, "commit-id": commit}
            entry["vcs"] = {key: value for key, value in source.items() if value}
        entries.append(entry)
    return tomli_w.dumps({"lock-version": "1.0", "created-by": "envforge", "packages": entries})


def _failure(stderr: str, wanted: PipSolveRequest, files: Mapping[str, WheelFile]) -> Exception:
    explanation = shortened(stderr)
    if "Failed to initialize cache" in stderr and (error := cache_failure(explanation)):
        return error
    if any(fault in stderr for fault in _GIT_FAULTS):
        return HostError("cannot read a git repository", explanation, NETWORK_REMEDY.format("git_mirrors"))
    for wheel in wanted.index_wheels:
        file = files.get(wheel.name)
        if file and file.is_remote and re.search(rf"Failed to download `{re.escape(wheel.name)} @", stderr):
            return HostError(
                f"cannot download {file.name} from {urlsplit(file.location).hostname}",
                explanation,
                NETWORK_REMEDY.format(wheel.index.mirror_setting or "no_proxy"),
            )
    if any(fault in stderr for fault in _NETWORK_FAULTS):
        return HostError(
            "cannot read a pip index",
            explanation,
            NETWORK_REMEDY.format("pip_index`, `indexes" if wanted.routes else "pip_index"),
        )
    if unbuilt := re.search(r"Failed to (?:download and )?build `([\w.-]+)", stderr):
        return InputError(
            f"{unbuilt[1]} has no wheel that fits, and its setup.py does not run on this machine",
            explanation,
            "List it under `extensions`, to compile it in the image; or choose a version with a wheel.",
            place=next((request.place for request in wanted.requests if request.name == unbuilt[1]), None),
        )
    advice = (
        f"conda installs {name} {version}; ask for another version under `packages.conda`."
        for name, version in wanted.provided.items()
        if f"{name}=={version}" in explanation
    )
    requests = wanted.overrides + wanted.requests + wanted.constraints
    return no_solution("pip", requests, stderr, *advice, "Use `packages.override` to override any pin.")
