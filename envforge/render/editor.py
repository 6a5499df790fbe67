"""What the editor reads: devcontainer.json and the launch entries."""

from typing import Any

from envforge.common import layout
from envforge.render.merging import merged
from envforge.render.overrides import FOLDER, IMAGE_FILE, LOCAL_FILE
from envforge.spec.project import Project

GDB_ON_PYTHON = "envforge: gdb on the current Python file"


def devcontainer(project: Project) -> dict[str, Any]:
    ours: dict[str, Any] = {
        "name": project.spec.name or "${localWorkspaceFolderBasename}",
        "dockerComposeFile": ["compose.yaml", LOCAL_FILE, IMAGE_FILE],
        "service": layout.SERVICE,
        "workspaceFolder": layout.WORKSPACE,
        # The local override runs the container as the host's UID, which the image allows as it is.
        "updateRemoteUserUID": False,
        "customizations": {
            "vscode": {
                "extensions": ["ms-python.python", "ms-python.debugpy", "ms-vscode.cpptools"],
                "settings": {
                    "python.defaultInterpreterPath": layout.PYTHON,
                    "python.terminal.activateEnvironment": False,
                },
            }
        },
    }
    content = merged(ours, project.spec.devcontainer)
    content["initializeCommand"] = _beside_ours(content.get("initializeCommand"))
    return content


def _beside_ours(theirs: Any) -> Any:
    ours = ["sh", f"{FOLDER}/initialize.sh"]
    if theirs is None:
        return ours
    return {**(theirs if isinstance(theirs, dict) else {"project": theirs}), "envforge": ours}


def launch_entries() -> list[dict[str, Any]]:
    """They use only paths that are the same in every image."""
    gdb_on_python = {
        "name": GDB_ON_PYTHON,
        "type": "cppdbg",
        "request": "launch",
        "program": layout.PYTHON,
        "args": ["${file}"],
        "cwd": "${workspaceFolder}",
        "externalConsole": False,
        "MIMode": "gdb",
        "miDebuggerPath": layout.GDB,
        "setupCommands": [{"text": "-enable-pretty-printing", "ignoreFailures": False}],
    }
    return [gdb_on_python]
