"""The main job: lock, render, build, verify and push."""

from dataclasses import dataclass, replace

from envforge.build.base import find_base
from envforge.build.builders import Builder, find_builder
from envforge.build.emulation import warn_of_emulation
from envforge.build.gpu_fit import require_named_gpus, warn_of_misfits
from envforge.build.orders import Order, Sharing, build_images, cache_name
from envforge.build.push import push
from envforge.common.progress import Progress
from envforge.errors import EnvforgeError, HostError, InputError
from envforge.host.engine import Engine, EngineLost
from envforge.host.gpus import host_gpus
from envforge.host.settings import load_settings
from envforge.pipeline.hosting import clear_leftovers, machine_for, ready_host
from envforge.pipeline.loading import Loaded
from envforge.pipeline.results import Results
from envforge.pipeline.verifying import Built, verify_images
from envforge.pipeline.writing import pinned, write_files, write_local_override
from envforge.plan.model import Plan
from envforge.render.overrides import pushed_name
from envforge.report.model import Environment, Pushed, Report
from envforge.verify.results import as_failed_check


@dataclass(frozen=True)
class Options:
    verify: bool
    force: bool
    locked: bool
    require_gpu: bool
    builder: str | None
    sharing: Sharing

    def __post_init__(self) -> None:
        if self.require_gpu and not self.verify:
            raise InputError(
                "--no-verify leaves out the check that --require-gpu asks for", "Give one of them."
            )
        if self.sharing.push and not self.verify:
            raise InputError("--push sends only images that passed their checks", "Remove --no-verify.")


def build_all(loaded: Loaded, options: Options, progress: Progress) -> Report:
    _refuse_early(loaded, options)
    engine = ready_host(loaded)
    builder, plans = find_builder(options.builder, engine), loaded.for_engine(engine)
    _note_what_is_not_built(loaded, plans, progress)
    warn_of_emulation(plans, engine, progress)
    clear_leftovers(plans, engine, progress)
    # Before the base is pulled, which may take long too.
    on_host = host_gpus() if any(plan.cuda for plan in plans) else ()
    warned = [warn_of_misfits(plan, on_host if plan.cuda else (), progress) for plan in plans]
    written = write_files(
        loaded, load_settings(), force=options.force, locked=options.locked, progress=progress
    )

    results, orders, gpus = Results(loaded, plans), {}, {}
    for plan, said in zip(plans, warned, strict=True):
        project, lock, label = plan.project, pinned(written.lock, plan), plan.project.label
        with results.guarding(label):
            machine = machine_for(project, engine)
            base = find_base(project, lock.base, engine, machine.settings, progress)
            machine, gpus[label] = machine.with_gpus(project, engine, base.id)
            warn_of_misfits(plan, gpus[label].gpus, progress, said)
            replacement = None if base.reference == lock.base.reference else base.reference
            write_local_override(project, machine, replacement, progress)
            if options.verify:
                require_named_gpus(project, gpus[label], progress)
            orders[label] = Order(plan, lock, written.renderings[label].inputs, base, machine)

    built = []
    for project, image in build_images(list(orders.values()), engine, builder, options.sharing, progress):
        order = orders[project.label]
        if isinstance(image, EnvforgeError):
            results.fail(project.label, image)
        else:
            built.append(Built(order.plan, order.lock, image, order.machine, gpus[project.label]))
            results.environments[project.label] = Environment.of(order.plan, order.lock, image.name)
    if options.verify:
        verify_images(built, results, engine, progress, reuse=True, require_gpu=options.require_gpu)
    for one in built:
        if (environment := results.environments[one.plan.project.label]).ok:
            results.environments[environment.name] = _shared(
                one, environment, engine, builder, options.sharing, progress
            )
    return results.report


def _refuse_early(loaded: Loaded, options: Options) -> None:
    project = loaded.matrix.project
    if options.sharing.push and not project.spec.image:
        remedy = "Add one, such as `image: registry.example.com/team/my-ops`."
        raise InputError("--push needs the spec's `image`, to know where to", remedy, place=project.place())
    if options.locked:
        loaded.require_fresh()


def _note_what_is_not_built(loaded: Loaded, plans: tuple[Plan, ...], progress: Progress) -> None:
    if (dropped := loaded.matrix.dropped) and not loaded.only:
        progress.note(f"{len(dropped)} of the matrix's combinations cannot exist; `envforge plan` says why")
    built = {plan.project.label for plan in plans}
    if other := next((plan.project for plan in loaded.chosen if plan.project.label not in built), None):
        progress.note(
            f"this engine is not {other.platform}; to build for that too, name it, as in --only {other.label}"
        )


def _shared(
    built: Built,
    environment: Environment,
    engine: Engine,
    builder: Builder,
    sharing: Sharing,
    progress: Progress,
) -> Environment:
    """A push that fails is in the report, which would otherwise be lost with it."""
    project, image = built.plan.project, built.image
    try:
        if sharing.push:
            names = (image.name, pushed_name(project, image.inputs), project.image_name())
            environment = replace(environment, pushed=Pushed(push(image, names, engine, progress), names))
        if sharing.cache_to and not builder.exports_cache:
            push(image, [cache_name(sharing.cache_to, project)], engine, progress)
    except EngineLost:
        raise
    except HostError as error:
        return replace(environment, checks=(*environment.checks, as_failed_check("push", error)))
    return environment
