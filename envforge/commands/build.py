"""The main job: lock, render, build, verify and push."""

from dataclasses import dataclass, replace

from envforge.build.base_image import find_base
from envforge.build.hardware import require_named_gpus, warn_of_emulation, warn_of_misfits
from envforge.build.images import BuildRequest, RegistryOptions, build_images, cache_name, push
from envforge.commands.host import clear_leftovers, machine_for, ready_host
from envforge.commands.project import ResolvedProject
from envforge.commands.render import pinned, write_files, write_local_override
from envforge.commands.variant_results import VariantResults
from envforge.commands.verify import BuiltVariant, verify_images
from envforge.common.progress import Progress
from envforge.engine.base import Builder, Engine
from envforge.engine.errors import EngineLost
from envforge.errors import EnvforgeError, HostError, InputError
from envforge.host.gpus import host_gpus
from envforge.host.settings import load_settings
from envforge.plan.model import Plan
from envforge.render.compose_overrides import pushed_name
from envforge.report.model import Environment, Pushed, Report
from envforge.verify.results import as_failed_check


@dataclass(frozen=True)
class BuildOptions:
    verify: bool
    force: bool
    locked: bool
    require_gpu: bool
    builder: str | None
    registry: RegistryOptions

    def __post_init__(self) -> None:
        if self.require_gpu and not self.verify:
            raise InputError(
                "--no-verify skips the check that --require-gpu needs", "Remove one of the two options."
            )
        if self.registry.push and not self.verify:
            raise InputError("--push sends only images that passed their checks", "Remove --no-verify.")


def build_all(resolved: ResolvedProject, options: BuildOptions, progress: Progress) -> Report:
    _refuse_early(resolved, options)
    engine = ready_host(resolved)
    builder = engine.builder(options.builder)
    plans = resolved.for_engine(engine)
    _note_what_is_not_built(resolved, plans, progress)
    warn_of_emulation(plans, engine, progress)
    clear_leftovers(plans, engine, progress)
    # Before the base is pulled, which may take long too.
    on_host = host_gpus() if any(plan.cuda for plan in plans) else ()
    warned = [warn_of_misfits(plan, on_host if plan.cuda else (), progress) for plan in plans]
    written = write_files(
        resolved, load_settings(), force=options.force, locked=options.locked, progress=progress
    )

    results, requests, gpus = VariantResults(resolved, plans), {}, {}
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
            requests[label] = BuildRequest(plan, lock, written.renderings[label].inputs, base, machine)

    built = []
    for project, image in build_images(list(requests.values()), engine, builder, options.registry, progress):
        request = requests[project.label]
        if isinstance(image, EnvforgeError):
            results.fail(project.label, image)
        else:
            built.append(
                BuiltVariant(request.plan, request.lock, image, request.machine, gpus[project.label])
            )
            results.environments[project.label] = Environment.of(request.plan, request.lock, image.name)
    if options.verify:
        verify_images(built, results, engine, progress, reuse=True, require_gpu=options.require_gpu)
    for variant in built:
        if (environment := results.environments[variant.plan.project.label]).ok:
            results.environments[environment.name] = _pushed(
                variant, environment, engine, builder, options.registry, progress
            )
    return results.report


def _refuse_early(resolved: ResolvedProject, options: BuildOptions) -> None:
    project = resolved.matrix.project
    if options.registry.push and not project.spec.image:
        remedy = "Add a line such as `image: registry.example.com/team/my-ops`."
        raise InputError(
            "--push needs the spec's `image`, which says where to push", remedy, place=project.place()
        )
    if options.locked:
        resolved.require_fresh()


def _note_what_is_not_built(resolved: ResolvedProject, plans: tuple[Plan, ...], progress: Progress) -> None:
    if (dropped := resolved.matrix.dropped) and not resolved.only:
        progress.note(f"{len(dropped)} of the matrix's combinations cannot exist; `envforge plan` says why")
    built = {plan.project.label for plan in plans}
    if other := next((plan.project for plan in resolved.chosen if plan.project.label not in built), None):
        progress.note(
            f"this engine is not {other.platform}; to build such a variant, add --only {other.label}"
        )


def _pushed(
    built: BuiltVariant,
    environment: Environment,
    engine: Engine,
    builder: Builder,
    registry: RegistryOptions,
    progress: Progress,
) -> Environment:
    """A push that fails is in the report, which would otherwise be lost with it."""
    project, image = built.plan.project, built.image
    try:
        if registry.push:
            names = (image.name, pushed_name(project, image.inputs), project.image_name())
            environment = replace(environment, pushed=Pushed(push(image, names, engine, progress), names))
        if registry.cache_to and not builder.exports_cache:
            push(image, [cache_name(registry.cache_to, project)], engine, progress)
    except EngineLost:
        raise
    except HostError as error:
        return replace(environment, checks=(*environment.checks, as_failed_check("push", error)))
    return environment
