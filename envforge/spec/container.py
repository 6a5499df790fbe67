"""The `container:` section: how the image is run."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator, field_validator

from envforge.common import layout
from envforge.formats.validation import Invalid, Section
from envforge.runtime.common.variables import VARIABLE_NAME
from envforge.spec.values import Many, PassedThrough, Text, is_off, matching


@dataclass(frozen=True)
class Mount:
    source: str
    target: str
    read_only: bool

    @property
    def is_volume(self) -> bool:
        return is_volume_name(self.source)


def is_volume_name(source: str) -> bool:
    """As for Docker, a bare name is a volume and anything else a path."""
    return re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", source) is not None


def _mount(value: Any) -> Mount:
    match = re.fullmatch(r"([^:\n]+):(/[^:\n]+)(?::(ro|rw))?", value) if isinstance(value, str) else None
    if not match:
        raise Invalid(f"`{value}` is not a mount", "Write SOURCE:/TARGET or SOURCE:/TARGET:ro.")
    if re.match(r"\$|~[^/]", match[1]):
        raise Invalid(
            "variables and user names are not expanded in a mount",
            "Write ~/ for your home, or ./ for the workspace.",
        )
    target = match[2].rstrip("/")
    if target in ("", layout.WORKSPACE, layout.CACHE):
        raise Invalid(f"{match[2]} is already mounted", "Choose another target, such as /data.")
    return Mount(match[1], target, match[3] == "ro")


def _port(text: str) -> str:
    """In full, as ADDRESS:HOST:CONTAINER. Only this machine can connect unless an address is given."""
    match = re.fullmatch(r"(?:(?:(\d+\.\d+\.\d+\.\d+):)?(\d{1,5}):)?(\d{1,5})(/tcp|/udp)?", text, re.ASCII)
    if not match or not all(0 < int(port) < 2**16 for port in (match[2] or match[3], match[3])):
        raise Invalid(f"`{text}` is not a port", "Write 6006, HOST:CONTAINER or ADDRESS:HOST:CONTAINER.")
    return f"{match[1] or '127.0.0.1'}:{match[2] or match[3]}:{match[3]}{match[4] or ''}"


def _as_assignments(value: Any) -> Any:
    if isinstance(value, dict) and all(isinstance(text, str | None) for text in value.values()):
        return [name if text is None else f"{name}={text}" for name, text in value.items()]
    return [value] if isinstance(value, str) else value


def _gpus(value: Any) -> str | tuple[str, ...]:
    # A bare 0 is a count, as it is to `docker run --gpus`; the first GPU is [0].
    if is_off(value) or value == "0":
        return "none"
    if str(value).lower() in ("auto", "all"):
        return str(value).lower()
    is_id = re.compile(r"\d{1,3}(:\d{1,3})?|(GPU|MIG)-[\w/-]+", re.ASCII).fullmatch
    if not (isinstance(value, list) and value and all(isinstance(id, str) and is_id(id) for id in value)):
        raise Invalid(
            "this is not a valid choice of GPUs", "Write auto, none, all, or a list of ids such as [0, 1]."
        )
    return tuple(dict.fromkeys(map(str, value)))


Assignment = Annotated[
    str,
    matching(
        rf"(?s){VARIABLE_NAME}(=.*)?",
        "a variable",
        "Write NAME=value, or only NAME to pass the host's value.",
    ),
]
Size = Annotated[Text, matching(r"(?i)[1-9]\d*(\.\d+)?[kmg]b?", "a size", "Write a size such as 512m or 8g.")]


class Container(Section):
    """How the container is run. `envforge run`, the checks and the editor all use these settings."""

    mounts: Many[Annotated[Mount, PlainValidator(_mount, json_schema_input_type=str)]] = ()
    """SOURCE:/TARGET[:ro]. A source is a path (~, /, or ./ from the workspace) or a volume's name."""
    env: Annotated[
        tuple[Assignment, ...],
        BeforeValidator(_as_assignments, json_schema_input_type=list[str] | str | dict[str, Text | None]),
    ] = ()
    """Variables for run time only: NAME=value, or NAME to pass the host's value."""
    ports: Many[Annotated[Text, AfterValidator(_port)]] = ()
    """Ports to publish: PORT, HOST:CONTAINER or ADDRESS:HOST:CONTAINER."""
    shm_size: Size | None = None
    """The size of /dev/shm. Default: 8g."""
    gpus: Annotated[
        str | tuple[str, ...], PlainValidator(_gpus, json_schema_input_type=Text | list[Text])
    ] = "auto"
    """auto (all available GPUs, for a CUDA image), none, all, or a list of ids."""
    compose: PassedThrough = {}
    """Merged into the compose service."""

    @field_validator("compose")
    @classmethod
    def _keep_our_image(cls, service: dict[str, Any]) -> dict[str, Any]:
        for key in ("image", "build"):
            if key in service:
                raise Invalid(
                    f"`{key}` cannot be set here, because envforge sets it",
                    "Use `base`, `packages` or `post_install` instead.",
                    key=key,
                )
        return service
