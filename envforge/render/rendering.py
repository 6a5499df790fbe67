"""Everything that is rendered for the repository. It is the same on every machine."""

import json
from dataclasses import dataclass

from envforge.common.hashing import digest
from envforge.lock.model import LockedEnvironment
from envforge.plan.launch.defaults import default_launches
from envforge.plan.model import Plan
from envforge.render import templates
from envforge.render.compose import compose_file
from envforge.render.devcontainer import devcontainer
from envforge.render.dockerfile import build_context, folders_of
from envforge.render.extensions import rebuild_tasks
from envforge.render.overrides import HEADER, IMAGE_FILE, INPUTS_LABEL, LOCAL_FILE, gpu_request
from envforge.render.source_build import source_tasks
from envforge.render.vscode.launches import launch_members
from envforge.render.vscode.settings import settings_members
from envforge.render.vscode.shared_file import TASKS, Members


@dataclass(frozen=True)
class Rendering:
    files: dict[str, str]
    """By their paths in .devcontainer/."""
    members: Members
    """Of the files in .vscode/."""
    inputs: str
    """A digest of all that the image is built from, but for the base."""


def render(plan: Plan, lock: LockedEnvironment) -> Rendering:
    context = build_context(plan, lock)
    inputs = digest(context)
    gpus = plan.project.gpus_of(plan.project.spec.container)
    initialize = templates.fill(
        "initialize.sh",
        local_file=LOCAL_FILE,
        header=HEADER,
        name=plan.project.fixed_name or "envforge",
        sets_user="user" not in plan.project.spec.container.compose,
        gpu_request=gpu_request(gpus) if gpus != "none" else None,
        seeks_gpu=gpus == "auto",
        image_file=IMAGE_FILE,
        inputs_label=INPUTS_LABEL,
        inputs=inputs,
    )
    files = {
        **context,
        "compose.yaml": compose_file(plan.project),
        "devcontainer.json": json.dumps(devcontainer(plan), indent=2, ensure_ascii=False) + "\n",
        "initialize.sh": initialize,
        # The `!` lines undo a project's own patterns, such as Scripts or *.pth, that would hide our files.
        ".gitignore": f"/{LOCAL_FILE}\n/{IMAGE_FILE}\n"
        + "".join(f"!/{folder}/\n!/{folder}/*\n" for folder in folders_of(context)),
        ".gitattributes": "# Shell scripts do not run with CRLF line ends.\n* text=auto eol=lf\n",
    }
    launches = plan.launches or default_launches(plan.python_framework, plan.cuda)
    members = launch_members(launches) | settings_members(plan)
    members[TASKS] |= rebuild_tasks(plan) | source_tasks(plan)
    return Rendering(files, members, inputs)
