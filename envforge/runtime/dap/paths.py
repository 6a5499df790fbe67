"""Translates between the container's paths and those of an editor on the host."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from .protocol import Json, Refused

# Above the numbers that debugpy gives to code that has no file.
_FIRST_REFERENCE = 10**6


class Paths:
    def __init__(self, folders: list[tuple[str, str]]) -> None:
        """Pairs of a host's folder and the container's. An editor inside the container needs none."""
        self._folders = sorted(folders, key=lambda pair: -len(pair[0]))
        self._only_here: list[str] = []

    def to_container(self, value: Any) -> Any:
        """For a launch's texts, and for the `source` of any request."""
        if isinstance(value, list):
            return list(map(self.to_container, value))
        if isinstance(value, dict):
            if path := self._referenced(value):
                return {"path": path}
            return {key: self.to_container(item) for key, item in value.items()}
        for host, inside in self._folders if isinstance(value, str) else ():
            # Also after an option's `=`, and in a list of paths.
            value = _replace_folder(value, host, inside)
        return value

    def note_spelling(self, path: str) -> None:
        """A folder may have a second name through a link. The editor gets back the name that it uses."""
        self._folders.sort(key=lambda pair: not path.startswith(f"{pair[0]}/"))

    def to_editor(self, value: Any) -> Any:
        if not self._folders or not isinstance(value, dict | list):
            return value
        if isinstance(value, list):
            return list(map(self.to_editor, value))
        return {
            key: self._source(item) if key == "source" else self.to_editor(item)
            for key, item in value.items()
        }

    def content(self, arguments: Json) -> str | None:
        """For a `source` request. None if the number is not one of ours."""
        path = self._referenced(arguments) or self._referenced(arguments.get("source") or {})
        try:
            return Path(path).read_text(encoding="utf-8", errors="replace") if path else None
        except OSError as error:
            raise Refused(f"Cannot read {path}: {error.strerror}.") from None

    def _referenced(self, source: Json) -> str | None:
        index = (source.get("sourceReference") or 0) - _FIRST_REFERENCE
        return self._only_here[index] if 0 <= index < len(self._only_here) else None

    def _source(self, source: Any) -> Any:
        if not isinstance(source, dict) or not source.get("path") or source.get("sourceReference"):
            return source
        path = os.path.normpath(source["path"])
        for host, inside in self._folders:
            if path.startswith(f"{inside}/"):
                return {**source, "path": host + path.removeprefix(inside)}
        if path not in self._only_here:
            self._only_here.append(path)
        reference = _FIRST_REFERENCE + self._only_here.index(path)
        return {**source, "name": Path(path).name, "sourceReference": reference}


def _replace_folder(text: str, old: str, new: str) -> str:
    return re.sub(rf"(?<![^=:]){re.escape(old)}(?![^/:])", lambda _: new, text)
