"""YAML as a tree that keeps each scalar as typed and knows where it stood."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from envforge.common.files import display_path, read_text
from envforge.common.text import pasted_text_advice
from envforge.errors import InputError, Place

KeyPath = Sequence[str | int]

MAX_DEPTH = 32
_MAX_DIGITS = 1000  # Python refuses to convert much longer ones
_LONG_NUMBER = re.compile(rf"(?<!\d)\d{{{_MAX_DIGITS + 1}}}")
NULLS = ("", "~", "null", "Null", "NULL")
# A line, up to where YAML gave up on a value such as >=1.20 or *.py.
_NEEDS_QUOTES = re.compile(r"(?:[:-] +|[\[,] *)([>|*@%`])[\w+-]* *.?$")
_STARTING_A_VALUE = ("a block scalar", "an alias", "the next token")


@dataclass(frozen=True)
class YamlLimits:
    file_bytes: int = 256 * 1024
    # These two count each alias as a copy of what it stands for.
    values: int = 20_000
    characters: int = 1_000_000
    written_values: int = 1_000_000
    """Those that the file spells out. Each takes memory, which an alias does not."""


USUAL_LIMITS = YamlLimits()


class Unquoted(str):
    """A scalar written without quotes, which may therefore mean a number or a boolean."""

    __slots__ = ()


_NO_KEYS: dict[str, Place] = {}  # shared, since a lock has very many scalars


@dataclass(frozen=True, slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    place: Place
    key_places: dict[str, Place] = field(default_factory=lambda: _NO_KEYS)

    def children(self) -> "list[Node]":
        if isinstance(self.value, dict):
            return list(self.value.values())
        return self.value if isinstance(self.value, list) else []

    def data(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        return self.value

    def find(self, path: KeyPath) -> "Node":
        """The node at the path, or the last one on the way that exists."""
        node = self
        for step in path:
            if isinstance(step, int):
                items = node.value if isinstance(node.value, list) else []
                node = items[step] if step < len(items) else node
            elif isinstance(node.value, dict):
                node = node.value.get(step, node)
        return node

    def key_place(self, path: KeyPath) -> Place:
        parent = self.find(path[:-1])
        return parent.key_places.get(str(path[-1]), self.find(path).place)


def read_yaml(path: Path, limits: YamlLimits = USUAL_LIMITS, *, named_at: Place | None = None) -> Node:
    return parse_yaml(
        read_text(path, max_bytes=limits.file_bytes, named_at=named_at), display_path(path), limits
    )


def parse_yaml(text: str, name: str, limits: YamlLimits = USUAL_LIMITS) -> Node:
    # libyaml is ten times as fast, which a large lock needs. PyYAML's own parser words a fault better,
    # and it alone takes JSON's pair of escapes for a character beyond U+FFFF.
    is_fast = limits != USUAL_LIMITS and yaml.__with_libyaml__ and "\\ud" not in text
    events = yaml.parse(text, Loader=yaml.CBaseLoader if is_fast else yaml.BaseLoader)
    try:
        return _TreeBuilder(name, events, limits).only_document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, name, text) from None
    except yaml.reader.ReaderError as error:
        place = Place(name, text.count("\n", 0, text.find(chr(error.character))) + 1)
        cause = f"YAML does not allow the character U+{error.character:04X}"
        raise InputError(cause, "Remove the character, and save the file as UTF-8.", place=place) from None


def _syntax_error(error: yaml.MarkedYAMLError, name: str, text: str) -> InputError:
    mark = error.problem_mark or error.context_mark
    assert mark is not None
    place = Place(name, mark.line + 1, mark.column + 1)
    advice = []
    unquoted = _NEEDS_QUOTES.search(text[mark.index - mark.column : mark.index + 1])
    if unquoted and (error.context or "").endswith(_STARTING_A_VALUE):
        cause = f"broken YAML: a value without quotes cannot start with `{unquoted[1]}`"
        return InputError(cause, 'Put the value in quotes, as in ">=1.20".', place=place)
    if error.context and error.context_mark and error.context_mark.line != mark.line:
        advice.append(
            f"The error was found {error.context} that starts on line {error.context_mark.line + 1}."
        )
    if text[mark.index : mark.index + 1] == "\t":
        advice.append("Use spaces, not tabs.")
    elif pasted := pasted_text_advice(_lines_up_to(text, mark.index)):
        advice += pasted
    else:
        advice.append("Check the indentation and brackets. Quote a value that contains `: `, `[` or `#`.")
    return InputError(f"broken YAML: {error.problem}", *advice, place=place)


def _lines_up_to(text: str, index: int) -> str:
    """That line, and the two before it."""
    earlier = text[:index].rsplit("\n", 3)[-3:]
    return "".join(earlier) + text[index:].partition("\n")[0]


@dataclass(frozen=True, slots=True)
class _SharedNode(Node):
    """An anchored node of a generated file. Its many aliases share their data, to save memory."""

    shared: Any = None

    def data(self) -> Any:
        return self.shared


class _Anchor(NamedTuple):
    """A node, with what each alias of it adds to the counts."""

    node: Node
    values: int
    """Without the keys, which count only as characters in a copy."""
    characters: int
    levels: int


class _TreeBuilder:
    """Works from parser events, so that it can stop at a limit before the rest is read."""

    def __init__(self, name: str, events: Iterator[Any], limits: YamlLimits) -> None:
        self._name = name
        self._events = events
        self._limits = limits
        self._anchors: dict[str, _Anchor] = {}
        self._deepest = 0
        self._written_values = 0
        self._keys = 0
        self._values = 0
        self._characters = 0

    def only_document(self) -> Node:
        roots = (
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        )
        filled = (root for root in roots if root.value is not None)
        first = next(filled, Node(None, Place(self._name)))
        if second := next(filled, None):
            raise InputError(
                "the file has a second YAML document", "Remove the `---` above it.", place=second.place
            )
        return first

    def _node(self, event: Any, depth: int) -> Node:
        place = Place(self._name, event.start_mark.line + 1, event.start_mark.column + 1)
        self._written_values += 1
        if self._written_values > self._limits.written_values:
            cause = f"the file has more than the limit of {self._limits.written_values:,} values"
            raise InputError(cause, "Check that it is the file you meant.", place=place)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), depth, place)
        if event.tag is not None:
            tag = event.tag.replace("tag:yaml.org,2002:", "!!")
            remedy = "Remove the tag, or quote the value if the `!` is part of it."
            raise InputError(f"YAML tags such as {tag} are not allowed", remedy, place=place)
        values, characters, deepest = self._values - self._keys, self._characters, self._deepest
        self._deepest = depth
        self._count(1, len(getattr(event, "value", "")), depth, place)
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(list(self._members(depth)), place)
        else:
            node = self._mapping(self._members(depth), place)
        if event.anchor:
            if self._limits != USUAL_LIMITS:
                node = _SharedNode(node.value, node.place, node.key_places, node.data())
            self._anchors[event.anchor] = _Anchor(
                node, self._values - self._keys - values, self._characters - characters, self._deepest - depth
            )
        self._deepest = max(self._deepest, deepest)
        return node

    def _members(self, depth: int) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield self._node(event, depth + 1)

    @staticmethod
    def _scalar(event: yaml.ScalarEvent, place: Place) -> Node:
        if len(event.value) > _MAX_DIGITS and _LONG_NUMBER.search(event.value):
            cause = f"this number is longer than the limit of {_MAX_DIGITS:,} digits"
            raise InputError(cause, "Shorten the number, or keep it in a separate file.", place=place)
        if not event.style:
            return Node(None if event.value in NULLS else Unquoted(event.value), place)
        try:
            # JSON spells a character beyond U+FFFF as two escapes, which PyYAML leaves apart.
            text = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise InputError(
                "an escape sequence here is not a usable character",
                "Remove the escape sequence.",
                place=place,
            )
        return Node(text, place)

    def _mapping(self, members: Iterator[Node], place: Place) -> Node:
        entries: dict[str, Node] = {}
        key_places: dict[str, Place] = {}
        merged: list[Node] = []
        for key in members:
            if not isinstance(key.value, str):
                raise InputError("a key must be text", "Put the key in quotes.", place=key.place)
            if first := key_places.get(key.value):
                advice = f"The key first appears on line {first.line}. Remove one of the two, or merge them."
                raise InputError(f"the key `{key.value}` is repeated", advice, place=key.place)
            self._keys += 1
            value = next(members)
            if key.value == "<<" and isinstance(key.value, Unquoted):
                merged += value.value if isinstance(value.value, list) else [value]
            else:
                entries[str(key.value)], key_places[key.value] = value, key.place
        inherited: dict[str, Node] = {}
        inherited_places: dict[str, Place] = {}
        for source in reversed(merged):
            if not isinstance(source.value, dict):
                raise InputError(
                    "`<<` merges only mappings", "Give `<<` an alias of a mapping.", place=source.place
                )
            inherited |= source.value
            inherited_places |= source.key_places
        return Node(inherited | entries, place, inherited_places | key_places)

    def _alias(self, anchor: str, depth: int, place: Place) -> Node:
        if anchor not in self._anchors:
            remedy = f"Define &{anchor} above the alias, or quote the value if the `*` is part of the value."
            raise InputError(f"the alias *{anchor} refers to nothing", remedy, place=place)
        node, values, characters, levels = self._anchors[anchor]
        self._count(values, characters, depth + levels, place)
        return node

    def _count(self, values: int, characters: int, depth: int, place: Place) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise InputError(
                f"the file is nested deeper than the limit of {MAX_DEPTH} levels",
                "Use fewer levels of nesting.",
                place=place,
            )
        if self._values > self._limits.values or self._characters > self._limits.characters:
            raise InputError(
                "the file is over the limit of "
                f"{self._limits.values:,} values or {self._limits.characters:,} characters",
                "An alias counts as a copy of the value that it refers to. Use fewer values or aliases.",
                place=place,
            )


def load_data(path: Path) -> Any:
    """One of envforge's own data files, which needs neither limits nor places."""
    return yaml.load(path.read_bytes(), Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
