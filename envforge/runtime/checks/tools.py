"""The tools run, the environment is active in every kind of shell, and this UID can write."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from .probe import Failed, output_of, report, require, require_equal
from .shared_libraries import numbers

_TOOLS = ("conda", "gdb", "ninja", "cmake", "ccache", "git")
_SYSTEM_TOOLS = ("bash", "apt-get", "git", "gdb")
_GLIBC_FOR_VS_CODE = "2.28"
_PROGRAM = "#include <iostream>\nint main() { std::cout << 6 * 7; }\n"


def check(expected: Any) -> str:
    glibc = str(os.confstr("CS_GNU_LIBC_VERSION"))
    fault = f"the base has {glibc}, but VS Code needs {_GLIBC_FOR_VS_CODE}; use Ubuntu 20.04 or a later base"
    require(numbers(glibc) >= numbers(_GLIBC_FOR_VS_CODE), fault)
    for tool in filter(shutil.which, _SYSTEM_TOOLS):
        _require_own_libraries(tool)

    compiler = shlex.split(os.environ.get("CXX", "c++"))
    commands = [*([tool] for tool in _TOOLS), compiler]
    found = [f"{command[-1]} {_version(output_of(*command, '--version'))}" for command in commands]
    for tool in expected["cuda_tools"]:
        release = re.findall(
            r"release (\d+\.\d+)|(\d+\.\d+) release|cuda-gdb (\d+\.\d+)", output_of(tool, "--version")
        )
        found.append(f"{tool} {''.join(release[0]) if release else '(no version)'}")
    if expected.get("has_sanitizer"):
        release = re.findall(r"Version ([\d.]+)", output_of("compute-sanitizer", "--version"))
        found.append(f"compute-sanitizer {''.join(release) or '(no version)'}")
    found.append("debugpy " + output_of(expected["python"], "-m", "debugpy", "--version"))
    # Loading a program calls into gdb's own Python files, which complain if they are another version's.
    answer = output_of("sh", "-c", "gdb -nx -batch -ex 'python print(6 * 7)' /bin/true 2>&1")
    require_equal("gdb's answer in Python", answer, "42")

    require_equal("`python` under docker exec", shutil.which("python"), expected["python"])
    names = ("python", *_TOOLS)
    lookup = "; ".join(f"command -v {name}" for name in names) + "; true"
    for shell in (("sh", "-c"), ("bash", "-lc")):
        paths = output_of(*shell, lookup).splitlines()
        for name in names:
            require(shutil.which(name) in paths, f"`{' '.join(shell)}` does not find {shutil.which(name)}")

    for folder in expected["writable"]:
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise Failed(f"UID {os.getuid()} cannot write to {folder}: {error.strerror}") from None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.cpp").write_text(_PROGRAM)
        output_of(*compiler, f"{folder}/main.cpp", "-o", f"{folder}/main")
        require_equal("a compiled program's answer", output_of(f"{folder}/main"), "42")
    return ", ".join(found)


def _require_own_libraries(tool: str) -> None:
    """The loader only warns of some foreign libraries, on every run."""
    printed = subprocess.run([tool, "--version"], capture_output=True, errors="replace").stderr
    complaints = [line for line in printed.splitlines() if re.search(r"\blib[\w+.-]+\.so", line)]
    require(not complaints, f"{tool} loads an incompatible library: {''.join(complaints[:1])}")


def _version(text: str) -> str:
    versions = re.findall(r"\d+(?:\.\d+)+", text.partition("\n")[0])
    return versions[-1] if versions else "(no version)"


if __name__ == "__main__":
    report(check)
