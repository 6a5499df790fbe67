"""The one check that uses the real workspace mount, in a container that starts as for `run`."""

import contextlib
import uuid
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from envforge.common import layout
from envforge.common.files import remove_drafts, try_lock
from envforge.common.text import last_lines
from envforge.engine.base import Engine
from envforge.engine.errors import EngineRefused
from envforge.engine.model import CommandResult, ContainerSpec, Mount
from envforge.engine.service import Service
from envforge.verify.probe import Probe
from envforge.verify.results import CheckResult
from envforge.verify.sandbox import check_labels, new_name

ID = "workspace"
_MARKER = "envforge-check"
_SECONDS = 120
_CANNOT_WRITE = 73
# It edits a file of the user's, and renames it, which needs the folder to be writable too.
_SCRIPT = f"""id -u >>"$1" && mv "$1" "$2" && mv "$2" "$1" || exit {_CANNOT_WRITE}"""


def check_workspace_mount(workspace: Path, image: str, service: Service, engine: Engine) -> CheckResult:
    if why := _why_not_tried(workspace, service, engine):
        return CheckResult(ID, "skipped", why)
    with contextlib.ExitStack() as stack:
        try:
            marker = stack.enter_context(_marker(workspace))
        except OSError as error:
            return CheckResult(ID, "skipped", f"you cannot write to {workspace} yourself: {error.strerror}")
        if not _engine_sees(marker, image, service, engine):
            return CheckResult(ID, "skipped", _unseen("the engine does not see this machine's files"))
        result = _write_from_container(marker, service, engine)
        if result.status is None:
            return CheckResult(ID, "failed", f"timed out after {_SECONDS} s")
        uid = marker.read_text().strip() if marker.exists() else ""
    if uid and not result.status:
        return CheckResult(ID, "passed", f"UID {uid} writes to the mounted {layout.WORKSPACE}")

    engine.require_answer()
    output = (result.output + result.errors).strip()
    if result.status == _CANNOT_WRITE:
        user = service.settings.get("user", "of the image")
        reason = last_lines(output, 1).rpartition(": ")[2]
        detail = f"the user {user} cannot write to the mounted {layout.WORKSPACE}: {reason}"
    elif result.status:
        detail = (
            f"the container does not start with the settings of `run` and the editor: {last_lines(output, 1)}"
        )
    else:
        detail = f"what the container wrote to {layout.WORKSPACE} did not reach {workspace}"
    return CheckResult(ID, "failed", detail, output=output)


def on_a_node() -> Probe:
    """For an exported image, whose script mounts the current folder at /mnt while the checks run."""
    return Probe(ID, "mounted_folder", {"folder": "/mnt"}, _SECONDS, layout.TOOLS_PYTHON)


def remove_markers(workspace: Path) -> None:
    """Those that a killed envforge left."""
    remove_drafts(workspace, _MARKER)


def _unseen(cause: str) -> str:
    return f"{cause}, so the mount that `run` and the editor use was not tested"


def _why_not_tried(workspace: Path, service: Service, engine: Engine) -> str | None:
    if engine.is_remote:
        return _unseen("the engine is remote")
    mount = next((mount for mount in service.mounts if mount.target == layout.WORKSPACE), None)
    if mount is None or mount.type != "bind" or Path(str(mount.source)).resolve() != workspace:
        return f"`container.compose` mounts something else at {layout.WORKSPACE}"
    if mount.read_only:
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
    name = new_name()
    container = ContainerSpec(
        image,
        platform=service.settings.get("platform"),
        mounts=(Mount("/marker", str(marker), read_only=True),),
        labels=check_labels(marker.parent),
    )
    try:
        engine.runner.create(container, name)
    except EngineRefused as error:
        # compose will meet any other refusal too, and that is reported.
        return "source path does not exist" not in error.reason
    finally:
        engine.runner.remove(name)
    return True


def _write_from_container(marker: Path, service: Service, engine: Engine) -> CommandResult:
    name = new_name()
    files = [f"{layout.WORKSPACE}/{file}" for file in (marker.name, _marker_name())]
    # Volumes, and mount points in the workspace, would outlive the container.
    targets = [
        mount.target
        for mount in service.mounts
        if mount.type != "volume"
        and PurePosixPath(layout.WORKSPACE) not in PurePosixPath(mount.target).parents
    ]
    command = ["/bin/sh", "-c", _SCRIPT, "sh", *files]
    try:
        return engine.runner.try_service(
            service, command, _SECONDS, name=name, labels=check_labels(marker.parent), mount_targets=targets
        )
    finally:
        engine.runner.remove(name)
