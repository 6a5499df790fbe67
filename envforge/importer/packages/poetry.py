"""Poetry's dependencies, as pip writes them. poetry-core is imported late, since few projects need it."""

import re
from collections.abc import Iterator
from typing import Any

from envforge.errors import InputError, Place
from envforge.importer.packages.urls import url_of
from envforge.importer.report import ImportLog

_MAX_LENGTH = 200


def poetry_requirements(name: str, wanted: Any, place: Place, log: ImportLog) -> Iterator[str]:
    for choice in wanted if isinstance(wanted, list) else [wanted]:
        table = choice if isinstance(choice, dict) else {"version": choice}
        if name == "python" or table.get("optional"):
            continue
        if "path" in table:
            yield f"./{table['path']}"
            continue
        extras = table.get("extras")
        text = f"{name}[{','.join(map(str, extras))}]" if isinstance(extras, list) and extras else name
        url = url_of(table)
        text += f" @ {url}" if url else poetry_limits(str(table.get("version", "*")), place, log)
        conditions = " and ".join(_conditions(table, place))
        yield f"{text} ; {conditions}" if conditions else text


def poetry_limits(text: str, place: Place, log: ImportLog) -> str:
    """Of several ranges joined by `||`, the highest, since pip has no way to say either."""
    constraint = _parsed(text, place)
    limits = _as_pep_508(constraint)
    if "||" in limits:
        limits = _as_pep_508(constraint.flatten()[-1])
        log.guessed(place, f"`{limits}` for `{text}`, since pip accepts only one range")
    # pip allows a label such as +cu118 only in a pin.
    return re.sub(r"([<>]=?[^+,]*)\+[^,]*", r"\1", limits)


def _parsed(text: str, place: Place) -> Any:
    from poetry.core.constraints.version import parse_constraint

    remedy = "Write a constraint such as `^1.2` or `>=1.2,<2`."
    if len(text) > _MAX_LENGTH:
        raise InputError(
            f"this version constraint has more than {_MAX_LENGTH} characters", remedy, place=place
        )
    try:
        constraint = parse_constraint(text.strip() or "*")
    except ValueError:
        raise InputError(f"`{text}` is not a Poetry version constraint", remedy, place=place) from None
    if constraint.is_empty():
        raise InputError(f"no version can meet `{text}`", remedy, place=place)
    return constraint


def _as_pep_508(constraint: Any) -> str:
    from poetry.core.packages.dependency import Dependency

    return Dependency("name", constraint).base_pep_508_name.removeprefix("name").strip(" ()")


def _conditions(table: dict[str, Any], place: Place) -> Iterator[str]:
    from poetry.core.packages.utils.utils import create_nested_marker

    if "markers" in table:
        yield f"({table['markers']})"
    if "platform" in table:
        yield f'sys_platform == "{table["platform"]}"'
    if marker := create_nested_marker("python_version", _parsed(str(table.get("python", "*")), place)):
        yield f"({marker})" if " or " in marker else marker
