"""Explanations as text and as JSON, and as advice on an error that quotes another program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from envforge.errors import Explanation, InputError
from envforge.explain.match import explain_text

NOTHING_KNOWN = "No failure that envforge knows was found."


def describe(explanations: Sequence[Explanation], log: str | None = None) -> Iterator[str]:
    """`log` names the file that the line numbers are of; without one they are left out."""
    for one in explanations:
        yield f"{log}:{one.line}: {one.text}" if log else f"Known failure: {one.text}"
        yield f"  Cause: {one.cause}"
        yield f"  Remedy: {one.remedy}"
        yield f"  See {one.sources[0]}"


def to_json(explanations: Sequence[Explanation]) -> list[dict[str, Any]]:
    return [{**asdict(one), "sources": list(one.sources)} for one in explanations]


@contextmanager
def explained_errors() -> Iterator[None]:
    """The error has a remedy of its own, so nothing is added where nothing is known.

    A fault of the network is left alone too: the rows for those speak of a container's.
    """
    try:
        yield
    except InputError as error:
        error.explanations = explain_text(str(error))
        error.advice += tuple(describe(error.explanations))
        raise
