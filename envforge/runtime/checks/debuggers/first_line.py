"""Finding a Python program's first line, and making the program trap there for a native debugger."""

from __future__ import annotations

import ast
import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..probe import output_of, require

_FIND_MODULE = """import importlib.util as u, sys
spec = u.find_spec(sys.argv[1])
print((u.find_spec(spec.name + '.__main__') if spec.submodule_search_locations else spec).origin)"""
# Other ranks run the same file with no debugger, and a trap would kill them.
_TRAP = """import os, signal, sys
def at_line(frame, event, arg):
    sys.settrace(None)
    with open("/proc/self/status") as status:
        if "TracerPid:\\t0\\n" not in status.read():
            signal.raise_signal(signal.SIGTRAP)
def at_call(frame, event, arg):
    code = frame.f_code
    if code.co_name == "<module>" and os.path.realpath(code.co_filename) == FILE:
        return at_line
sys.settrace(at_call)
"""


def module_file(module: str, python: str, entry: Any) -> str:
    env = {
        **os.environ,
        **entry.get("env", {}),
        **{v["name"]: v["value"] for v in entry.get("environment", ())},
    }
    found = subprocess.run(
        [python, "-c", _FIND_MODULE, module], cwd=entry.get("cwd"), env=env, capture_output=True, text=True
    )
    print(found.stderr, end="")
    require(not found.returncode, f"there is no module {module} to run from {entry.get('cwd')}")
    return found.stdout.splitlines()[-1]


def first_line_of(file: str) -> int:
    try:
        tree = ast.parse(Path(file).read_bytes())
    except SyntaxError:
        return 1  # perhaps for a newer Python than this one
    statements = tree.body[ast.get_docstring(tree) is not None :] or tree.body
    return statements[0].lineno if statements else 1


@contextlib.contextmanager
def trapping_at(file: str, python: str) -> Iterator[None]:
    site = output_of(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
    hook = Path(site, "envforge-first-line.pth")
    hook.write_text(f"import sys; exec({_TRAP!a}, {{'FILE': {os.path.realpath(file)!a}}})\n")
    try:
        yield
    finally:
        hook.unlink()
