"""A TOML file whose values may be of any kind, with a place for each."""

import re
from pathlib import Path
from typing import Any

from envforge.common.files import display_path, read_text
from envforge.common.text import pasted_text_advice
from envforge.common.toml import MAX_TOML_BYTES, parse_toml, tomllib
from envforge.errors import InputError, Place


class TomlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = read_text(path, max_bytes=MAX_TOML_BYTES)
        try:
            self._tables = parse_toml(self._text, display_path(path))
        except tomllib.TOMLDecodeError as error:
            at = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
            place = Place(display_path(path), *map(int, at.groups())) if at else Place(display_path(path))
            cause = str(error).removesuffix(at[0] if at else "")
            advice = pasted_text_advice(self._text.split("\n")[place.line - 1]) or ["Correct this line."]
            raise InputError(f"broken TOML: {cause}", *advice, place=place) from None

    def get(self, kind: type, *keys: str) -> Any:
        """An empty one where it is absent or of another kind."""
        value: Any = self._tables
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, kind) else kind()

    def place(self, word: str, after: str = "") -> Place:
        """The TOML reader keeps no places, so this is where the word first starts a key or a value."""
        pattern = rf"""(?im)^[^#\n]*?(?:^|["'\[.]){re.escape(word)}(?![\w-])"""
        match = re.compile(pattern).search(self._text, max(self._text.find(after), 0))
        return Place(display_path(self.path), self._text.count("\n", 0, match.start()) + 1 if match else 1)

    def indexes(self, keys: tuple[str, str]) -> dict[str, str]:
        """The URLs in one of a tool's lists, by their names."""
        tables = (one for one in self.get(list, "tool", *keys) if isinstance(one, dict) and one.get("url"))
        return {str(table.get("name", table["url"])): str(table["url"]) for table in tables}


def url_of(table: dict[str, Any]) -> str | None:
    """uv and Poetry write a repository or a file in the same way."""
    folder = f"#subdirectory={table['subdirectory']}" if "subdirectory" in table else ""
    if "git" in table:
        ref = next((f"@{table[key]}" for key in ("rev", "tag", "branch") if key in table), "")
        return f"git+{str(table['git']).removeprefix('git+')}{ref}{folder}"
    return f"{table['url']}{folder}" if "url" in table else None
