"""launch.json, which we share with the user: only our own entries in it are ever touched."""

import json
import re
from pathlib import Path
from typing import Any

from envforge.common.files import read_text, shown
from envforge.errors import InputError
from envforge.render import jsonc

LAUNCH_FILE = ".vscode/launch.json"
_EMPTY = '{\n  "version": "0.2.0",\n  "configurations": []\n}\n'


class LaunchFile:
    def __init__(self, path: Path) -> None:
        self._name = shown(path)
        self.text = read_text(path) if path.exists() else ""
        if jsonc.parse(self.text, self._name) is None:
            self.text += ("\n" if self.text.strip() else "") + _EMPTY
        if "configurations" not in self._root().content:
            self._append(self._root(), '"configurations": []')

    def entry(self, name: str) -> dict[str, Any] | None:
        found = self._find(name)
        return dict(found.data()) if found else None

    def put(self, entry: dict[str, Any]) -> None:
        text = json.dumps(entry, indent=self._indent(), ensure_ascii=False)
        if found := self._find(entry["name"]):
            self._replace(found.start, found.end, text.replace("\n", f"\n{self._margin(found.start)}"))
        else:
            self._append(self._entries(), text)

    def _root(self) -> jsonc.Value:
        root = jsonc.parse(self.text, self._name)
        assert root is not None
        return self._of_kind(root, dict, "the file must hold an object")

    def _entries(self) -> jsonc.Value:
        return self._of_kind(self._root().content["configurations"], list, "`configurations` must be a list")

    def _of_kind(self, value: jsonc.Value, kind: type, cause: str) -> jsonc.Value:
        if not isinstance(value.content, kind):
            place = jsonc.place_of(value.start, self.text, self._name)
            raise InputError(cause, "Mend the file; it was left as it is.", place=place)
        return value

    def _find(self, name: str) -> jsonc.Value | None:
        entries: list[jsonc.Value] = self._entries().content
        named = (e for e in entries if isinstance(e.content, dict) and e.data().get("name") == name)
        return next(named, None)

    def _append(self, parent: jsonc.Value, member: str) -> None:
        """After any comment on the last member, so that the comment stays with it."""
        members = list(parent.content.values()) if isinstance(parent.content, dict) else parent.content
        margin = self._margin(parent.start)
        inner = f"\n{margin}{self._indent()}"
        end = len(self.text[: parent.end - 1].rstrip())
        last = max((member.end for member in members), default=None)
        has_comma = last is not None and jsonc.next_mark(self.text, last) == ","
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
