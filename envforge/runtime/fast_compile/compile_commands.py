"""Keeps a compile_commands.json of the workspace's real compiles, for clangd."""

import contextlib
import fcntl
import json
import os
from pathlib import Path

_DATABASE = Path("/home/dev/.cache/compile_commands/compile_commands.json")
_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")


def record(words: list[str], database: Path = _DATABASE) -> None:
    """`words` are those of a compile, or of the preprocessing that ccache does for it."""
    workspace = Path(os.environ.get("WORKSPACE", "/workspace"))
    sources = [Path(word).absolute() for word in words[1:] if word.endswith(_SUFFIXES) and word[0] != "-"]
    if len(sources) != 1 or not sources[0].resolve().is_relative_to(workspace):
        return
    entry = {
        "directory": str(Path.cwd()),
        "file": str(sources[0]),
        "arguments": ["-c" if word == "-E" else word for word in words],
    }
    with contextlib.suppress(OSError):  # completion is no reason to fail a compile
        database.parent.mkdir(exist_ok=True)
        with database.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            entries = {known["file"]: known for known in json.loads(_text_of(database))}
            if entries.get(entry["file"]) != entry:
                draft = database.with_suffix(".draft")
                draft.write_text(json.dumps([*{**entries, entry["file"]: entry}.values()], indent=1))
                draft.replace(database)


def _text_of(database: Path) -> bytes:
    return database.read_bytes() if database.exists() else b"[]"
