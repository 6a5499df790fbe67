"""This machine, made ready for a project's containers."""

from collections.abc import Sequence

from envforge.build.gpu_fit import require_named_gpus
from envforge.build.image import Image, last_built
from envforge.common.files import remove_drafts
from envforge.common.progress import Progress
from envforge.container.service import require_mount_sources
from envforge.host.check_containers import check_containers, remove_check_container
from envforge.host.engine import Engine, ready_engine
from envforge.host.gpus import ContainerGpus
from envforge.host.machine import Machine
from envforge.host.state import State
from envforge.lock.damage import DAMAGE_REMEDY, damage_in
from envforge.lock.locker import stale_parts
from envforge.pipeline.loading import Loaded
from envforge.plan.model import Plan
from envforge.render.rendering import render
from envforge.spec.project import Project
from envforge.verify.workspace_mount import remove_markers


def ready_host(loaded: Loaded) -> Engine:
    require_mount_sources(loaded.matrix.project)
    return ready_engine()


def machine_for(project: Project, engine: Engine) -> Machine:
    State.of(project).remember_spec(project)
    return Machine.of(project, engine)


def clear_leftovers(plans: Sequence[Plan], engine: Engine, progress: Progress) -> None:
    """Only in our turn, when whatever is there must be from a run that was killed."""
    for plan in plans:
        remove_drafts(State.of(plan.project).folder)
    remove_markers(plans[0].project.workspace)
    for name, workspace in check_containers(engine).items():
        if workspace == plans[0].project.workspace:
            remove_check_container(engine, name)
            progress.note(f"removed the container {name}, which an earlier run left behind")


def as_last_built(
    loaded: Loaded, plan: Plan, engine: Engine, progress: Progress
) -> tuple[Image, Machine, ContainerGpus]:
    project = plan.project
    image = last_built(project, engine)
    machine, gpus = machine_for(project, engine).with_gpus(project, engine, image.id)
    require_named_gpus(project, gpus, progress)
    lock = loaded.lock.of(project)
    if lock and (damage := damage_in(plan, lock)):
        progress.note(f"{damage}. {DAMAGE_REMEDY}")
    elif lock is None or stale_parts(plan, lock) or render(plan, lock).inputs != image.inputs:
        progress.note(
            f"the spec or lock has changed since {image.name} was built; `envforge build` catches up"
        )
    return image, machine, gpus
