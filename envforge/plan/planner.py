"""From a spec to a plan."""

import re
from dataclasses import replace

from packaging.requirements import Requirement

from envforge.errors import InputError
from envforge.plan.checks import validate_check_ids
from envforge.plan.compiler import choose_compiler
from envforge.plan.facts import toolchain
from envforge.plan.frameworks import FRAMEWORKS
from envforge.plan.model import Decision, FrameworkPlan, Held, Plan, Request, Requests
from envforge.plan.packages.collect import collect_packages
from envforge.plan.packages.listed import read_listed
from envforge.plan.releases import caps_of, choose_framework, choose_python
from envforge.spec.project import Project

NOTHING_HELD = Held()


def make_plan(project: Project, held: Held = NOTHING_HELD) -> Plan:
    facts, spec = toolchain(), project.spec
    validate_check_ids(project)
    listed = read_listed(project)
    framework, framework_decision = choose_framework(project, listed.python, held) or (None, None)
    user = collect_packages(listed, framework)
    if framework:
        framework = replace(framework, companions=tuple(sorted({*framework.companions, *user.companions})))
    python = choose_python(project, listed.python, framework, held)
    compiler, compiler_decision = choose_compiler(project, framework)
    base = spec.base or facts.default_base
    glibc = next((v for pattern, v in facts.glibc.items() if re.search(pattern, base)), facts.oldest_glibc)

    if re.search(facts.unsupported_bases, base):
        remedy = (
            f"Choose a Debian or Ubuntu image with glibc {facts.oldest_glibc} or newer, such as ubuntu:22.04."
        )
        raise InputError(f"{base} is not supported as a base", remedy, place=project.place("base"))

    places = {
        f"python {python.choice}.*": listed.python.place if listed.python else None,
        **dict.fromkeys(facts.runtime),
        **dict.fromkeys(compiler.conda, project.place("compiler")),
    }
    requests = Requests(
        conda=tuple(Request(text.split()[0], text, place) for text, place in places.items()),
        channels=("conda-forge",),
        pip=tuple(Request(name, name) for name in facts.pip),
    )
    decisions = [python, compiler_decision]
    if framework and framework_decision:
        framework_requests, cap_decisions = _framework_requests(framework)
        # So that a release which conda-forge lacks is reported where it was asked for.
        placed = (
            replace(request, place=project.place(framework.name)) for request in framework_requests.conda
        )
        requests += replace(framework_requests, conda=tuple(placed))
        decisions = [python, framework_decision, *cap_decisions, compiler_decision]
    why = "from the spec" if spec.base else "the default"
    decisions.append(Decision("base", base, f"{why}; packages are chosen for glibc {glibc}"))
    requests += user.requests
    notes = requests.notes + _env_notes(project) + _apt_notes(project)
    return Plan(project, python.choice, framework, compiler, base, glibc, requests, tuple(decisions), notes)


def _framework_requests(plan: FrameworkPlan) -> tuple[Requests, list[Decision]]:
    framework = FRAMEWORKS[plan.name]
    caps = [(Request(Requirement(cap.requires).name, cap.requires), cap.why) for cap in caps_of(plan)]
    # torch does not declare NumPy, but converts to and from it.
    ours = Requests(pip=(Request("numpy", "numpy"), *(request for request, _ in caps)))
    if plan.source == "wheel":
        # No version is below 0, so conda cannot bring a second copy as someone's dependency.
        ours += Requests(conda_constraints=tuple(Request(name, f"{name} <0") for name in framework.aliases))
    decisions = [Decision(cap.name, cap.text, f"{plan.name} {plan.version}: {why}") for cap, why in caps]
    return framework.requests(plan) + ours, decisions


def _env_notes(project: Project) -> tuple[str, ...]:
    return tuple(
        f"{project.place('env', name)}: `{match[0]}` stays text; write ${match[1]} to expand it"
        for name, value in project.spec.env.items()
        if (match := re.search(r"\$\{(\w+)\}", value.replace("$$", "")))
    )


def _apt_notes(project: Project) -> tuple[str, ...]:
    return tuple(
        f"{project.place('packages', 'apt', index)}: conda's compiler does not see apt's headers; "
        f"to build against {package}, use conda's package or `compiler: system`"
        for index, package in enumerate(project.spec.packages.apt)
        if package.partition("=")[0].endswith("-dev") and project.spec.compiler != "system"
    )
