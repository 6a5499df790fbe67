"""This machine, made ready for a project's containers."""

from collections.abc import Sequence

from envforge.build.built_image import BuiltImage, last_built
from envforge.build.hardware import require_named_gpus
from envforge.commands.project import ResolvedProject
from envforge.commands.service import require_mount_sources
from envforge.common.files import remove_drafts
from envforge.common.progress import Progress
from envforge.engine.base import Engine
from envforge.host.gpus import ContainerGpus
from envforge.host.machine import Machine, ready_engine
from envforge.host.state import State
from envforge.lock.validation import DAMAGE_REMEDY, damage_in, stale_parts
from envforge.plan.model import Plan
from envforge.render.rendering import render
from envforge.spec.project import Project
from envforge.verify.checks.workspace import remove_markers
from envforge.verify.sandbox import check_containers


def ready_host(resolved: ResolvedProject) -> Engine:
    require_mount_sources(resolved.matrix.project)
    return ready_engine()


def machine_for(project: Project, engine: Engine) -> Machine:
    State.of(project).remember_spec(project)
    return Machine.load(project, engine)


def clear_leftovers(plans: Sequence[Plan], engine: Engine, progress: Progress) -> None:
    """Only in our turn, when whatever is there must be from a run that was killed."""
    for plan in plans:
        remove_drafts(State.of(plan.project).folder)
    remove_markers(plans[0].project.workspace)
    for name, workspace in check_containers(engine).items():
        if workspace == plans[0].project.workspace:
            engine.runner.remove(name)
            progress.note(f"removed the container {name}, which an earlier run left behind")


def as_last_built(
    resolved: ResolvedProject, plan: Plan, engine: Engine, progress: Progress
) -> tuple[BuiltImage, Machine, ContainerGpus]:
    project = plan.project
    image = last_built(project, engine)
    machine, gpus = machine_for(project, engine).with_gpus(project, engine, image.id)
    require_named_gpus(project, gpus, progress)
    lock = resolved.lock.of(project)
    if lock and (damage := damage_in(plan, lock)):
        progress.note(f"{damage}. {DAMAGE_REMEDY}")
    elif lock is None or stale_parts(plan, lock) or render(plan, lock).inputs != image.inputs:
        progress.note(f"the spec or lock has changed since {image.name} was built; run `envforge build`")
    return image, machine, gpus
