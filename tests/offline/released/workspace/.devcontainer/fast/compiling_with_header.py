"""Compiles a source with its framework's header precompiled, making that first if need be."""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from compiler_command import Command, understand
from header import Header, suits
from header_cache import folder_for, locked
from opening import opening_of

_OWN_COMPILERS = Path(__file__).with_name("bin")
_HEADERS_FAULT = re.compile(rb"PCH|precompiled (header|file)|AST file|internal compiler error|command failed")
# The header's templates are instantiated early.
_NEEDS_PLAIN_COMPILE = re.compile(rb"after instantiation")
_IN_PLACE_OF_THE_HEADER = re.compile(rb"^#pragma GCC pch_preprocess .*", re.MULTILINE)


def compile_with_header(words: list[str]) -> int | None:
    """The compiler's exit status, or None if the command has to be run as it is."""
    with contextlib.suppress(OSError), _header_for(words) as found:
        if found:
            return _compile(*found, words[1:])
    return None


def preprocess_with_header(words: list[str]) -> int | None:
    """For ccache's key alone, in which the header's text gives way to a digest of what it was made from."""
    with contextlib.suppress(OSError), _header_for(words) as found:
        if found and "-o" not in words and not (header := found[0]).is_clangs:
            ours = ["-fpch-preprocess", *header.arguments(lists_dependencies=False)]
            result = subprocess.run([header.compiler, *ours, *words[1:]], capture_output=True)
            if not result.returncode:
                digest = hashlib.sha256(header.record_path.read_bytes()).hexdigest().encode()
                sys.stdout.buffer.write(_IN_PLACE_OF_THE_HEADER.sub(digest, result.stdout, count=1))
                sys.stderr.buffer.write(result.stderr)
                return 0
    return None


@contextlib.contextmanager
def _header_for(words: list[str]) -> Iterator[tuple[Header, Command] | None]:
    """One that is current and suits the command. Nothing replaces it in the meantime."""
    command = understand(words[1:])
    opening = command and opening_of(command.source, command.own_folders)
    compiler = _real(words[0])
    if (
        not (command and opening and compiler)
        or any(name in " ".join(words) for name in opening.guards)
        or not (folder := folder_for(compiler, opening.header, command.flags))
    ):
        yield None
        return
    header = Header(folder, opening.header, compiler, command.flags)
    with locked(folder / "making", fcntl.LOCK_EX):
        if (record := header.current_record()) is None:
            with locked(folder / "using", fcntl.LOCK_EX):
                header.make()
            record = header.current_record()
    is_usable = record and suits(record, command.own_folders, command.own_macros + opening.guards)
    with locked(folder / "using", fcntl.LOCK_SH):
        yield (header, command) if is_usable else None


def _real(compiler: str) -> str | None:
    """None for nvcc and the like."""
    path = Path(compiler)
    if not re.fullmatch(r"([\w.-]+-)?(gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(-\d+)?", path.name):
        return None
    if path.parent != _OWN_COMPILERS:
        return shutil.which(compiler)
    others = (folder for folder in os.get_exec_path() if Path(folder) != _OWN_COMPILERS)
    return shutil.which(path.name, path=os.pathsep.join(others))


def _compile(header: Header, command: Command, arguments: list[str]) -> int | None:
    ours = header.arguments(lists_dependencies=bool(command.dependency_file))
    result = subprocess.run([header.compiler, *ours, *arguments], stderr=subprocess.PIPE)
    if result.returncode and _HEADERS_FAULT.search(result.stderr):
        header.give_up()
        return None
    if result.returncode < 0 or (result.returncode and _NEEDS_PLAIN_COMPILE.search(result.stderr)):
        return None
    if command.dependency_file and not result.returncode:
        _leave_out(header.folder, command.dependency_file)
    sys.stderr.buffer.write(result.stderr)
    return result.returncode


def _leave_out(folder: Path, dependency_file: Path) -> None:
    """make would stop at a dependency that has left the cache."""
    ours = re.escape(bytes(folder)) + rb"/[\w.-]+:?"
    dependency_file.write_bytes(re.sub(ours, b"", dependency_file.read_bytes()))
