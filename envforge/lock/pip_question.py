"""What the pip solver is asked, and the digest by which a lock knows it."""

from collections.abc import Mapping
from dataclasses import dataclass

from envforge.common.hashing import digest
from envforge.common.platforms import AMD64, Platform
from envforge.lock.wheels import wheel_rank
from envforge.plan.model import IndexWheel, Request, Route, distinct_texts


@dataclass(frozen=True)
class PipQuestion:
    requests: tuple[Request, ...]
    constraints: tuple[Request, ...]
    index_wheels: tuple[IndexWheel, ...]
    python: str
    glibc: str
    provided: Mapping[str, str]
    """What conda installs."""
    routes: tuple[Route, ...]
    overrides: tuple[Request, ...]
    left_out: tuple[str, ...]
    compiled: Mapping[str, str]
    """The extensions whose versions are known."""
    platform: Platform = AMD64

    @property
    def inputs(self) -> str:
        texts = distinct_texts(self.requests, self.constraints)
        wheels = sorted((wheel.name, wheel.version, wheel.index.name) for wheel in self.index_wheels)
        routes = sorted({(route.package, route.index, route.url) for route in self.routes})
        rest = [routes, *distinct_texts(self.overrides), sorted(self.left_out), dict(self.compiled)]
        # A spec that has none of the rest keeps the digest that its lock holds.
        return digest(
            *texts, wheels, self.python, self.glibc, dict(self.provided), *(rest if any(rest) else [])
        )

    @property
    def installed_otherwise(self) -> dict[str, str]:
        return {**self.provided, **self.compiled}

    def rank(self, wheel: str) -> int | None:
        return wheel_rank(wheel, self.python, self.glibc, self.platform)
