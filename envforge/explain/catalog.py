"""The rows of failures.yaml, as typed values."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from envforge.formats.validation import Section, validate
from envforge.formats.yaml_tree import read_yaml
from envforge.spec.values import Many

DATA = Path(__file__).with_name("failures.yaml")
MAX_DISTANCE = 200


def without_spaces(text: str) -> str:
    """Logs and patterns are compared without white space, so a message may be wrapped anywhere."""
    return "".join(text.split())


Phrase = Annotated[re.Pattern[str], BeforeValidator(without_spaces)]


class Failure(Section):
    """docs/how-to/failures.md describes the keys."""

    says: Many[Phrase]
    alone: bool = False
    near: Many[Phrase] = ()
    within: int = Field(MAX_DISTANCE, le=MAX_DISTANCE)
    unless: Many[Phrase] = ()
    yields_to: Many[str] = ()
    cause: str
    remedy: str
    sources: Many[str]
    examples: Many[str]


class Failures(Section):
    harmless: Many[re.Pattern[str]]
    failures: dict[str, Failure]


@cache
def known_failures() -> Failures:
    return validate(Failures, read_yaml(DATA))
