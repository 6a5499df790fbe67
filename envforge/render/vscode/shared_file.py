"""A file that we share with the user: only our own members of it are ever touched."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envforge.common.encoding import Decoded
from envforge.common.files import display_path, read_decoded, resolved, with_line_feeds
from envforge.errors import InputError
from envforge.formats import jsonc

FOLDER = ".vscode"
_NEW_FILES: dict[str, dict[str, Any]] = {
    "launch.json": {"version": "0.2.0"},
    "tasks.json": {"version": "2.0.0"},
    "c_cpp_properties.json": {"version": 4},
    "settings.json": {},
}


@dataclass(frozen=True)
class Slot:
    """A list or an object, in one of the files, that has members of ours."""

    file: str
    key: str | None
    """None for the file's own object."""
    named_by: str | None = None
    """The key that names a member of a list; None for an object."""

    def __str__(self) -> str:
        return f"{self.file}/{self.key}" if self.key else self.file


CONFIGURATIONS = Slot("launch.json", "configurations", "name")
COMPOUNDS = Slot("launch.json", "compounds", "name")
TASKS = Slot("tasks.json", "tasks", "label")
SETTINGS = Slot("settings.json", None)
ASSOCIATIONS = Slot("settings.json", "files.associations")
SCHEMAS = Slot("settings.json", "yaml.schemas")
CPP_PROPERTIES = Slot("c_cpp_properties.json", "configurations", "name")
SLOTS = (CONFIGURATIONS, COMPOUNDS, TASKS, SETTINGS, ASSOCIATIONS, SCHEMAS, CPP_PROPERTIES)
Members = dict[Slot, dict[str, Any]]


class SharedFile:
    def __init__(self, path: Path) -> None:
        self._name = display_path(path)
        self._saved = read_decoded(path) if resolved(path).exists() else Decoded()
        self.text = with_line_feeds(self._saved.text)
        self._tree: jsonc.Value | None = None
        self._parsed_text = ""
        if self._parsed() is None:
            self.text += (
                ("\n" if self.text.strip() else "") + json.dumps(_NEW_FILES[path.name], indent=2) + "\n"
            )

    @property
    def as_saved(self) -> bytes:
        return self._saved.encode(self.text)

    def members(self, slot: Slot) -> dict[str, jsonc.Value]:
        parent = self._parent(slot)
        if parent is None or slot.named_by is None:
            return parent.content if parent else {}
        objects = (member for member in reversed(parent.content) if isinstance(member.content, dict))
        return {str(member.data().get(slot.named_by)): member for member in objects}

    def has_comment_in(self, member: jsonc.Value) -> bool:
        return jsonc.has_comment(self.text[member.start : member.end])

    def put(self, slot: Slot, values: dict[str, Any], order: Sequence[str] = ()) -> None:
        """All at once, and from the end, so that the file is read once however many there are.

        A new member of a list goes before the next one in `order` that the list has, or else at the end.
        """
        indent, is_narrow = self._indent(), not self._saved.is_unicode
        texts = {
            name: json.dumps(value, indent=indent, ensure_ascii=is_narrow) for name, value in values.items()
        }
        found = self.members(slot)
        new_before = _new_members_before(order if slot.named_by else (), texts.keys(), found.keys())
        for name in sorted({*texts, *new_before} & found.keys(), key=lambda name: -found[name].start):
            start, end = found[name].start, found[name].end
            line_break = f"\n{self._margin(start)}"
            if name in texts:
                self._replace(start, end, texts.pop(name).replace("\n", line_break))
            if name in new_before:
                new = "".join(f"{texts.pop(other)},\n" for other in new_before[name])
                start = self._start_with_comments(start)
                self._replace(start, start, new.replace("\n", line_break))
        if not texts:
            return
        if self._parent(slot) is None:
            self._append(self._root(), f"{json.dumps(slot.key)}: {'[]' if slot.named_by else '{}'}")
        parent = self._parent(slot)
        assert parent
        members = (text if slot.named_by else f"{json.dumps(name)}: {text}" for name, text in texts.items())
        self._append(parent, ",\n".join(members))

    def _start_with_comments(self, start: int) -> int:
        """Where the lines of `//` comments begin that stand right above a member."""
        line = self.text.rfind("\n", 0, start) + 1
        while line and not self.text[line:start].strip():
            above = self.text.rfind("\n", 0, line - 1) + 1
            if not self.text[above:line].lstrip().startswith("//"):
                break
            line, start = above, self.text.index("//", above)
        return start

    def remove(self, slot: Slot, names: Iterable[str]) -> None:
        found, parent = self.members(slot), self._parent(slot)
        for member in sorted((found[name] for name in names), key=lambda member: -member.start):
            assert parent
            self._remove(member, parent)

    def _remove(self, member: jsonc.Value, parent: jsonc.Value) -> None:
        """With one comma, and the lines that only it was on. Comments around it stay."""
        mark = jsonc.next_mark(self.text, member.end)
        has_comma = self.text[mark] == ","
        if has_comma:
            self._replace(mark, mark + 1, "")
        start = member.key_start or member.start
        rest = re.match(r"[ \t]*\n", self.text[member.end :])
        line = self.text.rfind("\n", 0, start) + 1
        if rest and not self.text[line:start].strip():
            self._replace(line, member.end + rest.end(), "")
        else:
            self._replace(start, member.end, "")
        earlier = [other.end for other in parent.members if other.end < member.end]
        if earlier and not has_comma:
            comma = jsonc.next_mark(self.text, max(earlier))
            self._replace(comma, comma + 1, "")

    def _parsed(self) -> jsonc.Value | None:
        """The text is parsed again only after an edit."""
        if self._parsed_text != self.text:
            self._tree, self._parsed_text = jsonc.parse(self.text, self._name), self.text
        return self._tree

    def _root(self) -> jsonc.Value:
        root = self._parsed()
        assert root is not None
        return self._of_kind(root, dict, "the file must contain an object")

    def _parent(self, slot: Slot) -> jsonc.Value | None:
        if slot.key is None:
            return self._root()
        kind, named = (list, "a list") if slot.named_by else (dict, "an object")
        parent = self._root().content.get(slot.key)
        return parent and self._of_kind(parent, kind, f"`{slot.key}` must be {named}")

    def _of_kind(self, value: jsonc.Value, kind: type, cause: str) -> jsonc.Value:
        if not isinstance(value.content, kind):
            place = jsonc.place_of(value.start, self.text, self._name)
            raise InputError(cause, jsonc.REMEDY, place=place)
        return value

    def _append(self, parent: jsonc.Value, member: str) -> None:
        """After any comment on the last member, so that the comment stays with it."""
        margin = self._margin(parent.start)
        inner = f"\n{margin}{self._indent()}"
        end = len(self.text[: parent.end - 1].rstrip())
        last = max((member.end for member in parent.members), default=None)
        has_comma = last is not None and self.text[jsonc.next_mark(self.text, last)] == ","
        self._replace(end, parent.end - 1, inner + member.replace("\n", inner) + f"\n{margin}")
        if last is not None and not has_comma:
            self._replace(last, last, ",")

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _margin(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip())]

    def _indent(self) -> str:
        match = re.search(r'^[ \t]+(?=")', self.text, re.MULTILINE)
        return match[0] if match else "  "


def _new_members_before(
    order: Sequence[str], put: Collection[str], present: Collection[str]
) -> dict[str, list[str]]:
    groups, waiting = {}, []
    for name in order:
        if name not in present and name in put:
            waiting.append(name)
        elif name in present and waiting:
            groups[name], waiting = waiting, []
    return groups
