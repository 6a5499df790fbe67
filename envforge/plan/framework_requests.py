"""What the solvers are asked for, so that they install the chosen build of the framework and no other."""

from packaging.specifiers import SpecifierSet

from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.data import framework_facts
from envforge.frameworks.model import FrameworkPlan
from envforge.plan.model import IndexWheel, Request, Requests
from envforge.plan.releases import (
    companion_names,
)
from envforge.spec.project import Project


def framework_requests(project: Project, plan: FrameworkPlan) -> Requests:
    framework, place = FRAMEWORKS[plan.name], project.place(plan.name)
    if plan.source == "conda-forge":
        # So that a release which conda-forge lacks is reported where it was asked for.
        return Requests(
            conda=tuple(Request(spec.split()[0], spec, place) for spec in framework.conda_packages(plan))
        )
    # No version is below 0, so conda cannot bring a second copy as someone's dependency.
    requests = Requests(conda_constraints=tuple(Request(name, f"{name} <0") for name in framework.aliases))
    if plan.source == "source":
        return requests
    needed = [name for name in plan.wheels if name in plan.companions or name not in companion_names(plan)]
    if plan.index:
        wheels = tuple(
            IndexWheel(name, version, plan.index, _earlier_version(plan, name))
            for name, version in plan.wheels.items()
        )
        return requests + Requests(pip=tuple(Request(name, name) for name in needed), index_wheels=wheels)
    if plan.source == "file":
        url = getattr(project.spec, plan.name).source
        return requests + Requests(pip=(Request(plan.distribution, f"{plan.distribution} @ {url}", place),))
    # `==2.6.0` would also take a 2.6.0+cpu from a wheel folder or an extra index.
    equals = "===" if plan.cuda else "=="
    pins = [Request(name, f"{name}{equals}{version}", place) for name, version in plan.wheels.items()]
    return requests + Requests(
        pip=tuple(pin for pin in pins if pin.name in needed),
        pip_constraints=tuple(pin for pin in pins if pin.name not in needed),
    )


def _earlier_version(plan: FrameworkPlan, name: str) -> str | None:
    """Of a companion that this build's index may lack."""
    version, plus, label = plan.wheels[name].partition("+")
    for row in framework_facts(plan.name).earlier_companions:
        if (row.name, row.lacking) == (name, version) and plan.cuda and plan.cuda in SpecifierSet(row.cuda):
            return row.instead + plus + label
    return None
