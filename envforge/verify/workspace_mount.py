"""The one check that uses the real workspace mount, in a container that compose starts as for `run`."""

import contextlib
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import docker.errors
from docker.types import Mount

from envforge.common import layout
from envforge.common.files import remove_drafts, try_lock, write_text
from envforge.common.words import last_lines
from envforge.container.service import Service
from envforge.host.check_containers import check_labels, new_name, remove_check_container
from envforge.host.engine import Engine, docker_cli
from envforge.host.engine_location import engine_is_remote
from envforge.render.compose import Reset, dump, literal
from envforge.verify.results import CheckResult

ID = "workspace"
_MARKER = "envforge-check"
_SECONDS = 120
_CANNOT_WRITE = 73
# It edits a file of the user's, and renames it, which needs the folder to be writable too.
_SCRIPT = f"""id -u >>"$1" && mv "$1" "$2" && mv "$2" "$1" || exit {_CANNOT_WRITE}"""


def check_workspace_mount(workspace: Path, image: str, service: Service, engine: Engine) -> CheckResult:
    if why := _why_not_tried(workspace, service):
        return CheckResult(ID, "skipped", why)
    with contextlib.ExitStack() as stack:
        try:
            marker = stack.enter_context(_marker(workspace))
        except OSError as error:
            return CheckResult(ID, "skipped", f"you cannot write to {workspace} yourself: {error.strerror}")
        if not _engine_sees(marker, image, service, engine):
            return CheckResult(ID, "skipped", _unseen("the engine does not see this machine's files"))
        try:
            result = _write_from_container(marker, service, engine)
        except subprocess.TimeoutExpired:
            return CheckResult(ID, "failed", f"timed out after {_SECONDS} s")
        uid = marker.read_text().strip() if marker.exists() else ""
    if uid and not result.returncode:
        return CheckResult(ID, "passed", f"UID {uid} writes to the mounted {layout.WORKSPACE}")

    engine.require_answer()
    output = (result.stdout + result.stderr).strip()
    if result.returncode == _CANNOT_WRITE:
        user = service.settings.get("user", "of the image")
        reason = last_lines(output, 1).rpartition(": ")[2]
        detail = f"the user {user} cannot write to the mounted {layout.WORKSPACE}: {reason}"
    elif result.returncode:
        detail = f"the container does not start as `run` and the editor start it: {last_lines(output, 1)}"
    else:
        detail = f"what the container wrote to {layout.WORKSPACE} did not reach {workspace}"
    return CheckResult(ID, "failed", detail, output=output)


def remove_markers(workspace: Path) -> None:
    """Those that a killed envforge left."""
    remove_drafts(workspace, _MARKER)


def _unseen(cause: str) -> str:
    return f"{cause}, so the mount that `run` and the editor use was not tried"


def _why_not_tried(workspace: Path, service: Service) -> str | None:
    if engine_is_remote():
        return _unseen("the engine is remote")
    mount: dict[str, Any] = next(
        (one for one in service.settings["volumes"] if one["target"] == layout.WORKSPACE), {}
    )
    if mount.get("type") != "bind" or Path(mount["source"]).resolve() != workspace:
        return f"`container.compose` mounts something else at {layout.WORKSPACE}"
    if mount.get("read_only"):
        return f"`container.compose` makes {layout.WORKSPACE} read-only"
    return None


def _marker_name() -> str:
    """As a draft's, so that `remove_drafts` knows it."""
    return f".{_MARKER}.{uuid.uuid4().hex[:8]}.tmp"


@contextlib.contextmanager
def _marker(workspace: Path) -> Iterator[Path]:
    """An empty file that anyone may edit who may make files in the workspace."""
    path = workspace / _marker_name()
    try:
        with path.open("x") as file:
            try_lock(file.fileno())
            with contextlib.suppress(OSError):  # some file systems have no modes
                path.chmod(workspace.stat().st_mode & 0o666)
            yield path
    finally:
        remove_markers(workspace)


def _engine_sees(marker: Path, image: str, service: Service, engine: Engine) -> bool:
    """Asked first, because for compose an engine would make an empty folder in the workspace's place."""
    name, mounts = new_name(), [Mount("/marker", str(marker), "bind", read_only=True)]
    try:
        engine.client.containers.create(
            image,
            ["true"],
            name=name,
            mounts=mounts,
            labels=check_labels(marker.parent),
            network="none",
            platform=service.settings.get("platform"),
        )
    except docker.errors.APIError as error:
        # compose will meet any other refusal too, and that is reported.
        return "source path does not exist" not in str(error.explanation)
    finally:
        remove_check_container(engine, name)
    return True


def _write_from_container(marker: Path, service: Service, engine: Engine) -> subprocess.CompletedProcess[str]:
    name = new_name()
    files = [f"{layout.WORKSPACE}/{file}" for file in (marker.name, _marker_name())]
    with tempfile.TemporaryDirectory() as folder:
        arguments = [*service.compose_arguments, f"--project-name={name}", "--progress=quiet"]
        for number, settings in enumerate(_overrides(marker.parent, service)):
            path = Path(folder, f"{number}.yaml")
            write_text(path, dump({"services": {layout.SERVICE: settings}}))
            arguments.append(f"--file={path}")
        run = ["run", f"--name={name}", "--rm", "--no-deps", "--no-TTY", "--entrypoint=/bin/sh"]
        try:
            return docker_cli(*arguments, *run, layout.SERVICE, "-c", _SCRIPT, "sh", *files, timeout=_SECONDS)
        finally:
            remove_check_container(engine, name)


def _overrides(workspace: Path, service: Service) -> list[dict[str, Any]]:
    """They remove what would outlive the container: a network, volumes, mount points in the workspace."""
    volumes = [
        volume | {key: literal(volume[key]) for key in ("source", "target") if key in volume}
        for volume in service.settings["volumes"]
        if volume["type"] != "volume"
        and PurePosixPath(layout.WORKSPACE) not in PurePosixPath(volume["target"]).parents
    ]
    labels = {key: literal(value) for key, value in check_labels(workspace).items()}
    return [
        {"volumes": Reset(), "networks": Reset()},
        {"volumes": volumes, "network_mode": "none", "working_dir": "/", "labels": labels},
    ]
