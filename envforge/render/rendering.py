"""Everything that is rendered for the repository. It is the same on every machine."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from envforge.common.hashing import digest
from envforge.lock.model import LockedEnvironment
from envforge.plan.launch.matrix_names import exported_launches
from envforge.plan.model import Plan
from envforge.render import templates
from envforge.render.compose import compose_file, from_rendered
from envforge.render.compose_overrides import (
    ADJUSTED,
    FOLDER_MARK,
    HEADER,
    IMAGE_DOCKERFILE,
    IMAGE_FILE,
    INPUTS_LABEL,
    LOCAL_FILE,
    gpu_request,
    image_override,
    pushed_name,
    workspace_access,
)
from envforge.render.devcontainer import devcontainer
from envforge.render.dockerfile import build_context
from envforge.render.git_listings import LISTINGS, as_shell_path, listed_folders, our_files
from envforge.render.recipes import rebuild_tasks, source_tasks
from envforge.render.vscode.launches import launch_members
from envforge.render.vscode.settings import settings_members
from envforge.render.vscode.shared_file import TASKS, Members


@dataclass(frozen=True)
class Rendering:
    files: dict[str, str]
    """By their paths in the variant's folder."""
    inputs: str
    """A digest of all that the image is built from, but for the base."""


def render(plan: Plan, lock: LockedEnvironment) -> Rendering:
    context = build_context(plan, lock)
    inputs = digest(context)
    project = plan.project
    gpus = project.gpus_of(project.spec.container)
    pushed = pushed_name(project, inputs) if project.spec.image else None
    initialize = templates.fill(
        "initialize.txt",
        local_file=LOCAL_FILE,
        header=HEADER,
        adjusted=ADJUSTED,
        folder_mark=FOLDER_MARK,
        workspace=from_rendered(project, "."),
        spec=project.path.name,
        workspace_access={
            option: f"{key}: {json.dumps(value)}"
            for option, (key, value) in workspace_access(project.spec.container).items()
        },
        listings=LISTINGS,
        listed={context: as_shell_path(folder) for context, folder in listed_folders(project).items()},
        our_files=our_files(project),
        name=project.compose_name(project.fixed_name or "envforge"),
        sets_user="user" not in project.spec.container.compose,
        gpu_request=gpu_request(gpus) if gpus != "none" else None,
        seeks_gpu=gpus == "auto",
        image_file=IMAGE_FILE,
        image_dockerfile=IMAGE_DOCKERFILE,
        inputs_label=INPUTS_LABEL,
        inputs=inputs,
        platform=project.platform,
        pushed=pushed,
        pushed_override=image_override(pushed),
    )
    files = {
        **context,
        "compose.yaml": compose_file(project),
        "devcontainer.json": json.dumps(devcontainer(plan), indent=2, ensure_ascii=False) + "\n",
        "initialize.sh": templates.fill("initialize.sh"),
        "initialize.txt": initialize,
    }
    return Rendering(files, inputs)


def editor_members(plans: Sequence[Plan]) -> Members:
    """For the files in .vscode/, which get what any variant needs."""
    launches = {launch.name: launch for plan in plans for launch in exported_launches(plan)}
    members = launch_members(launches.values()) | settings_members(plans)
    for plan in plans:
        members[TASKS] |= rebuild_tasks(plan) | source_tasks(plan)
    return members
