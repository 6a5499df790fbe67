"""Explaining an error that quotes another program, such as a solver."""

from collections.abc import Iterator
from contextlib import contextmanager

from envforge.errors import InputError
from envforge.explain.explainer import explain_text
from envforge.explain.wording import described


@contextmanager
def explaining() -> Iterator[None]:
    """The error has a remedy of its own, so nothing is added where nothing is known.

    A fault of the network is left alone too: the rows for those speak of a container's.
    """
    try:
        yield
    except InputError as error:
        error.explanations = explain_text(str(error))
        error.advice += tuple(described(error.explanations))
        raise
