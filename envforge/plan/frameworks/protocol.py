"""What the stages need to know of a framework."""

from collections.abc import Mapping
from typing import Protocol

from envforge.plan.model import FrameworkPlan, Requests


class Framework(Protocol):
    @property
    def name(self) -> str:
        """Its key in the spec, its module, and the name of its data file, probe and sample."""

    @property
    def distribution(self) -> str:
        """Its name to pip."""

    @property
    def aliases(self) -> tuple[str, ...]:
        """Every pip or conda package that would install its module."""

    def requests(self, plan: FrameworkPlan) -> Requests:
        """The packages that install it."""

    def variables(self, build_dir: str, site_packages: str) -> Mapping[str, str]:
        """What the image sets for it."""
