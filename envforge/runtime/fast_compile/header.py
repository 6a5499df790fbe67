"""A precompiled copy of a framework's header: how it is made, and whether it is still current."""

import hashlib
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

from .header_stub import HeaderStub

Record = dict[str, Any]

_PLUGIN = Path(__file__).with_name("instantiate.cpp")
_RETRY_SECONDS = 3600
_INCLUDED = re.compile(rb'include(?:_next)?\s*\(?\s*[<"]([\w.+-]+)')
_DEFINED = re.compile(rb"^#define (\w+)", re.MULTILINE)
_MACRO_OF_A_PROJECT = re.compile(rb"\b\w+_(?:H|HPP|EXTENSION_NAME)_*\b")


@dataclass(frozen=True)
class PrecompiledHeader:
    folder: Path
    name: str
    compiler: str
    flags: tuple[str, ...]
    prelude: tuple[str, ...] = ()

    @property
    def _lines(self) -> str:
        return "".join(f"{line}\n" for line in (*self.prelude, f"#include <{self.name}>"))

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
    def _removed_macros(self) -> Path:
        """gcc defines the command's macros again after a precompiled header that has removed them."""
        return self.folder / "removed-macros.h"

    @property
    def record_path(self) -> Path:
        return self.folder / "record.json"

    @property
    def stub(self) -> HeaderStub:
        return HeaderStub(self.folder / "stub")

    def arguments(self, *, lists_dependencies: bool) -> list[str]:
        if self.is_clangs:
            return ["-include-pch", self._compiled]
        arguments = ["-include", str(self.text), "-include", str(self._removed_macros)]
        if lists_dependencies:  # gcc crashes on -fpch-deps when it has no list to write
            arguments.append("-fpch-deps")
        return arguments

    def current_record(self) -> Record | None:
        """None if the header has to be made. An empty one if that failed a short while ago."""
        try:
            record: Record = json.loads(self.record_path.read_bytes())
            if not record:
                return {} if time.time() - self.record_path.stat().st_mtime < _RETRY_SECONDS else None
        except (OSError, ValueError):
            return None
        if not record["stamps"].keys() >= set(self.stub.files):  # an earlier release made the header
            return None
        stamps = _stamps(record["stamps"])
        if stamps == record["stamps"]:
            return record
        # Installing a package gives the same headers new times. clang refuses its own file after that.
        is_intact = all(stamps[file] == record["stamps"][file] for file in (self._compiled, *self.stub.files))
        if self.is_clangs or not is_intact or self._digest() != record.get("digest"):
            return None
        record["stamps"] = stamps
        self._write_record(record)
        return record

    def _write_record(self, record: Record) -> None:
        draft = self.record_path.with_suffix(".draft")
        draft.write_text(json.dumps(record))
        draft.replace(self.record_path)

    def _preprocess(self, text: bytes, flag: str) -> subprocess.CompletedProcess[bytes]:
        command = [self.compiler, *self.flags, "-E", flag, "-x", "c++-header", "-"]
        return subprocess.run(command, input=text, cwd=self.folder, capture_output=True)

    def _digest(self) -> str | None:
        """Of the compiler and all that it reads. None if including the lines again would change it."""
        marker, text = b"envforge_second_time", self._lines.encode()
        result = self._preprocess(text + marker + b"\n" + text, "-dD")
        first, _, second = result.stdout.partition(marker)
        if result.returncode or not _is_repeatable(first, second, self.prelude):
            return None
        version = subprocess.run([self.compiler, "--version"], capture_output=True).stdout
        return hashlib.sha256(Path(self.compiler).read_bytes() + version + _inputs_of(first)).hexdigest()

    def give_up(self) -> None:
        Path(self._compiled).unlink(missing_ok=True)
        self.record_path.write_text("{}")

    def make(self) -> None:
        self.record_path.unlink(missing_ok=True)
        digest = self._digest()
        if digest is None:
            self.give_up()
            return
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
        texts = {file: Path(file).read_bytes() for file in files}
        text = b"\n".join(texts.values())
        included = sorted(map(bytes.decode, set(_INCLUDED.findall(text))))
        predefined, macros = (self._preprocess(lines, "-dM").stdout for lines in (b"", self._lines.encode()))
        removed = sorted(set(_DEFINED.findall(predefined)) - set(_DEFINED.findall(macros)))
        undefining = b"".join(b"#undef %s\n" % name for name in removed)
        self._removed_macros.write_bytes(b"#pragma GCC system_header\n" + undefining)
        self.stub.write(texts, searched, included, undefining + macros)
        record = {
            "digest": digest,
            "stamps": _stamps([self.compiler, self._compiled, *self.stub.files, *files, *folders]),
            "included": included,
            "macros": sorted(map(bytes.decode, set(_MACRO_OF_A_PROJECT.findall(text)))),
        }
        self._write_record(record)

    def _instantiating(self) -> tuple[list[str], str]:
        """The flags and the last line with which the header's templates are instantiated only once."""
        if self.is_clangs:
            return ["-fpch-instantiate-templates"], ""
        plugin = self.folder / "instantiate.so"
        subprocess.run([self.compiler, "-shared", "-fPIC", _PLUGIN, "-o", plugin], capture_output=True)
        return [f"-fplugin={plugin}"], "#pragma envforge instantiate\n"

    def _compile(self, listing: Path, flags: list[str], last_line: str) -> subprocess.CompletedProcess[str]:
        self.text.write_text(self._lines + last_line)
        outputs = ["-MD", "-MF", str(listing), "-MT", "header", "-o", self._compiled]
        result = subprocess.run(
            [self.compiler, *self.flags, *flags, "-v", "-x", "c++-header", str(self.text), *outputs],
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        if last_line:
            self.text.write_text(self._lines)  # gcc reads this where it cannot use the compiled one
        return result


def _inputs_of(preprocessed: bytes) -> bytes:
    """The macros, and the files that were read.

    Not the text itself, which differs between two installs of one package: under `#pragma once`, gcc skips
    a header that is equal to an earlier one, but only if both were written in the same second.
    """
    files: dict[bytes, bytes] = {}
    for name in dict.fromkeys(re.findall(rb'^# \d+ "(/.*[^/])"', preprocessed, re.MULTILINE)):
        if (file := Path(os.fsdecode(name))).is_file():  # `#line` can name any
            files.setdefault(file.read_bytes(), name)
    macros = dict.fromkeys(re.findall(rb"^#(?:define|undef) .*", preprocessed, re.MULTILINE))
    return b"\0".join([*macros, *files.values(), *files])


def _is_repeatable(first: bytes, second: bytes, prelude: Sequence[str]) -> bool:
    """Whether the source's own copy of the precompiled lines changes nothing. Both are preprocessed text."""
    macros = {line.split()[1].encode() for line in prelude if line.startswith("#define")}
    if any(re.search(rb"^#undef %s$" % macro, first, re.MULTILINE) for macro in macros):
        return False
    file = b"<stdin>"
    for line in filter(None, map(bytes.strip, second.splitlines())):
        if marker := re.match(rb'# \d+ "(.*)"', line):
            file = marker[1]
        # These are meant to be included again, and then do the same. <stdin> has the prelude's macros.
        elif not re.search(rb"(^<stdin>|/(assert|stddef)\.h|/cassert)$", file):
            return False
    return True


def is_compatible(record: Record, own_folders: Iterable[Path], own_macros: Sequence[str]) -> bool:
    """Not if the project has a header or a macro that would have changed it."""
    names = {path.name for folder in filter(Path.is_dir, own_folders) for path in folder.iterdir()}
    return (
        bool(record) and names.isdisjoint(record["included"]) and set(own_macros).isdisjoint(record["macros"])
    )


def _stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    def stamp(path: str) -> list[int]:
        try:
            status = os.stat(path)  # noqa: PTH116 (there are thousands, for every compile)
        except OSError:
            return []
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]

    return {path: stamp(path) for path in paths}
