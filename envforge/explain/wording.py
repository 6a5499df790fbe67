"""Explanations, for people and for programs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from envforge.errors import Explanation

NOTHING_KNOWN = "No failure that envforge knows was found."


def described(explanations: Sequence[Explanation], log: str | None = None) -> Iterator[str]:
    """`log` names the file that the line numbers are of; without one they are left out."""
    for one in explanations:
        yield f"{log}:{one.line}: {one.text}" if log else f"Known failure: {one.text}"
        yield f"  Cause: {one.cause}"
        yield f"  Remedy: {one.remedy}"
        yield f"  See {one.sources[0]}"


def to_json(explanations: Sequence[Explanation]) -> list[dict[str, Any]]:
    return [{**asdict(one), "sources": list(one.sources)} for one in explanations]
