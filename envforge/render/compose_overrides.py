"""The compose overrides that are not committed, such as this machine's settings and the verified image."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

from envforge.common import layout
from envforge.common.hashing import digest
from envforge.common.secrets import redacted
from envforge.formats.compose_file import Reset, dump, literal
from envforge.host.machine import Machine
from envforge.render.compose import compose_file, named_volumes, service_settings
from envforge.render.user_settings import merged, service_for
from envforge.spec.container import Container
from envforge.spec.project import Project

LOCAL_FILE = "compose.local.yaml"
IMAGE_FILE = "compose.image.yaml"
IMAGE_DOCKERFILE = "image.Dockerfile"
HEADER = "# Written by envforge for this machine. Put your own settings in envforge.local.yaml."
INPUTS_LABEL = "dev.envforge.inputs"
SETTINGS_LABEL = "dev.envforge.settings"
FOLDER_MARK = "# Folder: "
ADJUSTED = "# set by initialize.sh"
"""Ends a line that stands in for the comment below it."""
_ADJUSTMENT = re.compile(rf"^.* {re.escape(ADJUSTED)}\n#\| ", re.MULTILINE)
_NO_IMAGE = "services: {}\n"
# How initialize.sh keeps the image's override while that does not fit the files.
_SET_ASIDE = re.compile(r"services: \{\}\n(#\| .*\n)*")
_FROM_INITIALIZE_SCRIPT = re.compile(
    r'name: \S+\nservices:\n  \w+:( \{\}|\n    user: "[\d:]+"|\n    labels: \{\})\n'
    r'(    security_opt: \["label=disable"\]\n)?(    userns_mode: "host"\n)?'
    r'(    deploy: \{"resources": .*\n)?'
)


def is_untouched(override: str) -> bool:
    """Whether it is as we wrote it. Its first line holds a digest of the rest."""
    override = _ADJUSTMENT.sub("", override)
    body = override.partition("\n")[2]
    from_script = override.startswith(HEADER) and _FROM_INITIALIZE_SCRIPT.fullmatch(body) is not None
    return from_script or override == _signed(body) or _SET_ASIDE.fullmatch(override) is not None


def is_another_folders(project: Project, override: str) -> bool:
    """Whether it would open the container of the folder that this one was copied or moved from."""
    named = re.search(r'^name: "?[\w-]+-([0-9a-f]+)\b', override, re.MULTILINE)
    if not (named and override.startswith(HEADER)) or named[1] == project.key[:6]:
        return False
    folder = os.fsencode((project.workspace / project.folder).resolve()) + b"\n"
    checksum = subprocess.run(["cksum"], input=folder, capture_output=True, check=True).stdout.split()[0]
    return named[1] != checksum.decode()  # which is how initialize.sh names it


def last_verified(rendered: Path) -> str | None:
    try:
        override = (rendered / IMAGE_FILE).read_text(errors="replace")
    except OSError:
        return None
    named = re.search(r"^(?:#\| )?    image: (\S+)$", override, re.MULTILINE)
    return named[1] if named else None


def _signed(body: str) -> str:
    return f"{HEADER} ({digest(body)})\n{body}"


def gpu_request(wanted: str | tuple[str, ...]) -> dict[str, Any]:
    """A service's `deploy` section."""
    which = {"device_ids": list(wanted)} if isinstance(wanted, tuple) else {"count": "all"}
    return {
        "resources": {"reservations": {"devices": [{"driver": "nvidia", **which, "capabilities": ["gpu"]}]}}
    }


def workspace_access(*containers: Container) -> dict[str, tuple[str, Any]]:
    """By the engine's security option, the setting without which a container cannot use the workspace.

    SELinux's other way, `:z`, would relabel the user's files for good. A user's own choice is kept.
    """
    settings: dict[str, tuple[str, Any]] = {}
    if not any("label" in str(container.compose.get("security_opt")) for container in containers):
        settings["selinux"] = ("security_opt", ["label=disable"])
    if not any("userns_mode" in container.compose for container in containers):
        settings["userns"] = ("userns_mode", "host")
    return settings


def _folder_line(project: Project) -> str:
    """Escaped as `printf %b` reads it."""
    path = os.fsencode(project.workspace / project.folder)
    escaped = re.sub(rb"[^\w/.-]", lambda match: b"\\0%03o" % ord(match[0]), path)
    return f"{FOLDER_MARK}{escaped.decode()}\n"


def local_override(project: Project, machine: Machine, base: str | None) -> str:
    """`base` is what this machine builds on, where that is not what the Dockerfile says."""
    labels = [f"{SETTINGS_LABEL}={settings_digest(project, machine)}"]
    return _signed(_folder_line(project) + dump(_local_settings(project, machine, base, labels)))


def settings_digest(project: Project, machine: Machine) -> str:
    """Of all that a container is made of, but for its image. A container has it as a label."""
    variables = machine.settings.client_variables(layout.CA_BUNDLE)
    local = dump(_local_settings(project, machine, None, []))
    return digest(compose_file(project), local, redacted(str(variables)))


def _local_settings(
    project: Project, machine: Machine, base: str | None, labels: list[str]
) -> dict[str, Any]:
    build: dict[str, Any] = {
        "secrets": list(machine.secrets),
        "additional_contexts": {"wheels": literal(str(machine.wheels))},
    }
    service: dict[str, Any] = {"build": build}
    if "user" not in project.spec.container.compose:
        service["user"] = machine.user
    service["labels"] = labels
    service["env_file"] = [literal(str(machine.secrets["machine"]))]
    if machine.settings.ca_bundle:
        service["secrets"] = ["ca-bundle"]
    service |= service_settings(project, project.personal)
    if project.gpus == "none" and project.spec.cuda:
        # Where NVIDIA's runtime is the default one, its images would take every GPU.
        service["environment"] = ["NVIDIA_VISIBLE_DEVICES=void", *service.get("environment", ())]
    elif project.gpus != "none" and (project.gpus != "auto" or machine.has_gpu):
        service["deploy"] = gpu_request(project.gpus)
    for option, (key, value) in workspace_access(project.spec.container, project.personal).items():
        if option in machine.security_options:
            service[key] = value
    limits = (container.compose.get("ulimits") for container in (project.spec.container, project.personal))
    if machine.open_files and "nofile" not in str(list(limits)):
        service["ulimits"] = {"nofile": dict(zip(("soft", "hard"), machine.open_files, strict=True))}
    if base:
        build["args"] = {"BASE": base}
    if machine.settings.network == "host":
        build["network"] = "host"
        if not {"network_mode", "networks"} & {*project.spec.container.compose, *project.personal.compose}:
            service["network_mode"] = "host"
            service.pop("ports", None)
            # podman-compose cannot reset a key that is not there.
            if project.spec.container.ports or "ports" in project.spec.container.compose:
                service["ports"] = Reset()
    content: dict[str, Any] = {
        "name": project.instance,
        "services": {layout.SERVICE: merged(service, service_for(project, project.personal.compose))},
        "secrets": {name: {"file": literal(str(path))} for name, path in machine.secrets.items()},
    }
    if volumes := named_volumes(project.personal):
        content["volumes"] = volumes
    if project.spec.image and machine.settings.registry == "none":
        content["x-registry"] = "none"  # for initialize.sh, which would otherwise pull the pushed image
    if machine.engine_program != "docker":
        content["x-engine"] = machine.engine_program  # for initialize.sh, on a machine that has Docker too
    return content


def pushed_name(project: Project, inputs: str) -> str:
    """The tag under which a teammate's editor seeks the image of its rendered files."""
    return project.image_name("files", inputs)


def image_override(image: str | None) -> str:
    """Without `build`, since the Dev Containers CLI builds whenever there is one."""
    if image is None:
        return _NO_IMAGE
    service = {"image": image, "build": Reset(), "pull_policy": "never"}
    return _signed(dump({"services": {layout.SERVICE: service}}))


def editor_override(project: Project) -> str:
    """The labels by which the editor finds its container, for one that envforge starts."""
    config = project.workspace / project.folder / "devcontainer.json"
    labels = [f"devcontainer.local_folder={project.workspace}", f"devcontainer.config_file={config}"]
    return dump({"services": {layout.SERVICE: {"labels": list(map(literal, labels))}}})
