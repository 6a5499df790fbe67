"""conda requirements: single match specs and environment.yml files."""

import re
from pathlib import Path

from rattler import MatchSpec
from rattler.exceptions import InvalidMatchSpecError

from envforge.common.words import redacted
from envforge.errors import InputError, Place
from envforge.plan.model import Request, Requests
from envforge.plan.packages.pip_requirements import parse_requirements_line
from envforge.spec.values import CHANNEL_NAME
from envforge.spec.yaml_tree import Node, read_yaml

_MATCH_SPEC = re.compile(rf"(?:({CHANNEL_NAME})::)?(?P<name>\w[\w.+-]*)(?P<limits>[\s=<>!~\[].*)?", re.ASCII)
# Anaconda's channels have terms that only the user can accept; the others hold the frameworks and CUDA.
_CHANNELS_LEFT_OUT = ("defaults", "main", "anaconda", "pytorch", "nvidia", "paddle")


def parse_match_spec(text: str, place: Place) -> Requests:
    remedy = "Write NAME, NAME=VERSION, NAME>=VERSION or CHANNEL::NAME."
    fault = InputError(f"`{redacted(text)}` is not a conda package", remedy, place=place)
    match = _MATCH_SPEC.fullmatch(text.strip())
    if not match:
        raise fault
    try:
        normal = str(MatchSpec(match["name"] + (match["limits"] or "")))
    except InvalidMatchSpecError:
        raise fault from None
    name, channel = match["name"].lower(), f"{match[1]}::" if match[1] else ""
    request = Request(name, channel + normal, place, channel + name if match["limits"] else None)
    return Requests(conda=(request,), channels=(match[1],) if match[1] else ())


def read_environment_file(path: Path, named_at: Place, workspace: Path) -> Requests:
    root = read_yaml(path, named_at=named_at)
    sections = root.value if isinstance(root.value, dict) else {}
    if "dependencies" not in sections or not isinstance(sections["dependencies"].value, list | None):
        raise InputError(
            "this is not a conda environment file", "Add a `dependencies:` list.", place=root.place
        )
    total = Requests()
    for node in _items(sections["channels"]) if "channels" in sections else ():
        total += _channel(_text(node), node.place)
    for node in sections["dependencies"].children():
        if isinstance(node.value, dict) and list(node.value) == ["pip"]:
            for line in _items(node.value["pip"]):
                total += parse_requirements_line(_text(line), line.place, path.parent, workspace)
        else:
            total += parse_match_spec(_portable(_text(node)), node.place)
    if "variables" in sections:
        total += Requests(notes=(f"{root.key_places['variables']}: variables are left out; use `env`",))
    return total


def _items(node: Node) -> list[Node]:
    return node.children() if isinstance(node.value, list | None) else [node]


def _text(node: Node) -> str:
    if not isinstance(node.value, str):
        raise InputError("this entry must be text", "Write one name, or quote it.", place=node.place)
    return node.value


def _channel(name: str, place: Place) -> Requests:
    if name == "nodefaults":
        return Requests()
    if name.lower() in _CHANNELS_LEFT_OUT or not re.fullmatch(CHANNEL_NAME, name):
        return Requests(
            notes=(f"{place}: the channel {redacted(name)} is left out, in favour of conda-forge",)
        )
    return Requests(channels=(name,))


def _portable(text: str) -> str:
    """Without what ties it to a channel that is left out: its prefix, or an export's build string."""
    channel, _, rest = text.rpartition("::")
    rest = re.sub(r"^([\w.+-]+=[^=<>,|]+)=[^=*]*_\d+$", r"\1", rest)
    return f"{channel}::{rest}" if channel and channel.lower() not in _CHANNELS_LEFT_OUT else rest
