"""This machine's side of the container: the git-ignored compose overrides, and the secrets they name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envforge.common import layout
from envforge.common.files import write_text
from envforge.host.settings import Settings
from envforge.host.state import State
from envforge.render.compose import Reset, dump, literal, named_volumes, service_settings
from envforge.render.merging import merged
from envforge.spec.project import Project

FOLDER = ".devcontainer"
LOCAL_FILE = "compose.local.yaml"
IMAGE_FILE = "compose.image.yaml"
LOCAL_HEADER = "# Written by envforge for this machine. Put your own settings in envforge.local.yaml."
NO_IMAGE = "services: {}\n"
INPUTS_LABEL = "dev.envforge.inputs"


@dataclass(frozen=True)
class Machine:
    """The settings, and the files outside the workspace that carry them into builds and containers."""

    settings: Settings
    state: State
    user: str

    @property
    def wheels(self) -> Path:
        return self.state.folder / "wheels"

    @property
    def secrets(self) -> dict[str, Path]:
        bundle = {"ca-bundle": self.settings.ca_bundle} if self.settings.ca_bundle else {}
        return {"machine": self.state.folder / "machine.env", **bundle}

    def write_secrets(self) -> None:
        variables = self.settings.client_variables(ca_bundle=layout.CA_BUNDLE)
        # sh and compose agree only on single quotes with none inside; in a URL, %27 means the same.
        lines = ["{}='{}'\n".format(name, value.replace("'", "%27")) for name, value in variables.items()]
        write_text(self.secrets["machine"], "".join(lines), private=True)
        self.wheels.mkdir(exist_ok=True)


def local_override(project: Project, machine: Machine, base: str | None) -> str:
    """`base` is what this machine builds on, where that is not what the Dockerfile says."""
    build: dict[str, Any] = {
        "secrets": list(machine.secrets),
        "additional_contexts": {"wheels": literal(str(machine.wheels))},
    }
    service = {
        "build": build,
        "user": machine.user,
        "env_file": [literal(str(machine.secrets["machine"]))],
        **({"secrets": ["ca-bundle"]} if machine.settings.ca_bundle else {}),
        **service_settings(project.personal),
    }
    if base:
        build["args"] = {"BASE": base}
    if machine.settings.network == "host":
        build["network"] = "host"
        if not {"network_mode", "networks"} & project.spec.container.compose.keys():
            service |= {"network_mode": "host", "ports": Reset()}
    content = {
        "name": project.instance,
        "services": {layout.SERVICE: merged(service, project.personal.compose)},
        "secrets": {name: {"file": literal(str(path))} for name, path in machine.secrets.items()},
        **({"volumes": volumes} if (volumes := named_volumes(project.personal)) else {}),
    }
    return f"{LOCAL_HEADER}\n{dump(content)}"


def image_override(image: str | None) -> str:
    """Without `build`, since the Dev Containers CLI builds whenever there is one."""
    if image is None:
        return NO_IMAGE
    service = {"image": image, "build": Reset(), "pull_policy": "never"}
    return f"{LOCAL_HEADER}\n{dump({'services': {layout.SERVICE: service}})}"
