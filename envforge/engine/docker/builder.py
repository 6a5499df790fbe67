"""Runs `docker buildx`: `build` for one image, and `bake` for several, so that they share their steps."""

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from envforge.common.files import write_text
from envforge.common.progress import Progress
from envforge.common.secrets import redacted
from envforge.common.text import last_lines
from envforge.engine.base import BuildResults
from envforge.engine.docker.buildkit_log import StepFollower
from envforge.engine.docker.buildx_target import COMPRESSION_LABEL, BuildxTarget
from envforge.engine.docker.cli import docker_cli
from envforge.engine.model import BuildTarget
from envforge.engine.process import run_build
from envforge.errors import EnvforgeError, InputError

_BUILDX = ("docker", "buildx")
_VARIABLES = {"BUILDX_GIT_INFO": "false", "BUILDX_BAKE_ENTITLEMENTS_FS": "0"}
_FLAGS = ("--progress=plain", "--provenance=false")
_FAILED_TARGET = re.compile(r"^ERROR: (?:failed to build: )?target ([\w-]+): ", re.MULTILINE)
_TARGETS_AT_ONCE = 8

_Results = Iterator[tuple[BuildxTarget, EnvforgeError | None]]


@dataclass(frozen=True)
class BuildxBuilder:
    name: str | None
    """None for the engine's own, whose name is asked for only if something has to be built."""
    cores: int
    sees_engines_images: bool
    exports_cache: bool
    stores_archives: bool = False
    """The containerd store keeps an archive of each layer beside its files."""

    hashes_stages_by_file = True

    def labels(self, *, for_registry: bool) -> dict[str, str]:
        """gzip takes longer than the rest of a build, and only a registry gains from it."""
        if not self.stores_archives:
            return {}
        return {COMPRESSION_LABEL: "gzip" if for_registry else "uncompressed"}

    def build(self, targets: Sequence[BuildTarget], progress: Progress) -> BuildResults:
        with tempfile.TemporaryDirectory() as scratch:
            waiting = []
            for target in targets:
                try:
                    waiting.append(self._prepare(target, Path(scratch)))
                except EnvforgeError as error:
                    yield target, error
            at_once = max(_TARGETS_AT_ONCE, self.cores) if _can_bake(waiting) else 1
            # Bake stops every target when one fails, so it is run again without that one.
            while waiting:
                wave = waiting[:at_once]
                run = self._bake if len(wave) > 1 else self._build_each
                for finished, failure in run(wave, progress):
                    waiting.remove(finished)
                    yield finished.target, failure

    def _prepare(self, target: BuildTarget, scratch: Path) -> BuildxTarget:
        prepared = BuildxTarget(target, self.exports_cache)
        if self.sees_engines_images or target.base.digest:
            return prepared
        return prepared.with_base_saved_in(scratch)

    def _build_each(self, wave: Sequence[BuildxTarget], progress: Progress) -> _Results:
        for prepared in wave:
            target = prepared.target
            follower = StepFollower(progress, target.step_title)
            arguments = ["build", f"--builder={self.name or _own_builder()}", *_FLAGS, *prepared.flags, "."]
            if run_build(
                f"build {target.tag}", [*_BUILDX, *arguments], _VARIABLES, target, follower, progress
            ):
                yield prepared, None
            else:
                yield prepared, follower.failure(target.log)

    def _bake(self, wave: Sequence[BuildxTarget], progress: Progress) -> _Results:
        """Does not yield the targets that were stopped."""
        first, by_name = wave[0].target, {prepared.name: prepared for prepared in wave}
        file, log = first.log.with_name("bake.json"), first.log.with_name("bake.log")
        definitions = {prepared.name: prepared.for_bake for prepared in wave}
        write_text(file, json.dumps({"target": definitions}, indent=2))
        allowed = ["--allow=network.host"] if first.uses_host_network else []
        arguments = [
            "bake",
            f"--builder={self.name or _own_builder()}",
            *_FLAGS,
            *allowed,
            f"--file={file}",
            *by_name,
        ]
        variants = {prepared.name: prepared.target.name for prepared in wave}
        follower = StepFollower(progress, first.step_title, variants)
        step, command = f"build {len(wave)} variants", [*_BUILDX, *arguments]
        if run_build(step, command, _VARIABLES, replace(first, log=log), follower, progress):
            yield from ((prepared, None) for prepared in wave)
            return
        named = _FAILED_TARGET.search(log.read_text(errors="replace"))
        if named and (failed := by_name.get(named[1])):
            yield failed, follower.failure(log.replace(failed.target.log))
        else:
            yield from self._build_each(wave, progress)


def find_builder(name: str | None, *, cores: int, has_containerd_store: bool) -> BuildxBuilder:
    if name is None or name == _own_builder():
        return BuildxBuilder(
            name,
            cores,
            sees_engines_images=True,
            exports_cache=has_containerd_store,
            stores_archives=has_containerd_store,
        )
    if _driver_of(name) == "docker":
        remedy = f"Set DOCKER_CONTEXT={name} instead, to build and verify on that engine."
        raise InputError(f"the builder `{name}` is part of another engine", remedy)
    return BuildxBuilder(name, cores, sees_engines_images=False, exports_cache=True)


def _own_builder() -> str:
    return docker_cli("context", "show").stdout.strip() or "default"


def _driver_of(builder: str) -> str:
    """`inspect` has no JSON output. That of `ls` needs buildx 0.13, and waits for every builder."""
    result = docker_cli("buildx", "inspect", "--", builder)
    driver = re.search(r"^Driver:\s+(\S+)", result.stdout, re.MULTILINE)
    if driver is None:
        message = redacted(last_lines(result.stderr, 3))
        raise InputError(
            f"buildx has no builder `{builder}`", message, "Choose a builder that `docker buildx ls` lists."
        )
    return driver[1]


def _can_bake(waiting: Sequence[BuildxTarget]) -> bool:
    if len(waiting) < 2:
        return False
    # A bake that is too old for --allow ignores a target's network.
    return (
        not waiting[0].target.uses_host_network or "--allow" in docker_cli("buildx", "bake", "--help").stdout
    )
