"""How well a version, or a whole plan, fits a clue."""

import re

from envforge.importer.clues import Clue
from envforge.plan.model import Plan
from envforge.spec.rows import CPU

# The subjects that are no package, and so are chosen only to their minor version.
TITLES = {"python": "Python", "cuda": "CUDA"}


def as_number(version: str) -> int:
    parts = [*map(int, re.findall(r"\d+", version)), 0, 0, 0]
    return parts[0] * 10_000 + parts[1] * 100 + parts[2]


def distance(clue: Clue, version: str | None, python: str) -> int:
    """How far the version is from what the clue allows."""
    if version in (None, CPU) or not clue.holds_for(python):
        return 0
    assert version
    patches = (f"{version}.0", f"{version}.99") if clue.subject in TITLES else (version,)
    if any(patch in clue.versions for patch in patches):
        return 0
    return 1 + min(abs(as_number(version) - as_number(limit.version)) for limit in clue.versions)


def versions_of(plan: Plan) -> dict[str, str]:
    have = {"python": plan.python_minor}
    have |= {plan.framework.name: plan.framework.version} if plan.framework else {}
    return have | ({"cuda": plan.cuda.version} if plan.cuda else {})


def fits(clue: Clue, plan: Plan) -> bool:
    if clue.subject == "cpu":
        return not plan.cuda
    companions = plan.framework.release.companions if plan.framework else {}
    version = {**versions_of(plan), **companions}.get(clue.subject)
    return bool(version) and not distance(clue, version, plan.python_minor)
