"""What a plan asks of each solver."""

from packaging.requirements import Requirement
from rattler import MatchSpec
from rattler.exceptions import InvalidMatchSpecError

from envforge.lock.conda import CondaQuestion
from envforge.lock.model import CondaPins
from envforge.lock.pip import PipQuestion
from envforge.plan.facts import toolchain
from envforge.plan.model import Plan, Request


def tools_question(plan: Plan) -> CondaQuestion:
    requests = tuple(Request(text.split()[0], text) for text in toolchain().tools)
    return CondaQuestion(requests, (), ("conda-forge",), plan.glibc, shared_with_pip=False)


def environment_question(plan: Plan) -> CondaQuestion:
    requests = plan.requests
    constraints = requests.conda_constraints
    # Where conda may install Python packages, it has to respect the versions that pip is asked for.
    if any(request.place for request in requests.conda) or (
        plan.framework and plan.framework.source != "wheel"
    ):
        constraints += tuple(filter(None, map(_as_conda_constraint, requests.pip + requests.pip_constraints)))
    channels = tuple(dict.fromkeys(requests.channels))
    return CondaQuestion(requests.conda, constraints, channels, plan.glibc, shared_with_pip=True)


def _as_conda_constraint(request: Request) -> Request | None:
    requirement = Requirement(request.text)
    if not requirement.specifier or requirement.marker:
        return None
    text = f"{request.name} {','.join(sorted(map(str, requirement.specifier)))}"
    try:
        MatchSpec(text)
    except InvalidMatchSpecError:
        return None
    return Request(request.name, text, request.place)


def pip_question(plan: Plan, conda: CondaPins) -> PipQuestion:
    python = next((package.version for package in conda.packages if package.name == "python"), plan.python)
    requests = plan.requests
    return PipQuestion(
        requests.pip, requests.pip_constraints, requests.index_wheels, python, plan.glibc, conda.provided
    )
