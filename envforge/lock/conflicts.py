"""Errors for conflicting packages: there is no solution, or it has a second framework or cuDNN."""

import re
from collections.abc import Callable, Iterable
from typing import NoReturn

from envforge.common.secrets import redacted
from envforge.common.text import join_words
from envforge.common.versions import starts_with
from envforge.errors import InputError
from envforge.frameworks import FRAMEWORKS, SECOND_FRAMEWORKS
from envforge.lock.model import Pins
from envforge.plan.model import Plan, Request
from envforge.plan.releases import companion_names
from envforge.spec.cuda import AUTO

_MISSING = re.compile(
    r"because of: No candidates were found for ([\w.+-]*\w)|Because ([\w.-]+) was not found in"
)
_MAX_LINES = 14


def no_solution(kind: str, requests: Iterable[Request], explanation: str, *advice: str) -> InputError:
    """Placed where the user asked for the package that is missing, or else the first that is named."""
    placed = [request for request in requests if request.place]
    missing = {name for match in _MISSING.findall(explanation) for name in match}
    if absent := next((request for request in placed if request.name in missing), None):
        cause = f"no {kind} package matches `{absent.text}`"
        return InputError(
            cause, shortened(explanation), "Check the package's name and version.", place=absent.place
        )
    mentions = [
        (match.start(), index)
        for index, request in enumerate(placed)
        # Nearly every explanation names Python.
        if request.name != "python"
        and (match := re.search(rf"(?<![\w-]){re.escape(request.name)}(?![\w-])", explanation))
    ]
    return InputError(
        f"the {kind} packages cannot be installed together",
        shortened(explanation),
        *advice,
        "Loosen or remove a version constraint.",
        place=placed[min(mentions)[1]].place if mentions else None,
    )


def shortened(explanation: str) -> str:
    lines = [line[:200].rstrip() for line in redacted(explanation).strip().splitlines() if line.strip()]
    half = _MAX_LINES // 2
    return "\n".join(lines if len(lines) <= _MAX_LINES else [*lines[:half], "...", *lines[-half:]])


def refuse_conflicts(plan: Plan, pins: Pins, who_needs: Callable[[str], Request | None]) -> None:
    _refuse_other_frameworks(plan, pins, who_needs)
    _refuse_other_cudnns(plan, pins)


def _refuse_other_frameworks(plan: Plan, pins: Pins, who_needs: Callable[[str], Request | None]) -> None:
    planned = plan.framework
    from_pip = {package.name for package in pins.pip.packages}

    def refuse(name: str, remedy: str, more: str = "") -> NoReturn:
        request = who_needs(name) if name in from_pip else None
        subject = request.name if request and request.name != name else "one of the packages"
        place = request.place if request else plan.project.place("packages")
        raise InputError(f"{subject} depends on {name}{more}", remedy, place=place)

    for name, framework in FRAMEWORKS.items():
        found = (from_pip | pins.conda.provided.keys()) & set(framework.aliases)
        if planned and planned.name == name and not plan.python_framework:
            remedy = (
                "libtorch mode builds no Python package. "
                "Choose another mode, or remove the package that depends on the framework."
            )
        elif planned and planned.name == name:
            found -= {planned.distribution}
            remedy = (
                f"That dependency would overwrite the spec's {name}. "
                "Remove the package that has the dependency."
            )
        elif planned:
            second = SECOND_FRAMEWORKS[name]
            found -= {request.name for request in plan.requests.pip if request.name == second}
            remedy = (
                f"This spec is for {planned.name}. To have {name} too, add `{second}` to `packages.pip`; "
                "envforge does not verify the second framework. Or give each framework a separate spec."
            )
        else:
            remedy = f"Add `{name}: latest` to the spec, so that the right build is chosen and verified."
        if found:
            refuse(min(found), remedy)
    if planned and (stray := sorted(from_pip & set(companion_names(planned)) - planned.wheels.keys())):
        more = f", whose wheel on PyPI does not match this build of {planned.name}"
        refuse(stray[0], f"Add that dependency to `{planned.name}.with`.", more)


def _refuse_other_cudnns(plan: Plan, pins: Pins) -> None:
    if not plan.cuda:
        return
    cudnns, wanted = pins.cudnns, plan.project.spec.cudnn
    if len(cudnns) > 1:
        raise InputError(
            f"there would be more than one cuDNN: {join_words(f'{name} {cudnns[name]}' for name in cudnns)}",
            "Remove the package that installs the second cuDNN, or the extra that asks for it.",
            place=plan.project.place("packages"),
        )
    for name, version in cudnns.items():
        if wanted != AUTO and not starts_with(version, wanted):
            cause = f"the packages install {name} {version}, but the spec has `cudnn: {wanted}`"
            raise InputError(cause, "Remove `cudnn`.", place=plan.project.place("cudnn"))
