"""Times envforge beside hand-written Dockerfiles, on an engine of its own, and prints the ratios."""

import argparse
import compileall
import os
import statistics
import sys
import sysconfig
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from debugger import debugger_beside_a_plain_run
from scaling import ten_times_the_work
from sides import Envforge, Measurement, PipBaseline, Side, UvBaseline, forget_everything, require
from support.cli import REPOSITORY, envforge
from support.own_engine import own_engine

from envforge.host.settings import load_settings

_FRAMEWORKS = ("torch: {version: 2.9.1, from: conda-forge}", "paddle: 3.3.1")
_PYTHONS = ("3.11", "3.12")


def _of_images(side: Side) -> dict[str, float]:
    figures = {"cold": side.build_cold(), "size": side.gigabytes}
    return figures | {"add": side.add_package("einops"), "add again": side.add_package("six")}


def _with_pip(scratch: Path) -> dict[str, float]:
    side = PipBaseline(scratch)
    figures = _of_images(side)
    side.edit_and_run(side.run)  # the first compile also reads the headers from the disk, so it is slower
    return figures | {"compile": side.edit_and_run(side.run), "unchanged": side.build()}


def _with_uv(scratch: Path) -> dict[str, float]:
    return _of_images(UvBaseline(scratch))


def _with_envforge(scratch: Path) -> dict[str, float]:
    side = Envforge(scratch)
    figures = _of_images(side) | side.edit_loop()
    figures |= {"verify": side.verify(), "unchanged": side.build_unchanged()}
    clang = Envforge(scratch, "python: 3.11\ntorch: 2.13.0\ncompiler: clang")
    clang.build()
    return figures | {f"clang {work}": seconds for work, seconds in clang.edit_loop().items()}


def beside_baselines(scratch: Path, baselines_first: bool) -> Iterator[Measurement]:
    sides = (_with_pip, _with_uv, _with_envforge)
    figures = {side: side(scratch) for side in sides[:: 1 if baselines_first else -1]}
    pip, uv, ours = (figures[side] for side in sides)
    yield "Cold `build --no-verify`, to the uv baseline", ours["cold"], uv["cold"]
    yield "Cold `build --no-verify`, to the pip baseline", ours["cold"], pip["cold"]
    yield "Add one pip package, to the uv baseline", ours["add"], uv["add"]
    yield "Add a second package, to the uv baseline", ours["add again"], uv["add again"]
    yield "Add one pip package, to the pip baseline", ours["add"], pip["add"]
    yield (
        "`build` with nothing changed, to a cached `docker buildx build`",
        ours["unchanged"],
        pip["unchanged"],
    )
    yield "Image size in GB, to the pip baseline", ours["size"], pip["size"]
    to_one_compile = {
        "First compile with `exec`, gcc": "first",
        "First compile with `exec`, clang": "clang first",
        "Until the precompiled header is ready, gcc": "header",
        "Until the precompiled header is ready, clang": "clang header",
        "Edit and run again with `exec`, gcc": "edit",
        "Edit and run again with `exec`, clang": "clang edit",
        "Edit and run again with `run`, gcc": "edit with run",
        "Edit and run again with `run`, clang": "clang edit with run",
        "Run again with `exec`, with no edit": "again",
        "Every built-in check": "verify",
    }
    for work, key in to_one_compile.items():
        yield f"{work}, to one plain compile", ours[key], pip["compile"]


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
    "baseline": beside_baselines,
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
    for folder in (REPOSITORY / "envforge", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)  # as pip does on install; uv does not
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
