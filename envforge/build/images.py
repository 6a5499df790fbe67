"""Builds the images that do not exist yet, and pushes them."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from envforge.build.built_image import CREATED_LABEL, BuiltImage, image_digest, labels_of, last_built
from envforge.build.local_sources import LocalSources, local_contexts
from envforge.build.log import explained, step_title
from envforge.build.wheels import stage_wheels
from envforge.common.files import write_text
from envforge.common.progress import Progress
from envforge.engine.base import Builder, Engine
from envforge.engine.errors import EngineRefused, RegistryError, StepFailed
from envforge.engine.model import BaseImage, BuildTarget
from envforge.errors import EnvforgeError, HostError, InputError
from envforge.host.machine import Machine
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.render.bundle import BUNDLES, unbundle
from envforge.spec.project import Project
from envforge.spec.values import REPOSITORY


@dataclass(frozen=True)
class RegistryOptions:
    """What goes to and from registries. The caches are repositories, with a tag for each variant."""

    push: bool = False
    cache_from: str | None = None
    cache_to: str | None = None

    def __post_init__(self) -> None:
        for flag, repository in (("--cache-from", self.cache_from), ("--cache-to", self.cache_to)):
            if repository is not None and not re.fullmatch(REPOSITORY, repository):
                remedy = (
                    "Write the name in lower case and without a tag, such as registry.example.com/team/cache."
                )
                raise InputError(f"{flag} takes an image's name, not `{repository}`", remedy)


@dataclass(frozen=True)
class BuildRequest:
    """All that an image is built from."""

    plan: Plan
    lock: LockedEnvironment
    inputs: str
    base: BaseImage
    machine: Machine


def cache_name(repository: str, project: Project) -> str:
    return f"{repository}:cache-{project.variant}" if project.variant else f"{repository}:cache"


def build_images(
    requests: Sequence[BuildRequest],
    engine: Engine,
    builder: Builder,
    registry: RegistryOptions,
    progress: Progress,
) -> Iterator[tuple[Project, BuiltImage | EnvforgeError]]:
    targets = []
    for request in requests:
        project = request.plan.project
        try:
            if target := _target(request, engine, builder, registry, progress):
                targets.append(target)
            else:
                yield project, last_built(project, engine)
        except EnvforgeError as error:
            yield project, error
    by_label = {request.plan.project.label: request for request in requests}
    replaced = {target.tag: engine.images.find(target.tag) for target in targets}
    for target, failure in builder.build(targets, progress):
        request = by_label[target.name]
        project = request.plan.project
        if failure:
            engine.require_answer()
            yield project, explained(failure) if isinstance(failure, StepFailed) else failure
            continue
        request.machine.state.remember("build", {"image": target.tag})
        if earlier := replaced[target.tag]:
            _remove_if_untagged(earlier.id, engine)
        yield project, last_built(project, engine)


def push(image: BuiltImage, names: Sequence[str], engine: Engine, progress: Progress) -> str:
    """Sends the very image that was checked, under names that are in one repository. Returns the digest."""
    digests = []
    with progress.step(f"push {names[0]}"):
        for name in names:
            try:
                digests.append(engine.images.push(image.id, name))
            except RegistryError as error:
                remedy = f"Check the name, and run `{engine.program} login` for its registry."
                raise HostError(f"cannot push {name}", error.cause, remedy) from None
    return digests[0]


def _target(
    request: BuildRequest, engine: Engine, builder: Builder, registry: RegistryOptions, progress: Progress
) -> BuildTarget | None:
    """The tag names all that the image is made of, so there is no target for one that exists."""
    plan, base, machine = request.plan, request.base, request.machine
    project, local = plan.project, local_contexts(plan)
    digests = {name: sources.digest for name, sources in local.items()}
    tag = project.image_name(image_digest(request.inputs, base.id, digests.values()))
    labels, image = labels_of(plan, tag, request.inputs, base), engine.images.find(tag)
    labels |= builder.labels(for_registry=registry.push or bool(registry.cache_to))
    # A pushed image has to name today's commit and lock.
    kept = {key: labels[key] for key in labels if key != CREATED_LABEL} if registry.push else {}
    if image and not registry.cache_to and kept.items() <= image.labels.items():
        progress.start(f"build {tag}")
        progress.finish(f"build {tag}", "cached")
        machine.state.remember("build", {"image": tag})
        return None
    # So that `clean` knows the image from the moment it has a tag.
    machine.state.remember("build", {**machine.state.recall("build"), "building": tag})
    for sources in local.values():
        for note in sources.notes:
            progress.note(note)
    stage_wheels(plan, request.lock.pins, machine)
    contexts = {name: _staged(local[name], digests[name], machine.state.folder / name) for name in local}
    contexts["wheels"] = str(machine.wheels)
    if not builder.hashes_stages_by_file:
        contexts["files"] = _unpacked_bundles(project.workspace / project.folder, machine.state.folder)
    return BuildTarget(
        name=project.label,
        folder=project.workspace / project.folder,
        tag=tag,
        base=base,
        platform=str(project.platform),
        labels=labels,
        contexts=contexts,
        secrets=machine.secrets,
        uses_host_network=machine.settings.network == "host",
        cache_from=registry.cache_from and cache_name(registry.cache_from, project),
        cache_to=registry.cache_to and cache_name(registry.cache_to, project),
        log=machine.state.folder / "build.log",
        step_title=partial(step_title, post_install=project.spec.post_install),
    )


def _unpacked_bundles(rendered: Path, state: Path) -> str:
    """A build context in place of the Dockerfile's first stage. Each step is then cached by its own files."""
    context = state / "unpacked"
    files = {
        context / "files" / name: text
        for bundle in BUNDLES
        for name, text in unbundle((rendered / bundle).read_bytes().decode()).items()
    }
    for path in context.rglob("*"):
        if path.is_file() and path not in files:
            path.unlink()
    for path, text in files.items():
        write_text(path, text)
        path.chmod(0o644)  # whatever the umask is, as in that stage
    return str(context)


def _staged(sources: LocalSources, tagged_digest: str, folder: Path) -> str:
    """An image must never hold other files than its tag names, or it would be reused for those."""
    staged = replace(sources, root=sources.stage(folder))
    if staged.digest != tagged_digest:
        raise HostError(
            f"a file in {sources.root} changed while it was copied", "Run `envforge build` again."
        )
    return str(staged.root)


def _remove_if_untagged(id: str, engine: Engine) -> None:
    """An image that was built again has lost its tag, and `clean` goes by tags."""
    image = engine.images.find(id)
    if image and not image.tags:
        with contextlib.suppress(EngineRefused):  # a container uses it
            engine.images.remove(id)
