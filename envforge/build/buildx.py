"""Runs `docker buildx`: `build` for one image, and `bake` for several, so that they share their steps."""

import contextlib
import json
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from envforge.build.failure import failure
from envforge.build.steps import StepFollower
from envforge.build.target import Target
from envforge.common.files import write_text, writing
from envforge.common.progress import Progress
from envforge.common.words import redacted
from envforge.errors import EnvforgeError
from envforge.host.engine import docker_cli

# Ends the command's process group when our end of its standard input closes, as it does if we are killed.
_TIED_TO_US = ("sh", "-c", 'exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null', "sh")
_VARIABLES = {"BUILDX_GIT_INFO": "false", "BUILDX_BAKE_ENTITLEMENTS_FS": "0"}
_FLAGS = ("--progress=plain", "--provenance=false")
_FAILED_TARGET = re.compile(r"^ERROR: (?:failed to build: )?target ([\w-]+): ", re.MULTILINE)

Outcomes = Iterator[tuple[Target, EnvforgeError | None]]


def build_targets(targets: Sequence[Target], builder: str, at_once: int, progress: Progress) -> Outcomes:
    """Bake stops every target when one fails, so it is run again without that one."""
    waiting = list(targets)
    can_bake = len(waiting) > 1 and _bake_will_do(waiting[0])
    while waiting:
        wave = waiting[:at_once] if can_bake else waiting[:1]
        for target, error in (
            _bake(wave, builder, progress) if len(wave) > 1 else _build(wave, builder, progress)
        ):
            waiting.remove(target)
            yield target, error


def _bake_will_do(target: Target) -> bool:
    """One that is too old for --allow ignores a target's network."""
    return not target.needs_host_network or "--allow" in docker_cli("buildx", "bake", "--help").stdout


def _build(targets: Sequence[Target], builder: str, progress: Progress) -> Outcomes:
    for target in targets:
        follower, step = StepFollower(progress, target.project.spec.post_install), f"build {target.tag}"
        arguments = ["build", f"--builder={builder}", *_FLAGS, *target.flags, "."]
        is_built = _shown(step, arguments, [target], target.log, follower, progress)
        yield target, None if is_built else failure(follower.failed, target.log)


def _bake(targets: Sequence[Target], builder: str, progress: Progress) -> Outcomes:
    """Says nothing of the targets that were stopped."""
    first, by_name = targets[0], {target.name: target for target in targets}
    file, log = first.log.with_name("bake.json"), first.log.with_name("bake.log")
    write_text(file, json.dumps({"target": {name: one.for_bake for name, one in by_name.items()}}, indent=2))
    allowed = ["--allow=network.host"] if first.needs_host_network else []
    arguments = ["bake", f"--builder={builder}", *_FLAGS, *allowed, f"--file={file}", *by_name]
    variants = {name: target.project.label for name, target in by_name.items()}
    follower = StepFollower(progress, first.project.spec.post_install, variants)
    if _shown(f"build {len(targets)} variants", arguments, targets, log, follower, progress):
        yield from ((target, None) for target in targets)
    elif (named := _FAILED_TARGET.search(log.read_text(errors="replace"))) and named[1] in by_name:
        yield by_name[named[1]], failure(follower.failed, log.replace(by_name[named[1]].log))
    else:
        yield from _build(targets, builder, progress)


def _shown(
    step: str,
    arguments: list[str],
    targets: Sequence[Target],
    log: Path,
    follower: StepFollower,
    progress: Progress,
) -> bool:
    progress.start(step)
    outcome = "failed"
    try:
        outcome = "done" if run_buildx(arguments, targets[0].folder, log, follower) else outcome
    except KeyboardInterrupt:
        outcome = "interrupted"
        raise
    finally:
        progress.finish(step, outcome)
    if outcome == "done" and targets[0].cache_from:
        progress.note("{} of {} commands came from the cache".format(*follower.cached_commands))
    return outcome == "done"


def run_buildx(arguments: list[str], folder: Path, log_path: Path, follower: StepFollower) -> bool:
    with (
        log_path.open("wb", buffering=0) as log,
        subprocess.Popen(
            [*_TIED_TO_US, "docker", "buildx", *arguments],
            cwd=folder,
            env={**os.environ, **_VARIABLES},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process,
    ):
        try:
            for line in map(redacted, process.stdout or ()):
                with writing(log_path):
                    log.write(line.encode())
                follower.read(line.rstrip("\n"))
            process.wait()
        except BaseException:
            # The buildx plugin outlives `docker`, and a build begun before it ends would fail with it.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=60)  # closes its standard input
            raise
        finally:
            follower.close()
    return process.returncode == 0
