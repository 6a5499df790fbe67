"""Runs the image's probes in any Python environment, with no Docker and no root."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from envforge.common.files import with_home
from envforge.common.progress import Progress
from envforge.common.text import last_lines
from envforge.doctor import remedies
from envforge.doctor.findings import Finding
from envforge.doctor.machine import driver_finding
from envforge.doctor.search_order import CudnnSearch
from envforge.engine.model import CommandResult
from envforge.errors import InputError
from envforge.frameworks import FRAMEWORKS
from envforge.host.gpus import host_gpus
from envforge.render.runtime_files import RUNTIME
from envforge.verify.probe import PROBES
from envforge.verify.results import probe_verdict

_SECONDS = 300
_OLDEST_PYTHON = [3, 7]
_REMEDY = "Name the environment's python, such as ~/miniconda3/envs/NAME/bin/python."


@dataclass(frozen=True)
class _Environment:
    python: str
    prefix: Path
    progress: Progress

    def run(self, probe: str, *arguments: str, after: Sequence[str] = ()) -> CommandResult:
        """`after` are shell commands to run first."""
        shell = ["/bin/sh", "-ec", "\n".join([*after, 'exec "$@"']), "sh"] if after else []
        return _run([*shell, self.python, str(RUNTIME), f"checks.{probe}", *arguments])

    def check(self, id: str, probe: str, framework: str, after: Sequence[str] = ()) -> Finding:
        with self.progress.step("try the remedy" if after else f"check {id}"):
            outcome = self.run(probe, json.dumps({"framework": framework}), after=after)
        if outcome.status is None:
            return Finding(id, "failed", f"timed out after {_SECONDS} s")
        passed, detail = probe_verdict(outcome)
        if passed:
            return Finding(id, "passed", detail)
        remedy = remedies.for_fault(outcome.output, self.prefix)
        return Finding(id, "failed", detail, remedy.text, remedy.commands)


def examine_environment(given: str, progress: Progress) -> list[Finding]:
    python = _interpreter(given)
    version, prefix, frameworks = _described(python, given)
    environment = _Environment(python, Path(prefix), progress)
    gpus = host_gpus()
    findings = [Finding("python", "passed", f"Python {version} in {prefix}"), driver_finding(gpus)]
    if not frameworks:
        remedy = "Give --python the Python of an environment that has torch or Paddle."
        findings.append(Finding("framework", "failed", "neither torch nor Paddle is installed", remedy))
    for name in frameworks:
        found = _examine_framework(environment, name, has_gpu=bool(gpus))
        findings += [replace(one, id=f"{one.id}:{name}") for one in found] if len(frameworks) > 1 else found
    return findings


def _examine_framework(environment: _Environment, name: str, *, has_gpu: bool) -> Iterator[Finding]:
    with environment.progress.step("look for cuDNN"):
        printed = environment.run("cudnn_search", name).output
    try:
        search = CudnnSearch.model_validate_json(
            next((x for x in printed.splitlines() if x.startswith('{"framework"')), "")
        )
    except ValidationError:
        fault = last_lines(printed, 1) or "Python crashed or hung"
        remedy = remedies.for_fault(printed, environment.prefix)
        yield Finding("framework", "failed", f"{name} does not import: {fault}", remedy.text, remedy.commands)
        return
    yield environment.check("framework", f"{name}_works", name)
    libraries = environment.check("libraries", "libraries", name)
    if libraries.status == "failed" and search.built_for and not libraries.detail.startswith("libstdc++"):
        remedy = _tried(environment, search)
        libraries = replace(libraries, remedy=remedy.text, commands=remedy.commands)
    yield libraries
    if not search.built_for:
        yield from (
            Finding(id, "skipped", f"{name} {search.version} is built without cuDNN")
            for id in ("cudnn", "gpu")
        )
        return
    is_right = search.suits(search.loaded_version)
    yield Finding(
        "cudnn", "passed" if is_right else "failed", search.explanation(), candidates=search.listing()
    )
    if has_gpu:
        yield environment.check("gpu", "gpu", name)
    else:
        yield Finding("gpu", "skipped", "nvidia-smi lists no GPU")


def _tried(environment: _Environment, search: CudnnSearch) -> remedies.Remedy:
    remedy = remedies.for_libraries(search, environment.python, remedies.link_folder(search.prefix))
    if not remedy.only_links:
        return remedy
    with tempfile.TemporaryDirectory() as folder:
        trial = remedies.for_libraries(search, environment.python, Path(folder))
        result = environment.check("libraries", "libraries", search.framework, trial.commands)
    outcome = "it works" if result.status == "passed" else f"this is still wrong: {result.detail}"
    return replace(
        remedy, text=f"{remedy.text} The doctor tried this fix in a temporary folder, and {outcome}."
    )


def _interpreter(given: str) -> str:
    """Links are not followed, as that would lead out of a virtual environment."""
    path = with_home(given)
    if path.is_dir():
        found = shutil.which(path / "bin/python")
    else:
        found = shutil.which(path.absolute() if "/" in given else given)
    if not found:
        raise InputError(f"there is no Python at {given}", _REMEDY)
    return str(Path(found).absolute())


def _described(python: str, given: str) -> tuple[str, str, list[str]]:
    printed = _run([python, str(PROBES / "describe.py"), *FRAMEWORKS]).output
    try:
        version, prefix, frameworks = json.loads(last_lines(printed, 1))
        number = ".".join(map(str, version))
    except (ValueError, TypeError):
        raise InputError(f"{given} does not run as Python", last_lines(printed, 3), _REMEDY) from None
    if version < _OLDEST_PYTHON:
        remedy = "Create the environment again with Python 3.7 or newer."
        raise InputError(f"{given} is Python {number}, which is too old for the doctor's checks", remedy)
    return number, prefix, frameworks


def _run(command: list[str]) -> CommandResult:
    """With the user's own variables, which are often the cause."""
    try:
        done = subprocess.run(
            command,
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return CommandResult(None, "")
    except OSError as error:
        return CommandResult(127, str(error.strerror))
    return CommandResult(done.returncode, done.stdout.decode(errors="replace"))
