"""Wording a solver's failure."""

import re
from collections.abc import Iterable

from envforge.common.redact import redacted
from envforge.errors import InputError
from envforge.plan.model import Request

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
        return InputError(cause, shortened(explanation), "Check its name and version.", place=absent.place)
    mentions = [
        (match.start(), index)
        for index, request in enumerate(placed)
        # Nearly every explanation names Python.
        if request.name != "python"
        and (match := re.search(rf"(?<![\w-]){re.escape(request.name)}(?![\w-])", explanation))
    ]
    return InputError(
        f"the {kind} packages cannot be installed together",
        *(shortened(explanation), *advice, "Loosen or remove a version."),
        place=placed[min(mentions)[1]].place if mentions else None,
    )


def shortened(explanation: str) -> str:
    lines = [line[:200].rstrip() for line in redacted(explanation).strip().splitlines() if line.strip()]
    half = _MAX_LINES // 2
    return "\n".join(lines if len(lines) <= _MAX_LINES else [*lines[:half], "...", *lines[-half:]])
