"""Runs `podman build`, for one image after another. They share the layers that are the same."""

import re
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from envforge.common.progress import Progress
from envforge.engine.base import BuildResults
from envforge.engine.model import BuildTarget
from envforge.engine.podman.buildah_log import StepFollower
from envforge.engine.podman.registry import full_name
from envforge.engine.process import run_build

_STAGE_START = re.compile(r"^(?=FROM )", re.MULTILINE)
_STAGE_NAME = re.compile(r"FROM \S+ AS (\S+)")
# The lock has each wheel's hash, so the folder's content need not be part of a step's key.
_UNHASHED_CONTEXT = "wheels"
# On a signal, Podman leaves the step running and its containers behind (containers/podman#14523).
# If only the step is ended, Podman cleans up and fails. `--session 0` matches only this build's processes.
_END_THE_STEP = """for _ in $(seq 100); do
    kill -0 $$ || break
    pkill --session 0 --full '^buildah-oci-runtime'
    sleep 0.2
done"""


@dataclass(frozen=True)
class PodmanBuilder:
    scratch_folder: Path
    """For Podman's temporary files, among which it keeps the Dockerfile's cache mounts."""

    exports_cache = True
    hashes_stages_by_file = False

    def labels(self, *, for_registry: bool) -> dict[str, str]:
        return {}

    def build(self, targets: Sequence[BuildTarget], progress: Progress) -> BuildResults:
        self.scratch_folder.mkdir(exist_ok=True)
        variables = {"TMPDIR": str(self.scratch_folder)}
        for target in targets:
            follower = StepFollower(progress, target.step_title, target.name if len(targets) > 1 else None)
            with tempfile.TemporaryDirectory() as folder:
                command = ["podman", "build", *_flags(target, Path(folder)), "."]
                step = f"build {target.tag}"
                is_built = run_build(
                    step, command, variables, target, follower, progress, before_ending=_END_THE_STEP
                )
            yield target, None if is_built else follower.failure(target.log)


def _flags(target: BuildTarget, folder: Path) -> list[str]:
    """Writes the files that they name into the folder."""
    dockerfile = folder / "Dockerfile"
    text = (target.folder / "Dockerfile").read_text(encoding="utf-8")
    dockerfile.write_text(without_stages(text, set(target.contexts) - {_UNHASHED_CONTEXT}), encoding="utf-8")
    is_base_here = target.base.id != target.base.digest
    flags = [
        f"--file={dockerfile}",
        f"--tag={target.tag}",
        f"--platform={target.platform}",
        f"--build-arg=BASE={target.base.id if is_base_here else full_name(target.base.reference)}",
        f"--pull={'never' if is_base_here else 'missing'}",
        "--layers",
        "--force-rm",
        "--http-proxy=false",  # the machine's secret has the proxy
    ]
    flags += [f"--label={key}={value}" for key, value in target.labels.items()]
    flags += [f"--build-context={name}={source}" for name, source in target.contexts.items()]
    for name, path in target.secrets.items():
        (folder / name).symlink_to(path)  # Podman would split the real path at a comma
        flags.append(f"--secret=id={name},src={folder / name}")
    # Podman keeps each layer under a tag of its own, so it takes only the repository.
    for flag, cache in (("--cache-from", target.cache_from), ("--cache-to", target.cache_to)):
        if cache:
            flags.append(f"{flag}={full_name(cache.rpartition(':')[0])}")
    if target.uses_host_network:
        flags.append("--network=host")
    return flags


def without_stages(dockerfile: str, names: Collection[str]) -> str:
    """Podman hashes the files of a build context only if no stage has the context's name.

    With such a stage, it would take a step from the cache after the files that the step mounts have changed.
    """
    kept = []
    for part in _STAGE_START.split(dockerfile):
        stage = _STAGE_NAME.match(part)
        if not (stage and stage[1] in names):
            kept.append(part)
    return "".join(kept)
