"""conda requirements: single match specs and environment.yml files."""

import re
from collections.abc import Iterator
from pathlib import Path

from envforge.common.redact import redacted
from envforge.errors import InputError, Place
from envforge.plan.model import Request, Requests
from envforge.plan.packages.limits import require_few, require_modest
from envforge.plan.packages.pip_requirements import Parse, parse_requirements_line
from envforge.plan.packages.requirement_lines import RequirementLines, without_hashes
from envforge.spec.values import CHANNEL_NAME
from envforge.spec.yaml_tree import Node, read_yaml

_MATCH_SPEC = re.compile(rf"(?:({CHANNEL_NAME})::)?(?P<name>\w[\w.+-]*)(?P<limits>[\s=<>!~\[].*)?", re.ASCII)
# Anaconda's channels have terms that only the user can accept; the others hold the frameworks and CUDA.
# One more here would take packages from the locks that exist.
_CHANNELS_LEFT_OUT = ("defaults", "main", "anaconda", "pytorch", "nvidia", "paddle")
ANACONDAS_CHANNELS = re.compile(r"(?i)defaults|anaconda|(.*pkgs/)?(main|free|r|pro|msys2)/?")


def parse_match_spec(text: str, place: Place) -> Requests:
    # Most specs name no conda package, and rattler is slow to import.
    from rattler import MatchSpec
    from rattler.exceptions import InvalidMatchSpecError

    require_modest(text, place)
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
    channels = (match[1],) if match[1] else ()
    return Requests(conda=(request,), channels=channels, notes=terms_notes(match[1] or "", place))


def read_environment_file(path: Path, named_at: Place, parse: Parse, lines: RequirementLines) -> Requests:
    total = Requests()
    for section, text, place in environment_entries(path, named_at):
        if section == "channels":
            total += _parse_channel(text, place)
        elif section == "dependencies":
            total += parse_match_spec(portable(text), place)
        elif section == "pip":
            total += parse_requirements_line(text, place, path.parent, parse, lines)
        elif text == "variables":
            total += Requests(notes=(f"{place}: variables are left out; use `env`",))
    return total


def environment_entries(path: Path, named_at: Place | None) -> Iterator[tuple[str, str, Place]]:
    """Each channel, dependency and pip line with its section; then each other key, as `other`."""
    root = read_yaml(path, named_at=named_at)
    sections = _sections(root)
    if "dependencies" not in sections or not isinstance(sections["dependencies"].value, list | None):
        raise InputError(
            "this is not a conda environment file", "Add a `dependencies:` list.", place=root.place
        )
    for node in _items(sections["channels"]) if "channels" in sections else ():
        yield "channels", _text(node), node.place
    require_few(len(_items(sections["dependencies"])), sections["dependencies"].place)
    for node in _items(sections["dependencies"]):
        if list(inner := _sections(node)) == ["pip"]:
            require_few(len(_items(inner["pip"])), node.place)
            yield from (("pip", _text(line), line.place) for line in _items(inner["pip"]))
        else:
            yield "dependencies", _text(node), node.place
    for key, place in root.key_places.items():
        if key.lower() not in ("channels", "dependencies"):
            yield "other", key.lower(), place


def _sections(node: Node) -> dict[str, Node]:
    return {key.lower(): value for key, value in node.value.items()} if isinstance(node.value, dict) else {}


def _items(node: Node) -> list[Node]:
    items = node.value if isinstance(node.value, list) else [node]
    return [item for item in items if item.value is not None]


def _text(node: Node) -> str:
    if not isinstance(node.value, str):
        raise InputError("this entry must be text", "Write one name, or quote it.", place=node.place)
    require_modest(without_hashes(node.value), node.place)
    return node.value


def is_left_out(channel: str) -> bool:
    return channel.lower() in _CHANNELS_LEFT_OUT or not re.fullmatch(CHANNEL_NAME, channel)


def _parse_channel(name: str, place: Place) -> Requests:
    if name == "nodefaults":
        return Requests()
    if is_left_out(name):
        return Requests(
            notes=(f"{place}: the channel {redacted(name)} is left out, in favour of conda-forge",)
        )
    return Requests(channels=(name,), notes=terms_notes(name, place))


def terms_notes(channel: str, place: Place) -> tuple[str, ...]:
    advice = "envforge accepts no terms for you, so read them or remove it"
    return (
        (f"{place}: the channel {channel} is Anaconda's; {advice}",)
        if ANACONDAS_CHANNELS.fullmatch(channel)
        else ()
    )


def portable(text: str) -> str:
    """Without what ties it to a channel that is left out: its prefix, or an export's build string."""
    channel, _, rest = text.rpartition("::")
    rest = re.sub(r"^([\w.+-]+=[^=<>,|]+)=[^=*]*_\d+$", r"\1", rest)
    return rest if is_left_out(channel) else f"{channel}::{rest}"
