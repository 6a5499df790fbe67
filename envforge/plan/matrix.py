"""A plan for each variant that can exist, and the reason for each that cannot."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase

from envforge.common.text import suggest
from envforge.errors import EnvforgeError, Impossible, InputError
from envforge.plan.launch.matrix_names import with_shared_names
from envforge.plan.model import Plan
from envforge.spec.project import DEFAULT_ENVIRONMENT, Project
from envforge.spec.variants import expand

_SHOWN = 5


@dataclass(frozen=True)
class Dropped:
    name: str
    why: str


@dataclass(frozen=True)
class MatrixPlan:
    """A spec with no matrix has one too, with a plan for each platform."""

    project: Project
    """As the file has it."""
    plans: tuple[Plan, ...]
    dropped: tuple[Dropped, ...]
    notes: tuple[str, ...]

    @property
    def has_variants(self) -> bool:
        return any(plan.project.variant for plan in self.plans)

    def matching(self, only: Sequence[str]) -> tuple[Plan, ...]:
        """Those that any of the names or patterns fits; with none, all."""
        for pattern in only:
            if not any(_fits(plan.project, pattern) for plan in self.plans):
                why = next((one.why for one in self.dropped if fnmatchcase(one.name, pattern)), None)
                names = [plan.project.label for plan in self.plans]
                advice = f"That variant was dropped: {why}." if why else suggest(pattern, names)
                raise InputError(
                    f"there is no variant `{pattern}`", advice, "Run `envforge plan` to list the variants."
                )
        return tuple(
            plan for plan in self.plans if any(_fits(plan.project, pattern) for pattern in only or ["*"])
        )


def _fits(project: Project, pattern: str) -> bool:
    return fnmatchcase(project.label, pattern) or (pattern == DEFAULT_ENVIRONMENT and not project.variant)


def plan_matrix(project: Project, plan_one: Callable[[Project], Plan]) -> MatrixPlan:
    variants, notes = expand(project)
    plans, dropped = [], []
    for variant in variants:
        for one in variant.projects:
            try:
                with naming(one):
                    plans.append(plan_one(one))
            except Impossible as error:
                if not one.in_matrix:
                    raise
                # An entry need not exist on each further platform.
                if variant.included_at and one is variant.projects[0]:
                    cause = f"this `include` entry is not possible: {error.cause}"
                    raise InputError(cause, *error.advice[:-1], place=variant.included_at) from None
                dropped.append(Dropped(one.label, error.cause))
    if not plans:
        raise InputError(
            "the matrix is empty, because none of its combinations is possible",
            *truncate(f"{one.name}: {one.why}" for one in dropped),
            "Run `envforge versions` to list the possible combinations.",
            place=project.tree.key_place(["matrix"]),
        )
    notes += dict.fromkeys(note for plan in plans for note in plan.notes)
    return MatrixPlan(project, with_shared_names(plans), tuple(dropped), tuple(notes))


@contextmanager
def naming(project: Project) -> Iterator[None]:
    """Has an error say which variant it is about."""
    try:
        yield
    except EnvforgeError as error:
        if project.variant:
            error.advice += (f"This is the variant {project.variant}.",)
        raise


def truncate(lines: Iterable[str]) -> list[str]:
    every = list(lines)
    return every if len(every) <= _SHOWN + 1 else [*every[:_SHOWN], f"and {len(every) - _SHOWN} more"]
