"""Choosing the base image."""

import re

from packaging.version import Version

from envforge.errors import InputError
from envforge.frameworks.data import framework_facts
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.compat_data import toolchain
from envforge.plan.model import Decision
from envforge.spec.project import Project


def choose_base(
    project: Project, nvidias: str | None, framework: FrameworkPlan | None
) -> tuple[Decision, str]:
    """The base, and the glibc that packages are chosen for."""
    facts = toolchain()
    base = project.spec.base or nvidias or facts.default_base
    if re.search(facts.unsupported_bases, base):
        remedy = (
            f"Choose a Debian or Ubuntu image with glibc {facts.oldest_glibc} or newer, such as ubuntu:22.04."
        )
        why = "VS Code's server does not start with an older glibc."
        raise InputError(f"{base} is not supported as a base", remedy, why, place=project.place("base"))
    glibc = next((v for pattern, v in facts.glibc.items() if re.search(pattern, base)), facts.oldest_glibc)
    for rule in framework_facts(framework.name).broken if framework and framework.wheels else ():
        if framework and rule.covers(framework.version) and Version(glibc) > Version(rule.glibc):
            raise InputError(
                f"{framework} does not import on {base}: {rule.why}",
                f"Choose {framework.name} {rule.instead}, or a base as old as Ubuntu 20.04 or Debian 11.",
                place=project.place(framework.name, "version"),
            )
    if project.spec.base:
        why = "from the spec"
    elif nvidias:
        why = "NVIDIA's image for this CUDA version"
    else:
        why = "the default"
    return Decision("base", base, f"{why}; packages are chosen for glibc {glibc}"), glibc
