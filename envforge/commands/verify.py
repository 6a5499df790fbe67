"""Verifies built images, and records for the editor which of them passed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from envforge.build.built_image import BuiltImage, has_todays_sources
from envforge.build.hardware import warn_of_misfits
from envforge.commands.host import as_last_built, clear_leftovers, ready_host
from envforge.commands.project import ResolvedProject
from envforge.commands.service import prepare_service
from envforge.commands.variant_results import VariantResults
from envforge.common.files import write_text
from envforge.common.progress import Progress
from envforge.engine.base import Engine
from envforge.errors import EnvforgeError, InputError
from envforge.host.gpus import ContainerGpus
from envforge.host.machine import Machine
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.render.compose_overrides import IMAGE_FILE, image_override, last_verified
from envforge.report.model import Environment, Report
from envforge.spec.project import Project
from envforge.verify.checks import is_fault_of_image, is_selected, require_gpu_checks, require_known_checks
from envforge.verify.checks.definition import Target
from envforge.verify.results import CheckResult
from envforge.verify.scheduler import Scheduler, side_by_side
from envforge.verify.verifier import Verifier


@dataclass(frozen=True)
class BuiltVariant:
    plan: Plan
    lock: LockedEnvironment
    image: BuiltImage
    machine: Machine
    gpus: ContainerGpus


def verify_again(
    resolved: ResolvedProject, progress: Progress, *, require_gpu: bool, selection: Sequence[str] = ()
) -> Report:
    require_known_checks(selection, resolved.chosen)
    if require_gpu and not is_selected("gpu", selection):
        raise InputError("--check skips the check that --require-gpu needs", "Add --check gpu.")
    engine = ready_host(resolved)
    plans = resolved.for_engine(engine)
    clear_leftovers(plans, engine, progress)
    results, built = VariantResults(resolved, plans), []
    for plan in plans:
        with results.guarding(plan.project.label):
            lock = resolved.undamaged_lock(plan)
            image, machine, gpus = as_last_built(resolved, plan, engine, progress)
            if lock is None:
                raise InputError("there is no lock to check the image against", "Run `envforge build`.")
            if not has_todays_sources(image, plan):
                results.environments[plan.project.label] = _outdated(plan, lock, image)
                continue
            warn_of_misfits(plan, gpus.gpus, progress)
            built.append(BuiltVariant(plan, lock, image, machine, gpus))
    verify_images(built, results, engine, progress, reuse=False, require_gpu=require_gpu, selection=selection)
    return results.report


def _outdated(plan: Plan, lock: LockedEnvironment, image: BuiltImage) -> Environment:
    """No check is run, since it would test old binaries with new files. The image keeps its verdict."""
    only = f" --only {plan.project.variant}" if plan.project.variant else ""
    detail = f"the local source has changed since the image was built; run `envforge build{only}`"
    return Environment.of(plan, lock, image.name, (CheckResult("local-source", "failed", detail),))


def verify_images(
    built: Sequence[BuiltVariant],
    results: VariantResults,
    engine: Engine,
    progress: Progress,
    *,
    reuse: bool,
    require_gpu: bool,
    selection: Sequence[str] = (),
) -> None:
    def verify(one: BuiltVariant, scheduler: Scheduler) -> Environment:
        plan, image = one.plan, one.image
        service = prepare_service(plan.project, image.name, one.machine, engine)
        checks = Verifier(
            plan,
            one.lock,
            image,
            service,
            engine,
            one.machine,
            one.gpus,
            progress,
            reuse,
            scheduler,
            selection,
        ).run()
        is_sound = not any(map(is_fault_of_image, checks))
        if not (selection and is_sound):  # some checks can fail an image, but only all of them can pass it
            _record_verdict(plan.project, image, is_sound, engine, progress)
        if require_gpu:
            checks = require_gpu_checks(checks, Target(plan, one.lock, one.gpus))
        return Environment.of(plan, one.lock, image.name, tuple(checks))

    def attempt(one: BuiltVariant, scheduler: Scheduler) -> Environment | EnvforgeError:
        try:
            return verify(one, scheduler)
        except EnvforgeError as error:
            return error

    outcomes = side_by_side([partial(attempt, one) for one in built], engine, results.workspace)
    for one, outcome in zip(built, outcomes, strict=True):
        if isinstance(outcome, EnvforgeError):
            results.fail(one.plan.project.label, outcome, "verify", one.image.name)
        else:
            results.environments[outcome.name] = outcome


def _record_verdict(
    project: Project, image: BuiltImage, is_sound: bool, engine: Engine, progress: Progress
) -> None:
    """An image that fails takes back its own pass, and never another's."""
    folder = project.workspace / project.folder
    earlier = last_verified(folder)
    if not is_sound and earlier and earlier != image.name and engine.images.find(earlier):
        progress.note(
            f"{earlier} stays the verified image; the editor opens it with the files it was built from"
        )
    elif folder.is_dir():
        write_text(folder / IMAGE_FILE, image_override(image.name if is_sound else None))
