"""conda's match specs, environment.yml files and exported package lists."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from envforge.common.files import display_path, read_text
from envforge.common.secrets import redacted
from envforge.errors import InputError, Place
from envforge.formats.requirement_limits import require_few, require_modest
from envforge.formats.requirements import logical_lines, without_hashes
from envforge.formats.yaml_tree import Node, read_yaml

CHANNEL_NAME = r"\w[\w.-]*(/\w[\w.-]*)*"
_MATCH_SPEC = re.compile(rf"(?:({CHANNEL_NAME})::)?(?P<name>\w[\w.+-]*)(?P<limits>[\s=<>!~\[].*)?", re.ASCII)
_LOOSE_MATCH_SPEC = re.compile(r"([\w.+-]+)\s*([=<>!~]*\s*[\d*][^\s=|]*(?:=?(?<=[<>!]=)[^\s=|]*)*)?(.*)")
_EXPORTED_PIN = re.compile(r"((?:\S+::)?[\w.+-]+)==?([^=<>,|\s]+)=([^=*\s]+)")

Entry = tuple[str, str, Place]
"""A section of an environment file, one text in that section, and the text's place."""


class CondaSpec(NamedTuple):
    channel: str
    name: str
    text: str
    """In rattler's normal form, without the channel."""
    has_limits: bool


class SpecParts(NamedTuple):
    channel: str
    name: str
    version: str
    build: str


class ExportedPin(NamedTuple):
    """NAME=VERSION=BUILD. The name may start with CHANNEL::."""

    name: str
    version: str
    build: str


def parse_match_spec(text: str, place: Place) -> CondaSpec:
    # Most specs name no conda package, and rattler is slow to import.
    from rattler import MatchSpec
    from rattler.exceptions import InvalidMatchSpecError

    require_modest(text, place)
    remedy = "Write NAME, NAME=VERSION, NAME>=VERSION or CHANNEL::NAME."
    error = InputError(f"`{redacted(text)}` is not a conda package", remedy, place=place)
    match = _MATCH_SPEC.fullmatch(text.strip())
    if not match:
        raise error
    try:
        normal = str(MatchSpec(match["name"] + (match["limits"] or "")))
    except InvalidMatchSpecError:
        raise error from None
    return CondaSpec(match[1] or "", match["name"].lower(), normal, has_limits=bool(match["limits"]))


def split_match_spec(text: str) -> SpecParts | None:
    """Takes the text apart as written and never fails, so it also suits a word of a shell script."""
    channel, _, rest = text.rpartition("::")
    match = _LOOSE_MATCH_SPEC.match(rest.strip())
    if not match:
        return None
    return SpecParts(channel, match[1].lower(), (match[2] or "").replace(" ", ""), match[3])


def exported_pin(text: str) -> ExportedPin | None:
    match = _EXPORTED_PIN.fullmatch(text)
    return ExportedPin(*match.groups()) if match else None


def is_package_list(text: str) -> bool:
    """Whether a text file comes from `conda list --export`, and is not a requirements file."""
    lines = [line for _, line in logical_lines(text)]
    return bool(lines) and all(map(exported_pin, lines))


def package_list_entries(path: Path) -> Iterator[Entry]:
    for number, line in logical_lines(read_text(path)):
        yield "dependencies", line, Place(display_path(path), number)


def environment_entries(path: Path, named_at: Place | None) -> Iterator[Entry]:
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
        raise InputError(
            "this entry must be text", "Write one name, or put the entry in quotes.", place=node.place
        )
    require_modest(without_hashes(node.value), node.place)
    return node.value
