"""The dependencies that a project's setup.py computes. It runs on a copy, and builds nothing."""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from envforge.common.progress import Progress
from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.common.workspace_files import workspace_files
from envforge.errors import InputError
from envforge.frameworks import FRAMEWORKS
from envforge.lock.solve_requests import PipSolveRequest
from envforge.plan.model import ComputedProject, Plan, Request
from envforge.plan.packages.collect import comes_with_the_image
from envforge.plan.pip_requests import pip_request
from envforge.plan.releases import companion_names

_PROBE = Path(__file__).with_name("setup_probe.py")
_SECONDS = 60
_LARGEST_FILE = 2**20
_MOST_FILES = 20_000


def with_computed(wanted: PipSolveRequest, plan: Plan, progress: Progress) -> PipSolveRequest:
    framework = plan.framework
    companions = companion_names(framework) if framework else ()
    chosen = {*(FRAMEWORKS[framework.name].aliases if framework else ()), *wanted.compiled}
    pinned = {request.name for request in wanted.requests if request.unpinned}
    found: list[Request] = []
    for project in wanted.computed:
        for request in _requests_of(project, plan, progress):
            if request.name in (*companions, *pinned):
                found.append(request.without_version())
            elif request.name not in chosen and not comes_with_the_image(request.name):
                found.append(request)
    return replace(wanted, requests=(*wanted.requests, *found))


def _requests_of(project: ComputedProject, plan: Plan, progress: Progress) -> list[Request]:
    setup_py = f"{project.folder}/setup.py".removeprefix("./")
    remedy = "List any packages that are missing under `packages.pip`."
    try:
        lines = _run(project, plan)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        why = f"it took over {_SECONDS} s" if isinstance(error, subprocess.TimeoutExpired) else error
        progress.note(f"{project.place}: cannot get the dependencies from {setup_py}: {why}. {remedy}")
        return []
    requests = []
    for line in lines:
        try:
            requests.append(pip_request(line, project.place))
        except InputError as error:
            progress.note(f"{project.place}: a dependency of {setup_py} is left out: {error.cause}. {remedy}")
    return requests


def _run(project: ComputedProject, plan: Plan) -> list[str]:
    workspace = plan.project.workspace
    with tempfile.TemporaryDirectory() as name:
        copy, answer = Path(name, "project"), Path(name, "answer.json")
        for file in sorted(workspace_files(workspace), key=lambda file: len(file.parts))[:_MOST_FILES]:
            with contextlib.suppress(OSError):
                if (workspace / file).is_file() and (workspace / file).stat().st_size <= _LARGEST_FILE:
                    (copy / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(workspace / file, copy / file)
        facts = {
            "answer": str(answer),
            "extras": project.extras,
            "version": plan.framework.version if plan.framework else "0",
            "cuda": plan.cuda.version if plan.cuda else None,
        }
        result = subprocess.run(
            [sys.executable, "-I", "-X", "utf8", _PROBE, json.dumps(facts)],
            cwd=copy / project.folder,
            env={"PATH": "/usr/bin:/bin", "HOME": name},  # none of the user's secrets or switches
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
        if not answer.exists():
            raise ValueError(redacted(last_lines(result.stderr, 1)).strip()[:200] or "it never calls setup()")
        return list(json.loads(answer.read_bytes()))
