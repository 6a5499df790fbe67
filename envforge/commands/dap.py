"""`dap`: the image's debug adapter, for an editor on the host."""

import json
import os
import sys
from pathlib import Path

from envforge.commands.dev_container import exec_command
from envforge.commands.project import ResolvedProject, require_single
from envforge.common import layout
from envforge.common.files import with_home
from envforge.common.progress import Progress
from envforge.host.machine import ready_engine
from envforge.plan.model import Plan
from envforge.render.vscode.launches import adapter_entry, task
from envforge.spec.project import Project

_START = f"""[ -e {layout.ADAPTER} ] && exec {layout.TOOLS_PYTHON} -I {layout.ADAPTER} "$0"
echo 'This container has no debug adapter. Run `envforge build`, and then `envforge stop`.' >&2
exit 2"""


def serve_editor(resolved: ResolvedProject, spec: Path, progress: Progress) -> int:
    """`spec` is the path as it was given. Returns the adapter's exit status."""
    plans = resolved.for_engine(ready_engine()) if len(resolved.chosen) > 1 else resolved.chosen
    plan = require_single(plans)
    project = plan.project
    only = [f"--only={project.variant}"] if project.variant else []
    host = {
        "folders": _shared_folders(project, spec),
        "entries": _entries(plan),
        "exec_command": [sys.executable, "-m", "envforge", "exec", str(project.path), *only, "--"],
    }
    return exec_command(resolved, ["/bin/bash", "-p", "-c", _START, json.dumps(host)], progress)


def _entries(plan: Plan) -> dict[str, object]:
    return {
        launch.name: adapter_entry(launch) | ({"before": task(launch)} if launch.before else {})
        for launch in plan.launches
        if launch.debugger != "cuda-gdb"
    }


def _shared_folders(project: Project, spec: Path) -> list[tuple[str, str]]:
    """Each host folder that the container sees, and its path there."""
    folders = {project.workspace: layout.WORKSPACE}
    # An editor may know the workspace by a name that goes through a link.
    as_given = Path(os.path.normpath(Path(os.environ.get("PWD", "/"), spec)))
    for name in (as_given, *as_given.parents, *Path(os.environ.get("PWD", "/")).parents):
        if name.resolve() == project.workspace:
            folders[name] = layout.WORKSPACE
    for mount in project.spec.container.mounts + project.personal.mounts:
        if not mount.is_volume:
            folders.setdefault((project.workspace / with_home(mount.source)).resolve(), mount.target)
    return [(str(host), inside) for host, inside in folders.items()]
