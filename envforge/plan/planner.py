"""From a spec to a plan."""

from collections.abc import Iterator
from contextlib import contextmanager

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envforge.common.platforms import AMD64
from envforge.errors import Impossible, InputError
from envforge.plan.base import choose_base
from envforge.plan.compat_data import toolchain
from envforge.plan.compiler import choose_compiler
from envforge.plan.cuda import choose_cuda
from envforge.plan.cudnn import refuse_cudnn_without_cuda
from envforge.plan.decisions import extension_decisions, package_decisions
from envforge.plan.extensions.planner import plan_extensions
from envforge.plan.framework_requests import framework_requests
from envforge.plan.launch.entries import plan_launches
from envforge.plan.model import Decision, LockedVersions, Plan, Request, Requests
from envforge.plan.notes import spec_notes
from envforge.plan.packages.collect import collect_packages
from envforge.plan.packages.lists import read_listed
from envforge.plan.packages.overrides import overridden
from envforge.plan.python import choose_python
from envforge.plan.releases import (
    caps_of,
    choose_framework,
    framework_decision,
    with_companions,
)
from envforge.plan.source.planner import choose_source
from envforge.plan.source.release import refuse_unbuildable
from envforge.plan.wheel_facts import Catalog
from envforge.spec.project import Project


def make_plan(project: Project, locked: LockedVersions, catalog: Catalog) -> Plan:
    """The catalog is asked only about a build that neither the data nor the lock has."""
    facts = toolchain()
    extensions = plan_extensions(project)
    with _as_impossible():
        refuse_cudnn_without_cuda(project)
        refuse_unbuildable(project)
        _refuse_cuda_elsewhere(project)
    listed = read_listed(project, extensions)
    with _as_impossible():
        framework, why = choose_framework(project, listed.python, locked, catalog) or (None, "")
    user = collect_packages(listed, framework, project.spec.python, has_cuda=project.spec.cuda is not None)
    framework = framework and with_companions(project, framework, user.companions)
    with _as_impossible():
        python = choose_python(project, listed.python, framework, locked)
        choice = choose_cuda(project, framework)
        cuda = choice.plan if choice else None
        base, glibc = choose_base(project, choice.base if choice else None, framework)
        compiler, compiler_decision = choose_compiler(project, framework, cuda, base.choice)
    source = None
    if framework and (wanted := project.spec.build_from_source):
        source = choose_source(project, wanted, framework, python.choice, cuda, extensions)
        extensions = (*source.companions, *extensions)
    is_cpp_only = source is not None and source.plan.spec.mode == "libtorch"
    launches, launch_notes = plan_launches(project, None if is_cpp_only else framework, cuda)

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
    decisions = [python]
    if framework:
        caps = caps_of(framework)
        capped = [Request(Requirement(cap.requires).name, cap.requires) for cap in caps]
        # torch does not declare NumPy, but converts to and from it.
        requests += framework_requests(project, framework) + Requests(
            pip=(Request("numpy", "numpy"), *capped)
        )
        decisions.append(framework_decision(framework, why))
        decisions += [
            Decision(request.name, request.text, f"{framework}: {cap.why}")
            for request, cap in zip(capped, caps, strict=True)
            if request.name not in {*map(canonicalize_name, project.spec.packages.override)}
        ]
    for chosen in (source, choice):
        if chosen:
            requests += chosen.requests
            decisions += chosen.decisions
    requests = overridden(requests + user.requests, project, framework)
    decisions += [compiler_decision, base, _platform_decision(project), *extension_decisions(extensions)]
    decisions += package_decisions(project.spec.packages, requests)
    return Plan(
        project=project,
        python=python.choice,
        framework=framework,
        cuda=cuda,
        compiler=compiler,
        base=base.choice,
        glibc=glibc,
        requests=requests,
        decisions=tuple(decisions),
        notes=requests.notes + spec_notes(project, framework) + launch_notes,
        launches=launches,
        extensions=extensions,
        source_build=source.plan if source else None,
    )


@contextmanager
def _as_impossible() -> Iterator[None]:
    """A fault in the block is one of versions that cannot go together, so a matrix drops the variant."""
    try:
        yield
    except InputError as error:
        raise Impossible(error.cause, *error.advice, place=error.place) from None


def _platform_decision(project: Project) -> Decision:
    if "platforms" in project.spec.model_fields_set:
        return Decision("platform", str(project.platform), "from the spec")
    return Decision("platform", str(project.platform), "the default; for Arm machines, set `platforms`")


def _refuse_cuda_elsewhere(project: Project) -> None:
    if project.spec.cuda and project.platform != AMD64:
        remedy = (
            "Remove `cuda` or this platform. Or write `cuda: "
            "[none, ...]` under `matrix`, which drops this combination."
        )
        cause = f"envforge knows no CUDA builds for {project.platform}"
        raise InputError(cause, remedy, place=project.place("platforms"))
