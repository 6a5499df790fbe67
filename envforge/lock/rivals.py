"""Refuses a solution in which a dependency brought a framework that the spec did not choose."""

from envforge.errors import InputError
from envforge.lock.model import Pins
from envforge.plan.frameworks import FRAMEWORKS
from envforge.plan.model import Plan
from envforge.plan.releases import release_of


def refuse_rivals(plan: Plan, pins: Pins) -> None:
    place = plan.project.place("packages")
    planned = plan.framework
    from_pip = {package.name for package in pins.pip.packages}
    for name, framework in FRAMEWORKS.items():
        found = (from_pip | pins.conda.provided.keys()) & set(framework.aliases)
        if planned and planned.name == name:
            found -= {framework.distribution}
            remedy = f"It would overwrite the spec's {name}. Remove the package that depends on it."
        elif planned:
            remedy = (
                f"This spec is for {planned.name}, and takes one framework. Remove what depends on {name}."
            )
        else:
            remedy = f"Add `{name}: latest` to the spec, so that its CPU build is chosen and verified."
        if found:
            raise InputError(f"a package here depends on {min(found)}", remedy, place=place)
    if planned and planned.source != "wheel":
        companions = release_of(planned).companions
        if stray := sorted(from_pip & companions.keys()):
            cause = f"a package here depends on {stray[0]}, whose wheel does not fit conda's {planned.name}"
            raise InputError(cause, f"Add it to `{planned.name}.with`.", place=place)
