"""gdb stops inside the framework's own C++ and shows the source; each chosen file has symbols."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path
from typing import Any

from .launch_entries import compiled_sample
from .probe import Failed, report, require

_MARK = "--- "


def check(expected: Any) -> str:
    file, function = expected["file"], expected["function"]
    mark = f"echo {_MARK}\\n"
    commands = [f"tbreak -source {Path(file).name} -function {function}", "run", mark, "info source", "frame"]
    commands += ["tbreak exit", "continue"]  # by then every library is loaded
    for other in expected["others"]:
        commands += [mark, f"info line '{other}':1"]
    program = expected["program"] or [compiled_sample(expected["compiled"])]
    options = [word for command in commands for word in ("-ex", command)]
    printed = subprocess.run(
        ["gdb", "-batch", *options, "--args", *program],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ).stdout
    print(printed)
    _, stop, *others = printed.split(f"{_MARK}\n")
    located = re.search(rf"^Located in ({re.escape(expected['tree'])}/.*)", stop, re.MULTILINE)
    shown = re.search(r"^(\d+)\t(.*)", stop, re.MULTILINE)
    if not shown:
        raise Failed(f"gdb did not stop in {function}() with symbols for {file}")
    lines = Path(located[1]).read_text(errors="replace").split("\n") if located else []
    require(shown[2] in lines[int(shown[1]) - 1 :][:1], f"gdb stopped, but cannot show the source of {file}")
    for other, answer in zip(expected["others"], others, strict=False):
        require(answer.startswith("Line "), f"{other} has no symbols, or is not in this build")
    symbols = f"; symbols for {', '.join(expected['others'])}" if others else ""
    return f"stopped at {Path(file).name}:{shown[1]} in {function}(), and showed the source{symbols}"


if __name__ == "__main__":
    report(check)
