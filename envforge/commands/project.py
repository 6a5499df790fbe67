"""A spec with its lock, planned, and the variants that a command is about."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from envforge.common.files import display_path
from envforge.common.progress import SILENT, Progress
from envforge.engine.base import Engine
from envforge.errors import HostError, InputError
from envforge.host.folder_lock import locking
from envforge.lock.file import read_lock
from envforge.lock.model import Lock, LockedEnvironment
from envforge.lock.update import NO_UPGRADE, Upgrade, plan_with_lock
from envforge.lock.validation import DAMAGE_REMEDY, damage_in, require_fresh, stale_parts, with_damage_marked
from envforge.plan.matrix import MatrixPlan, naming, plan_matrix, truncate
from envforge.plan.model import Plan
from envforge.spec.project import Project, load_project
from envforge.verify.checks import validate_check_ids


@dataclass(frozen=True)
class ResolvedProject:
    matrix: MatrixPlan
    lock: Lock
    only: Sequence[str]
    chosen: tuple[Plan, ...]

    def undamaged_lock(self, plan: Plan) -> LockedEnvironment | None:
        pinned = self.lock.of(plan.project)
        if pinned and (damage := damage_in(plan, pinned)):
            raise InputError(damage, DAMAGE_REMEDY)
        return pinned

    def fresh_lock(self, plan: Plan) -> LockedEnvironment | None:
        pinned = self.undamaged_lock(plan)
        return None if pinned is None or stale_parts(plan, pinned) else pinned

    def require_fresh(self) -> None:
        for plan in self.chosen:
            with naming(plan.project):
                require_fresh(plan, self.undamaged_lock(plan))
        if not self.only and (unused := self.unused_pins):
            cause = (
                f"{display_path(self.matrix.project.lock_path)} is stale: the spec no longer has {unused[0]}"
            )
            raise InputError(cause, "Run `envforge lock`, and commit the lock.")

    @property
    def unused_pins(self) -> list[str]:
        used = {(plan.project.environment, str(plan.project.platform)) for plan in self.matrix.plans}
        locked = {
            (name, platform) for name, one in self.lock.environments.items() for platform in one.platforms
        }
        return [f"{name} for {platform}" for name, platform in sorted(locked - used)]

    def for_engine(self, engine: Engine) -> tuple[Plan, ...]:
        """Another processor's image takes emulation, so it has to be named, unless there is no other."""
        native = (plan for plan in self.chosen if plan.project.platform.machine == engine.machine)
        wanted = {plan.project.label for plan in native}
        return tuple(
            plan for plan in self.chosen if not wanted or plan.project.label in {*wanted, *self.only}
        )


def require_single(plans: Sequence[Plan]) -> Plan:
    if len(plans) > 1:
        names = truncate(plan.project.label for plan in plans)
        raise InputError(
            f"this command needs one variant, but {len(plans)} match", *names, "Choose one with --only."
        )
    return plans[0]


@contextmanager
def workspace_lock(spec: Path, progress: Progress) -> Iterator[None]:
    """Keeps other runs out of the spec's folder. Load the spec inside, as the wait may have been long."""
    project = load_project(spec)
    workspace = project.workspace
    waiting = f"another envforge command is running in {workspace}; waiting for it to finish"
    try:
        with locking(workspace, before_waiting=lambda: progress.note(waiting)):
            _protect_shared_lock(project)
            yield
    except OSError as error:
        raise HostError.of(error) from None


def _protect_shared_lock(project: Project) -> None:
    """envforge.yaml and envforge.yml both have envforge.lock. One that does not fit may be the other's."""
    others = {project.lock_path.with_suffix(suffix) for suffix in (".yaml", ".yml")}
    twins = [path for path in sorted(others) if _is_spec(path) and not path.samefile(project.path)]
    if not twins or not project.lock_path.exists():
        return
    resolved = resolve_project(project.path, (), SILENT)
    if resolved.unused_pins or not all(map(resolved.fresh_lock, resolved.chosen)):
        spec, twin, lock = map(display_path, (project.path, twins[0], project.lock_path))
        raise InputError(
            f"{spec} and {twin} would share {lock}",
            "Rename or remove one of the two specs, so that each has its own lock.",
        )


def _is_spec(path: Path) -> bool:
    """A conda environment file may have such a name too."""
    try:
        load_project(path)
    except InputError:
        return False
    return True


def resolve_project(
    spec: Path, only: str | Sequence[str], progress: Progress, upgrade: Upgrade = NO_UPGRADE
) -> ResolvedProject:
    project = load_project(spec)
    lock = read_lock(project.lock_path)
    matrix = plan_matrix(project, lambda variant: plan_with_lock(variant, lock, upgrade))
    for plan in matrix.plans:
        with naming(plan.project):
            validate_check_ids(plan)
    for note in matrix.notes:
        progress.note(note)
    names = [only] if isinstance(only, str) else list(only)
    return ResolvedProject(matrix, with_damage_marked(lock, matrix.plans), names, matrix.matching(names))
