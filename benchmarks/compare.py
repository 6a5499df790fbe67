"""Times envforge beside a hand-written Dockerfile, on an engine of its own, and prints the ratios."""

import argparse
import compileall
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from debugger import debugger_beside_a_plain_run
from scaling import ten_times_the_work
from sides import Baseline, Envforge, Measurement, forget_everything, require
from support.cli import REPOSITORY, envforge
from support.own_engine import own_engine

from envforge.host.settings import load_settings

_FRAMEWORKS = ("torch: {version: 2.9.1, from: conda-forge}", "paddle: 3.3.1")
_PYTHONS = ("3.11", "3.12")


def beside_baseline(scratch: Path, baseline_first: bool) -> Iterator[Measurement]:
    figures: dict[type, dict[str, float]] = {}
    for kind in (Baseline, Envforge) if baseline_first else (Envforge, Baseline):
        side = kind(scratch)
        own = figures[kind] = {"cold": side.build_cold(), "size": side.gigabytes}
        own |= {"add": side.add_package("einops"), "add again": side.add_package("six")}
        own |= {"first": side.edit_and_run(), "edit": side.edit_and_run(), "again": side.run_extension()}
        if isinstance(side, Envforge):
            own |= {"verify": side.verify(), "unchanged": side.build_unchanged()}
            clang = Envforge(scratch, "python: 3.11\ntorch: 2.13.0\ncompiler: clang")
            clang.build()
            own |= {"first with clang": clang.edit_and_run(), "edit with clang": clang.edit_and_run()}
        else:
            own["unchanged"] = side.build()
    ours, theirs = figures[Envforge], figures[Baseline]
    yield "Cold `build --no-verify`", ours["cold"], theirs["cold"]
    yield "Add one pip package and rebuild", ours["add"], theirs["add"]
    yield "Add a second one", ours["add again"], theirs["add again"]
    yield "`build` with nothing changed", ours["unchanged"], theirs["unchanged"]
    yield "Edit an extension and run it, gcc", ours["edit"], theirs["edit"]
    yield "The same with clang", ours["edit with clang"], theirs["edit"]
    yield "The first compile, which makes the header, gcc", ours["first"], theirs["first"]
    yield "The first compile, with clang", ours["first with clang"], theirs["first"]
    yield "Run it unchanged in a new container, to one compile", ours["again"], theirs["edit"]
    yield "Every built-in check, to one compile", ours["verify"], theirs["edit"]
    yield "Image size in GB", ours["size"], theirs["size"]


def matrix_beside_single_builds(scratch: Path, singles_first: bool) -> Iterator[Measurement]:
    def cold(keys: str) -> float:
        forget_everything()
        side = Envforge(scratch, keys)
        seconds = side.build()
        for name in envforge("plan", side.folder, "--json").ok().variants:
            command = ("python", "-c", "import numpy; print(numpy.add(6, 36))")
            answer = envforge("run", side.folder, f"--only={name}", "--", *command).ok().out
            require(answer.strip() == "42", f"{name} answered {answer}")
        return seconds

    axes = ", ".join("{}: [{}]".format(*framework.split(": ", 1)) for framework in _FRAMEWORKS)
    matrix = f"matrix: {{python: [{', '.join(_PYTHONS)}], {axes}}}"
    singles = [f"python: {python}\n{framework}" for python in _PYTHONS for framework in _FRAMEWORKS]
    seconds = {keys: cold(keys) for keys in ([*singles, matrix] if singles_first else [matrix, *singles])}
    yield (
        "A four-variant matrix, cold, to our own four cold builds",
        seconds.pop(matrix),
        sum(seconds.values()),
    )


def cuda_beside_cpu(scratch: Path, cpu_first: bool) -> Iterator[Measurement]:
    cpu, cuda = "python: 3.11\ntorch: 2.13.0", "python: 3.11\ntorch: 2.6.0\ncuda: 12.4"
    figures = {}
    for keys, version in [(cpu, "2.13.0+cpu"), (cuda, "2.6.0+cu124")][:: 1 if cpu_first else -1]:
        side = Envforge(scratch, keys)
        figures[keys] = side.build_cold(version), side.gigabytes
    yield "A CUDA image, cold, to our own CPU image", figures[cuda][0], figures[cpu][0]
    yield "Its size in GB", figures[cuda][1], figures[cpu][1]


PARTS = {
    "baseline": beside_baseline,
    "matrix": matrix_beside_single_builds,
    "cuda": cuda_beside_cpu,
    "debugger": debugger_beside_a_plain_run,
    "scaling": ten_times_the_work,
}


def print_table(rows: dict[str, list[tuple[float, float]]]) -> None:
    print("| Work | envforge | Compared with | Ratio | Its range |\n| --- | --- | --- | --- | --- |")
    for work, pairs in rows.items():
        ratios = [ours / theirs for ours, theirs in pairs]
        ours, theirs = (f"{statistics.median(side):.3g}" for side in zip(*pairs, strict=True))
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {work} | {ours} | {theirs} | {statistics.median(ratios):.2f} | {spread} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="The sides take turns to go first.")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    options, rows = parser.parse_args(), defaultdict(list)
    compileall.compile_dir(REPOSITORY / "envforge", quiet=1)  # as pip does on install
    with tempfile.TemporaryDirectory() as scratch, own_engine(online=True) as engine:
        engine.copy_in(load_settings().stand_in)
        os.environ.update(engine.env, XDG_CACHE_HOME=f"{scratch}/cache")
        for turn in range(options.rounds):
            for part in options.only:
                for work, ours, theirs in PARTS[part](Path(scratch), turn % 2 == 0):
                    print(f"round {turn + 1}: {work}: {ours:.3f}, {theirs:.3f}", file=sys.stderr, flush=True)
                    rows[work].append((ours, theirs))
    print_table(rows)


if __name__ == "__main__":
    main()
