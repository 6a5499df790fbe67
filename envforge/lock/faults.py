"""Wording a solver's failure."""

import re
from collections.abc import Iterable

from envforge.common.words import redacted
from envforge.errors import Place
from envforge.plan.model import Request

_MAX_LINES = 14


def blame(requests: Iterable[Request], explanation: str) -> Place | None:
    """Where the user asked for the first package that the explanation names."""
    placed = [request for request in requests if request.place]
    mentions = [
        (match.start(), index)
        for index, request in enumerate(placed)
        if (match := re.search(rf"(?<![\w-]){re.escape(request.name)}(?![\w-])", explanation))
    ]
    return placed[min(mentions)[1]].place if mentions else None


def shortened(explanation: str) -> str:
    lines = [line[:200].rstrip() for line in redacted(explanation).strip().splitlines() if line.strip()]
    half = _MAX_LINES // 2
    return "\n".join(lines if len(lines) <= _MAX_LINES else [*lines[:half], "...", *lines[-half:]])
