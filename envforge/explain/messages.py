"""Explanations as text and as JSON, and as advice on an error that quotes another program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from envforge.errors import Explanation, FirstError, InputError
from envforge.explain.match import explain_text

NOTHING_KNOWN = "envforge found no known failure."


def describe(explanations: Sequence[Explanation], log: str | None = None) -> Iterator[str]:
    """`log` names the file that the line numbers are of; without one they are left out."""
    for one in explanations:
        yield f"{log}:{one.line}: {one.text}" if log else f"Known failure: {one.text}"
        yield f"  Cause: {one.cause}"
        yield f"  Remedy: {one.remedy}"
        yield f"  See {one.sources[0]}"


def describe_first(error: FirstError | None, log: str) -> Iterator[str]:
    """`log` names what the line's number counts in."""
    if error is None:
        return
    if error.is_symptom:
        yield f"No error in {log} gives a cause. The first sign of the failure is on line {error.line}:"
    else:
        place = f", and is about {error.file}:{error.file_line}" if error.file and error.file_line else ""
        yield f"The first error is on line {error.line} of {log}{place}:"
    yield from (f"| {line}" for line in error.context)


def first_to_json(error: FirstError | None) -> dict[str, Any] | None:
    return {**asdict(error), "context": list(error.context)} if error else None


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
