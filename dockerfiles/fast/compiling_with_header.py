"""Compiles a source with its framework's header precompiled, making that first if need be."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from compiler_command import Command, understand
from header import Header, suits
from header_cache import folder_for, locked
from opening import opening_of

_OWN_COMPILERS = Path(__file__).with_name("bin")
_HEADERS_FAULT = re.compile(rb"PCH|precompiled (header|file)|AST file|internal compiler error|command failed")
# clang instantiates the header's templates early.
_NEEDS_PLAIN_COMPILE = re.compile(rb"after instantiation")


def compile_with_header(words: list[str]) -> int | None:
    """The compiler's exit status, or None if the command has to be run as it is."""
    try:
        command = understand(words[1:])
        opening = command and opening_of(command.source, command.own_folders)
        compiler = _real(words[0])
        if not (command and opening and compiler) or any(name in " ".join(words) for name in opening.guards):
            return None
        if folder := folder_for(compiler, opening.header, command.flags):
            header = Header(folder, opening.header, compiler, command.flags)
            return _compile(header, command, opening.guards, words[1:])
    except OSError:
        pass
    return None


def _real(compiler: str) -> str | None:
    """None for nvcc and the like."""
    path = Path(compiler)
    if not re.fullmatch(r"([\w.-]+-)?(gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(-\d+)?", path.name):
        return None
    if path.parent != _OWN_COMPILERS:
        return shutil.which(compiler)
    others = (folder for folder in os.get_exec_path() if Path(folder) != _OWN_COMPILERS)
    return shutil.which(path.name, path=os.pathsep.join(others))


def _compile(header: Header, command: Command, guards: tuple[str, ...], arguments: list[str]) -> int | None:
    with locked(header.folder / "making", fcntl.LOCK_EX):
        if (record := header.current_record()) is None:
            with locked(header.folder / "using", fcntl.LOCK_EX):
                header.make()
            record = header.current_record()
    if not (record and suits(record, command.own_folders, command.own_macros + guards)):
        return None
    ours = header.arguments(lists_dependencies=bool(command.dependency_file))
    with locked(header.folder / "using", fcntl.LOCK_SH):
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
