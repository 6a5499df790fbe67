"""Decides which images have to be built, and gathers what each needs."""

import contextlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import docker.errors

from envforge.build.base import Base
from envforge.build.builders import Builder, base_as_context
from envforge.build.buildx import build_targets
from envforge.build.image import CREATED_LABEL, Image, image_digest, labels_of, last_built
from envforge.build.local_sources import LocalSources, local_contexts
from envforge.build.target import Target
from envforge.build.wheels import stage_wheels
from envforge.common.progress import Progress
from envforge.errors import EnvforgeError, HostError, InputError
from envforge.host.engine import Engine
from envforge.host.machine import Machine
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.spec.project import Project
from envforge.spec.values import REPOSITORY

_SENT_BASE = "envforge-base"
_TARGETS_AT_ONCE = 8


@dataclass(frozen=True)
class Sharing:
    """What goes to and from registries. The caches are repositories, with a tag for each variant."""

    push: bool = False
    cache_from: str | None = None
    cache_to: str | None = None

    def __post_init__(self) -> None:
        for flag, repository in (("--cache-from", self.cache_from), ("--cache-to", self.cache_to)):
            if repository is not None and not re.fullmatch(REPOSITORY, repository):
                remedy = "Write one in lower case and without a tag, such as registry.example.com/team/cache."
                raise InputError(f"{flag} takes an image's name, not `{repository}`", remedy)


@dataclass(frozen=True)
class Order:
    """All that an image is built from."""

    plan: Plan
    lock: LockedEnvironment
    inputs: str
    base: Base
    machine: Machine


def cache_name(repository: str, project: Project) -> str:
    return f"{repository}:cache-{project.variant}" if project.variant else f"{repository}:cache"


def build_images(
    orders: Sequence[Order], engine: Engine, builder: Builder, sharing: Sharing, progress: Progress
) -> Iterator[tuple[Project, Image | EnvforgeError]]:
    with tempfile.TemporaryDirectory() as scratch:
        targets = []
        for order in orders:
            project = order.plan.project
            try:
                if target := _target(order, engine, builder, sharing, Path(scratch), progress):
                    targets.append(target)
                else:
                    yield project, last_built(project, engine)
            except EnvforgeError as error:
                yield project, error
        replaced = {target.tag: old.id for target in targets if (old := engine.image(target.tag))}
        for target, fault in build_targets(
            targets, builder.name, max(_TARGETS_AT_ONCE, engine.cores), progress
        ):
            if fault:
                engine.require_answer()
            else:
                target.machine.state.remember("build", {"image": target.tag})
                _remove_if_nameless(replaced.get(target.tag), engine)
            yield target.project, fault or last_built(target.project, engine)


def _target(
    order: Order, engine: Engine, builder: Builder, sharing: Sharing, scratch: Path, progress: Progress
) -> Target | None:
    """The tag names all that the image is made of, so there is no target for one that exists."""
    plan, base, machine = order.plan, order.base, order.machine
    project, local = plan.project, local_contexts(plan)
    digests = {name: sources.digest for name, sources in local.items()}
    tag = project.image_name(image_digest(order.inputs, base.id, digests.values()))
    labels, image = labels_of(plan, tag, order.inputs, base), engine.image(tag)
    labels |= builder.compression_label(for_registry=sharing.push or bool(sharing.cache_to))
    # A pushed image has to name today's commit and lock.
    kept = {key: labels[key] for key in labels if key != CREATED_LABEL} if sharing.push else {}
    if image and not sharing.cache_to and kept.items() <= image.labels.items():
        progress.start(f"build {tag}")
        progress.finish(f"build {tag}", "cached")
        machine.state.remember("build", {"image": tag})
        return None
    # So that `clean` knows the image from the moment it has a tag.
    machine.state.remember("build", {**machine.state.recall("build"), "building": tag})
    for sources in local.values():
        for note in sources.notes:
            progress.note(note)
    stage_wheels(plan, order.lock.pins, machine)
    contexts = {name: _staged(local[name], digests[name], machine.state.folder / name) for name in local}
    contexts["wheels"] = str(machine.wheels)
    if not (builder.is_engines or base.digest):
        contexts[_SENT_BASE] = base_as_context(base, scratch)
    reference = _SENT_BASE if _SENT_BASE in contexts else base.reference
    return Target(project, machine, tag, reference, labels, contexts, *_caches(project, builder, sharing))


def _staged(sources: LocalSources, tagged_digest: str, folder: Path) -> str:
    """An image must never hold other files than its tag names, or it would be reused for those."""
    staged = replace(sources, root=sources.stage(folder))
    if staged.digest != tagged_digest:
        raise HostError(
            f"a file in {sources.root} changed while it was copied", "Run `envforge build` again."
        )
    return str(staged.root)


def _caches(project: Project, builder: Builder, sharing: Sharing) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """To read from, and to write to, as buildx names them."""
    source, target = (
        (f"type=registry,ref={cache_name(repository, project)}",) if repository else ()
        for repository in (sharing.cache_from, sharing.cache_to)
    )
    return source, target and (
        f"{target[0]},mode=max,force-compression=true" if builder.exports_cache else "type=inline",
    )


def _remove_if_nameless(id: str | None, engine: Engine) -> None:
    """One that was built again, and has lost its tag. `clean` goes by tags."""
    if id and (image := engine.image(id)) and not image.tags:
        with contextlib.suppress(docker.errors.APIError):  # a container uses it
            engine.client.api.remove_image(id)
