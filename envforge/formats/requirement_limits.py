"""Limits on requirements. The libraries that parse them recurse, and have none of their own."""

import re
from itertools import accumulate

from envforge.errors import InputError, Place

MAX_DEPTH = 32
MAX_REQUIREMENTS = 5000
MAX_LENGTH = 10_000
_MAX_DIGITS = 200
_LONG_NUMBER = re.compile(rf"(?<!\d)\d{{{_MAX_DIGITS + 1}}}")


def require_modest(text: str, place: Place) -> None:
    """For one requirement, marker, version range or match spec, before it is parsed."""
    depths = accumulate(1 if bracket == "(" else -1 for bracket in re.findall(r"[()]", text[:MAX_LENGTH]))
    if len(text) > MAX_LENGTH:
        cause = f"this requirement is longer than the limit of {MAX_LENGTH:,} characters"
    elif max(depths, default=0) > MAX_DEPTH:
        cause = f"this requirement is nested deeper than the limit of {MAX_DEPTH} levels"
    elif _LONG_NUMBER.search(text):
        cause = f"this requirement has a number longer than the limit of {_MAX_DIGITS} digits"
    else:
        return
    raise InputError(cause, "Write the requirement more simply, as in NAME>=VERSION.", place=place)


def require_few(count: int, place: Place) -> None:
    if count > MAX_REQUIREMENTS:
        raise InputError(
            f"there are more than the limit of {MAX_REQUIREMENTS:,} requirements",
            "A file or an extra counts each time that it is included. Include it once, or list fewer.",
            place=place,
        )
