"""Gathers each variant's result, so that one that fails does not stop the others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from envforge.commands.project import ResolvedProject
from envforge.engine.errors import EngineLost
from envforge.errors import BuildError, EnvforgeError
from envforge.plan.model import Plan
from envforge.report.model import Environment, Report
from envforge.verify.results import as_failed_check


class VariantResults:
    def __init__(self, resolved: ResolvedProject, plans: Sequence[Plan]) -> None:
        self._resolved = resolved
        self._plans = {plan.project.label: plan for plan in plans}
        self._errors: dict[str, EnvforgeError] = {}
        self.environments: dict[str, Environment] = {}
        self.workspace = resolved.matrix.project.workspace

    @contextmanager
    def guarding(self, label: str) -> Iterator[None]:
        try:
            yield
        except EnvforgeError as error:
            self.fail(label, error)

    def fail(self, label: str, error: EnvforgeError, stage: str = "build", image: str | None = None) -> None:
        """It is the command's own error where there are no variants, or where none of them gets anywhere."""
        if isinstance(error, EngineLost) or not self._resolved.matrix.has_variants:
            raise error
        self._errors[label] = error
        is_hopeless = not any(isinstance(one, BuildError) for one in self._errors.values())
        if is_hopeless and len(self._errors) == len(self._plans):
            raise next(iter(self._errors.values()))
        self.environments[label] = Environment.of(
            self._plans[label], None, image, (as_failed_check(stage, error),)
        )

    @property
    def report(self) -> Report:
        return Report(tuple(self.environments[label] for label in self._plans), self._resolved.matrix.dropped)
