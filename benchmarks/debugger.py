"""From the debugger's start to a tensor shown, beside the same program's run with no debugger."""

import time
from collections.abc import Iterator
from pathlib import Path

from sides import Envforge, Measurement, require, timed
from support.cli import ENVFORGE, envforge
from support.dap import editing
from support.dev_container import in_container, stopping_afterwards

_RUNS = 5
_TENSOR = "0 Tensor(shape=[], dtype=int64, device=cpu)"
_PEAK_MEMORY = "awk '/VmHWM/ {print \"peak\", $2 / 1024}' /proc/$(pgrep -x gdb)/status"


def debugger_beside_a_plain_run(scratch: Path, plain_first: bool) -> Iterator[Measurement]:
    side = Envforge(scratch)
    side.build()
    ways = [_plain, _in_terminal, _in_editor]
    with stopping_afterwards(side.folder):
        for way in ways:  # to compile the op
            way(side.folder)
        for _ in range(_RUNS):
            figures = {way: way(side.folder) for way in ways[:: 1 if plain_first else -1]}
            seconds, megabytes = figures[_plain]
            for name, way in (("`envforge debug`", _in_terminal), ("`envforge dap`", _in_editor)):
                yield f"{name}: seconds to a tensor, to a whole plain run", figures[way][0], seconds
                yield f"{name}: gdb's MB, to the program's", figures[way][1], megabytes


def _plain(folder: Path) -> tuple[float, float]:
    script = "import resource; exec(open('run.py').read()); print(resource.getrusage(0).ru_maxrss / 1024)"
    seconds, result = timed(lambda: envforge("exec", "--", "python", "-c", script, cwd=folder))
    return seconds, float(result.out.split()[-1])


def _in_terminal(folder: Path) -> tuple[float, float]:
    commands = f"print a\nbt\nshell {_PEAK_MEMORY}\n"
    debug = ("debug", "run.py", "--break=op.cpp:4")
    seconds, result = timed(lambda: envforge(*debug, cwd=folder, stdin=commands))
    require(_TENSOR in result.out and "run.py:4" in result.out, f"gdb printed {result.out}")
    return seconds, float(result.out.rpartition("peak")[2].split()[0])


def _in_editor(folder: Path) -> tuple[float, float]:
    started = time.monotonic()
    with editing(*ENVFORGE, "dap", folder) as editor:
        editor.start({"program": "run.py"}, {folder / "op.cpp": ["return a +"]})
        editor.stop()
        require(editor.locals() == {"a": _TENSOR}, "the adapter did not show the tensor")
        seconds = time.monotonic() - started
        return seconds, float(in_container(_PEAK_MEMORY, cwd=folder).ok().out.split()[-1])
