"""Compiles a source with a precompiled copy of the framework's header, which is made when first needed."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .compiler_command import SOURCE_SUFFIXES, CompilerCommand, is_the_images, parse_command
from .first_include import NotPrecompilable, first_include, uses_framework

_OWN_COMPILERS = Path("/opt/envforge/fast/bin")
_HEADERS_FAULT = re.compile(rb"PCH|precompiled (header|file)|AST file|internal compiler error|command failed")
# The header's templates are instantiated early.
_NEEDS_PLAIN_COMPILE = re.compile(rb"after instantiation")
_IN_PLACE_OF_THE_HEADER = re.compile(rb"^#pragma GCC pch_preprocess .*", re.MULTILINE)
_PLUGIN = Path(__file__).with_name("instantiate.cpp")
_RETRY_SECONDS = 3600
_INCLUDED = re.compile(rb'include(?:_next)?\s*\(?\s*[<"]([\w.+-]+)')
_MACRO_OF_A_PROJECT = re.compile(rb"\b\w+_(?:H|HPP|EXTENSION_NAME)_*\b")
_VOLUME = Path("/home/dev/.cache")
# One of gcc's precompiled headers takes a gigabyte.
_MAX_HEADERS = 4
_FREE_BYTES = 5 * 2**30
# A project that needs more headers than there is room for would otherwise make one for every file.
_IN_USE_SECONDS = 600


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
    def record_path(self) -> Path:
        return self.folder / "record.json"

    def arguments(self, *, lists_dependencies: bool) -> list[str]:
        if self.is_clangs:
            return ["-include-pch", self._compiled]
        arguments = ["-include", str(self.text)]
        if lists_dependencies:  # gcc crashes on -fpch-deps when it has no list to write
            arguments.append("-fpch-deps")
        return arguments

    def current_record(self) -> dict[str, Any] | None:
        """None if the header has to be made. An empty one if that failed a short while ago."""
        try:
            record: dict[str, Any] = json.loads(self.record_path.read_bytes())
            if not record:
                return {} if time.time() - self.record_path.stat().st_mtime < _RETRY_SECONDS else None
        except (OSError, ValueError):
            return None
        stamps = _stamps(record["stamps"])
        if stamps == record["stamps"]:
            return record
        # Installing a package gives the same headers new times. clang refuses its own file after that.
        is_intact = stamps[self._compiled] == record["stamps"][self._compiled]
        if self.is_clangs or not is_intact or self._digest() != record.get("digest"):
            return None
        record["stamps"] = stamps
        self._write_record(record)
        return record

    def _write_record(self, record: dict[str, Any]) -> None:
        draft = self.record_path.with_suffix(".draft")
        draft.write_text(json.dumps(record))
        draft.replace(self.record_path)

    def _digest(self) -> str | None:
        """Of the compiler and all that it reads. None if including the lines again would change it."""
        marker = b"envforge_second_time"
        command = [self.compiler, *self.flags, "-E", "-dD", "-x", "c++-header", "-"]
        text = self._lines.encode()
        result = subprocess.run(
            command, input=text + marker + b"\n" + text, cwd=self.folder, capture_output=True
        )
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
            "digest": digest,
            "stamps": _stamps([self.compiler, self._compiled, *files, *folders]),
            "included": sorted(map(bytes.decode, set(_INCLUDED.findall(text)))),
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


def is_compatible(record: dict[str, Any], own_folders: Iterable[Path], own_macros: Sequence[str]) -> bool:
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


def _cache_folder(*identity: object) -> Path:
    cache = _VOLUME / f"envforge-headers-{os.getuid()}"
    cache.mkdir(exist_ok=True)
    folder = cache / hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    with _locked(cache / "choosing", fcntl.LOCK_EX):
        if not (folder.exists() or _make_room(cache)):
            raise NotPrecompilable(
                f"{_MAX_HEADERS} other headers are in use, or less than 5 GB of disk is free"
            )
        folder.mkdir(exist_ok=True)
        os.utime(folder)
    return folder


@contextlib.contextmanager
def _locked(file: Path, how: int) -> Iterator[None]:
    with file.open("a") as lock:
        fcntl.flock(lock, how)
        yield


def _make_room(cache: Path) -> bool:
    others = sorted(filter(Path.is_dir, cache.iterdir()), key=lambda folder: folder.stat().st_mtime)
    if len(others) >= _MAX_HEADERS:
        if time.time() - others[0].stat().st_mtime < _IN_USE_SECONDS:
            return False
        with _locked(others[0] / "using", fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(others[0])
    return shutil.disk_usage(cache).free > _FREE_BYTES


def compile_with_header(words: list[str]) -> int | None:
    """The compiler's exit status, or None if the command has to be run as it is."""
    try:
        with contextlib.suppress(OSError), _header_for(words) as found:
            if found:
                return _compile(*found, words[1:])
    except NotPrecompilable as reason:
        with contextlib.suppress(OSError):
            _explain(words, reason)
    return None


def _explain(words: list[str], reason: NotPrecompilable) -> None:
    sources = [Path(word) for word in words if word.endswith(SOURCE_SUFFIXES)]
    folders = [Path(word[2:]) for word in words if word.startswith("-I") and not is_the_images(word[2:])]
    if len(sources) == 1 and uses_framework(sources[0], folders):
        # Not to standard error: ninja would hold that back, and ccache would repeat it.
        with Path(os.environ.get("ENVFORGE_NOTES", "/dev/tty")).open("a") as notes:
            print(
                f"envforge: {sources[0].name} compiles without the precompiled header: {reason}.", file=notes
            )


def preprocess_with_header(words: list[str]) -> int | None:
    """For ccache's key alone, in which the header's text is replaced by a digest of what it was made from."""
    with contextlib.suppress(OSError, NotPrecompilable), _header_for(words) as found:
        if found and "-o" not in words and not (header := found[0]).is_clangs:
            ours = ["-fpch-preprocess", *header.arguments(lists_dependencies=False)]
            result = subprocess.run([header.compiler, *ours, *words[1:]], capture_output=True)
            if not result.returncode:
                digest = json.loads(header.record_path.read_bytes())["digest"].encode()
                sys.stdout.buffer.write(_IN_PLACE_OF_THE_HEADER.sub(digest, result.stdout, count=1))
                sys.stderr.buffer.write(result.stderr)
                return 0
    return None


@contextlib.contextmanager
def _header_for(words: list[str]) -> Iterator[tuple[PrecompiledHeader, CompilerCommand] | None]:
    """One that is current and suits the command. Nothing replaces it in the meantime."""
    compiler = _real_compiler(words[0])
    # Without the volume, the header would go with its container, or into an image.
    if not compiler or not _has_cache_volume():
        yield None
        return
    command = parse_command(words[1:])
    include = first_include(command.source, command.own_folders)
    if any(name in " ".join(words) for name in include.guards):
        raise NotPrecompilable("the command defines the guard of one of the project's headers")
    folder = _cache_folder(compiler, include.header, command.flags, include.prelude)
    header = PrecompiledHeader(folder, include.header, compiler, command.flags, include.prelude)
    with _locked(folder / "making", fcntl.LOCK_EX):
        if (record := header.current_record()) is None:
            with _locked(folder / "using", fcntl.LOCK_EX):
                header.make()
            record = header.current_record()
    if not record:
        raise NotPrecompilable(
            f"{include.header} could not be precompiled with the lines before it and these flags"
        )
    if not is_compatible(record, command.own_folders, command.own_macros + include.guards):
        raise NotPrecompilable(f"a header or a macro of the project has a name that {include.header} uses")
    with _locked(folder / "using", fcntl.LOCK_SH):
        yield header, command


def _has_cache_volume() -> bool:
    """Path.is_mount cannot tell, because the volume lies in the home volume, on the same device."""
    return b" %s " % bytes(_VOLUME) in Path("/proc/self/mountinfo").read_bytes()


def _real_compiler(compiler: str) -> str | None:
    """None for nvcc and the like."""
    path = Path(compiler)
    if not re.fullmatch(r"([\w.-]+-)?(gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(-\d+)?", path.name):
        return None
    if path.parent != _OWN_COMPILERS:
        return shutil.which(compiler)
    others = (folder for folder in os.get_exec_path() if Path(folder) != _OWN_COMPILERS)
    return shutil.which(path.name, path=os.pathsep.join(others))


def _compile(header: PrecompiledHeader, command: CompilerCommand, arguments: list[str]) -> int | None:
    ours = header.arguments(lists_dependencies=bool(command.dependency_file))
    result = subprocess.run([header.compiler, *ours, *arguments], stderr=subprocess.PIPE)
    if result.returncode and _HEADERS_FAULT.search(result.stderr):
        header.give_up()
        return None
    if result.returncode < 0 or (result.returncode and _NEEDS_PLAIN_COMPILE.search(result.stderr)):
        return None
    if command.dependency_file and not result.returncode:
        _drop_dependencies_in(header.folder, command.dependency_file)
    sys.stderr.buffer.write(result.stderr)
    return result.returncode


def _drop_dependencies_in(folder: Path, dependency_file: Path) -> None:
    """make would stop at a dependency that has left the cache."""
    ours = re.escape(bytes(folder)) + rb"/[\w.-]+:?"
    dependency_file.write_bytes(re.sub(ours, b"", dependency_file.read_bytes()))
