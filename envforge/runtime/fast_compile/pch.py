"""Compiles and preprocesses a source with a precompiled copy of the framework's header."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .compiler_command import SOURCE_SUFFIXES, CompilerCommand, is_the_images, parse_command
from .first_include import NotPrecompilable, first_include, uses_framework
from .header import PrecompiledHeader, Record, is_compatible
from .header_cache import NotReady, has_cache_volume, header_in_cache, using

_OWN_COMPILERS = Path("/opt/envforge/fast/bin")
_HEADERS_FAULT = re.compile(rb"PCH|precompiled (header|file)|AST file|internal compiler error|command failed")
# The header's templates are instantiated early.
_NEEDS_PLAIN_COMPILE = re.compile(rb"after instantiation")


def compile_with_header(words: list[str]) -> int | None:
    """The compiler's exit status, or None if the command has to be run as it is."""
    try:
        with contextlib.suppress(OSError, NotReady), _header_for(words) as found:
            if found:
                header, command, _ = found
                return _compile(header, command, words[1:])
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
    try:
        with contextlib.suppress(OSError, NotPrecompilable), _header_for(words) as found:
            if found and "-o" not in words:
                header, _, record = found
                if result := header.stub.preprocess(header.compiler, words[1:]):
                    sys.stdout.buffer.write(record["digest"].encode() + b"\n" + result.stdout)
                    sys.stderr.buffer.write(result.stderr)
                    return 0
    except NotReady:
        return 1  # ccache then compiles at once. No later compile would have the key of the plain text.
    return None


@contextlib.contextmanager
def _header_for(words: list[str]) -> Iterator[tuple[PrecompiledHeader, CompilerCommand, Record] | None]:
    """One that is current and suits the command. Nothing replaces it in the meantime."""
    compiler = _real_compiler(words[0])
    # Without the volume, the header would go with its container, or into an image.
    if not compiler or not has_cache_volume():
        yield None
        return
    command = parse_command(words[1:])
    include = first_include(command.source, command.own_folders)
    if any(name in " ".join(words) for name in include.guards):
        raise NotPrecompilable("the command defines the guard of one of the project's headers")
    header = header_in_cache(compiler, include.header, command.flags, include.prelude)
    with using(header) as record:
        if not record:
            raise NotPrecompilable(
                f"{include.header} could not be precompiled with the lines before it and these flags"
            )
        if not is_compatible(record, command.own_folders, command.own_macros + include.guards):
            raise NotPrecompilable(
                f"a header or a macro of the project has a name that {include.header} uses"
            )
        yield header, command, record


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
