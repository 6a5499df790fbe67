"""Runs `docker buildx build` on the rendered files."""

import contextlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from envforge.build.base import Base
from envforge.build.failure import failure
from envforge.build.local_sources import local_contexts
from envforge.build.steps import StepFollower
from envforge.build.wheels import stage_wheels
from envforge.common import layout
from envforge.common.files import writing
from envforge.common.hashing import digest
from envforge.common.progress import Progress
from envforge.common.words import redacted
from envforge.errors import BuildError, InputError
from envforge.host.engine import Engine, docker_cli
from envforge.host.state import State
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.render.machine import Machine
from envforge.render.overrides import FOLDER, INPUTS_LABEL
from envforge.spec.project import Project

BASE_LABEL = "org.opencontainers.image.base.name"
BASE_ID_LABEL = "dev.envforge.base-id"
NAME_LABEL = "dev.envforge.image"
# Ends the command's process group when our end of its standard input closes, as it does if we are killed.
_TIED_TO_US = ("sh", "-c", 'exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null', "sh")


@dataclass(frozen=True)
class Image:
    name: str
    id: str
    inputs: str


def build_image(
    plan: Plan,
    lock: LockedEnvironment,
    inputs: str,
    base: Base,
    engine: Engine,
    machine: Machine,
    progress: Progress,
) -> Image:
    """The tag names all that the image is made of, so one that exists is not built again."""
    project = plan.project
    contexts = local_contexts(plan)
    name = (
        f"envforge/{project.name}:{digest(inputs, base.id, *(local.digest for local in contexts.values()))}"
    )
    if engine.image(name):
        progress.start(f"build {name}")
        progress.finish(f"build {name}", "cached")
    else:
        # So that `clean` knows the image from the moment it has a tag.
        machine.state.remember("build", {**machine.state.recall("build"), "building": name})
        stage_wheels(plan, lock.pins, machine)
        labels = {NAME_LABEL: name, INPUTS_LABEL: inputs, BASE_LABEL: base.reference, BASE_ID_LABEL: base.id}
        arguments = [
            *(f"--tag={name}", f"--build-arg=BASE={base.reference}", f"--platform={layout.PLATFORM}"),
            *(f"--label={key}={value}" for key, value in labels.items()),
            *_machine_arguments(machine),
        ]
        for context, local in contexts.items():
            arguments.append(f"--build-context={context}={local.stage(machine.state.folder / context)}")
        follower = StepFollower(progress, project.spec.post_install)
        log_path = machine.state.folder / "build.log"
        with progress.step(f"build {name}"):
            try:
                _run_buildx(arguments, project.workspace / FOLDER, log_path, follower)
            except BuildError:
                engine.require_answer()
                raise
    machine.state.remember("build", {"image": name})
    return last_built(project, engine)


def last_built(project: Project, engine: Engine) -> Image:
    name = State.of(project).recall("build").get("image")
    image = engine.image(name) if isinstance(name, str) else None
    if image is None:
        cause = f"the image {name} is gone" if name else "no image has been built from this spec"
        raise InputError(cause, "Run `envforge build` first.")
    return Image(str(name), str(image.id), image.labels.get(INPUTS_LABEL, ""))


def is_our_tag(tag: str, labels: dict[str, str]) -> bool:
    """An image built FROM ours inherits the labels, but not the one tag that they spell out."""
    if NAME_LABEL in labels:
        return tag == labels[NAME_LABEL]
    # An earlier release's.
    made_of = digest(labels.get(INPUTS_LABEL), labels.get(BASE_ID_LABEL))
    return tag.startswith("envforge/") and tag.endswith(f":{made_of}")


def _machine_arguments(machine: Machine) -> list[str]:
    # The engine's own builder is the only kind that sees its local images.
    context = docker_cli("context", "show").stdout.strip() or "default"
    return [
        f"--builder={context}",
        f"--build-context=wheels={machine.wheels}",
        *(f"--secret=id={name},{_csv_field(f'src={path}')}" for name, path in machine.secrets.items()),
        *(["--network=host"] if machine.settings.network == "host" else []),
    ]


def _csv_field(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))


def _run_buildx(arguments: list[str], context: Path, log_path: Path, follower: StepFollower) -> None:
    command = [
        "docker",
        "buildx",
        "build",
        "--progress=plain",
        "--load",
        "--provenance=false",
        *arguments,
        ".",
    ]
    with (
        log_path.open("wb", buffering=0) as log,
        subprocess.Popen(
            [*_TIED_TO_US, *command],
            cwd=context,
            env={**os.environ, "BUILDX_GIT_INFO": "false"},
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
    if process.returncode:
        raise failure(follower.failed, log_path)
