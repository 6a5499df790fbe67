"""One precompiled header, and the record of what it was made from."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_PLUGIN = Path(__file__).with_name("instantiate.cpp")
_RETRY_SECONDS = 3600
_INCLUDED = re.compile(rb'include(?:_next)?\s*\(?\s*[<"]([\w.+-]+)')
_MACRO_OF_A_PROJECT = re.compile(rb"\b\w+_(?:H|HPP|EXTENSION_NAME)_*\b")


@dataclass(frozen=True)
class Header:
    folder: Path
    name: str
    compiler: str
    flags: tuple[str, ...]

    @property
    def text(self) -> Path:
        return self.folder / "envforge-precompiled.h"

    @property
    def is_clangs(self) -> bool:
        return "clang" in Path(self.compiler).resolve().name

    @property
    def _compiled(self) -> str:
        return f"{self.text}.{'pch' if self.is_clangs else 'gch'}"

    @property
    def record_path(self) -> Path:
        return self.folder / "record.json"

    def arguments(self, *, lists_dependencies: bool) -> list[str]:
        if self.is_clangs:
            return ["-include-pch", self._compiled]
        # gcc crashes on -fpch-deps when it has no list to write.
        return ["-include", str(self.text), *(["-fpch-deps"] if lists_dependencies else [])]

    def current_record(self) -> dict[str, Any] | None:
        """None if the header has to be made. An empty one if that failed a short while ago."""
        try:
            record: dict[str, Any] = json.loads(self.record_path.read_bytes())
            if not record:
                return {} if time.time() - self.record_path.stat().st_mtime < _RETRY_SECONDS else None
        except (OSError, ValueError):
            return None
        return record if _stamps(record["stamps"]) == record["stamps"] else None

    def give_up(self) -> None:
        Path(self._compiled).unlink(missing_ok=True)
        self.record_path.write_text("{}")

    def make(self) -> None:
        self.record_path.unlink(missing_ok=True)
        # To the terminal alone: ninja would hold standard error back, and ccache would repeat it.
        with contextlib.suppress(OSError), Path("/dev/tty").open("w") as terminal:
            print(f"envforge: precompiling {self.name}, once, so that edits compile faster", file=terminal)
        listing = self.folder / "dependencies"
        result = self._compile(listing, *self._instantiating())
        if result.returncode:
            result = self._compile(listing, [], "")
        if result.returncode:
            self.give_up()
            return
        files = shlex.split(listing.read_text().replace("\\\n", " "))[1:]
        # A folder's stamp tells of a new header in it, which might be found before one that was read.
        searched = re.findall(
            r'^(?: |ignoring nonexistent directory ")(/[^\s"]+)"?$', result.stderr, re.MULTILINE
        )
        folders = {*searched, *(str(Path(file).parent) for file in files)} - {str(self.folder)}
        text = b"\n".join(Path(file).read_bytes() for file in files)
        record = {
            "stamps": _stamps([self.compiler, self._compiled, *files, *folders]),
            "included": sorted(map(bytes.decode, set(_INCLUDED.findall(text)))),
            "macros": sorted(map(bytes.decode, set(_MACRO_OF_A_PROJECT.findall(text)))),
        }
        self.record_path.write_text(json.dumps(record))

    def _instantiating(self) -> tuple[list[str], str]:
        """The flags and the last line with which the header's templates are instantiated only once."""
        if self.is_clangs:
            return ["-fpch-instantiate-templates"], ""
        plugin = self.folder / "instantiate.so"
        subprocess.run([self.compiler, "-shared", "-fPIC", _PLUGIN, "-o", plugin], capture_output=True)
        return [f"-fplugin={plugin}"], "#pragma envforge instantiate\n"

    def _compile(self, listing: Path, flags: list[str], last_line: str) -> subprocess.CompletedProcess[str]:
        include = f"#include <{self.name}>\n"
        self.text.write_text(include + last_line)
        outputs = ["-MD", "-MF", str(listing), "-MT", "header", "-o", self._compiled]
        result = subprocess.run(
            [self.compiler, *self.flags, *flags, "-v", "-x", "c++-header", str(self.text), *outputs],
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        if last_line:
            self.text.write_text(include)  # gcc reads this where it cannot use the compiled one
        return result


def suits(record: dict[str, Any], own_folders: Iterable[Path], own_macros: Sequence[str]) -> bool:
    """Not if the project has a header or a macro that would have changed it."""
    names = {path.name for folder in filter(Path.is_dir, own_folders) for path in folder.iterdir()}
    return (
        bool(record) and names.isdisjoint(record["included"]) and set(own_macros).isdisjoint(record["macros"])
    )


def _stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    def stamp(path: str) -> list[int]:
        try:
            status = Path(path).stat()
        except OSError:
            return []
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    return {path: stamp(path) for path in paths}
