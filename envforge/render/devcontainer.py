"""devcontainer.json."""

from typing import Any

from envforge.common import layout
from envforge.plan.model import Plan
from envforge.render.compose_overrides import IMAGE_FILE, LOCAL_FILE
from envforge.render.user_settings import devcontainer_for, merged
from envforge.render.vscode.settings import PYTHON_SETTINGS


def devcontainer(plan: Plan) -> dict[str, Any]:
    project = plan.project
    extensions = ["ms-python.python", "ms-python.debugpy", "ms-vscode.cpptools", "redhat.vscode-yaml"]
    if plan.cuda and plan.cuda.has_nvcc:
        extensions.append("nvidia.nsight-vscode-edition")
    ours: dict[str, Any] = {
        # The editor lists the variants before it expands a variable.
        "name": project.spec.name or ("" if project.variant else "${localWorkspaceFolderBasename}"),
        "dockerComposeFile": ["compose.yaml", LOCAL_FILE, IMAGE_FILE],
        "service": layout.SERVICE,
        "workspaceFolder": layout.WORKSPACE,
        # The local override runs the container as the host's UID, which the image allows as it is.
        "updateRemoteUserUID": False,
        # `envforge shell` may be using the same container.
        "shutdownAction": "none",
        "customizations": {"vscode": {"extensions": extensions, "settings": PYTHON_SETTINGS}},
    }
    content = merged(ours, devcontainer_for(project, project.spec.devcontainer))
    if project.variant:
        content["name"] = f"{content.get('name', '')} {project.variant}".strip()
    content["initializeCommand"] = _beside_ours(content.get("initializeCommand"), project.folder)
    return content


def _beside_ours(theirs: Any, folder: str) -> Any:
    ours = ["sh", f"{folder}/initialize.sh"]
    if theirs is None:
        return ours
    if not isinstance(theirs, dict):
        theirs = {"project": theirs}
    return {**theirs, "envforge": ours}
