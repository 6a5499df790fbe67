"""Poetry's dependencies, as pip writes them."""

import re
from collections.abc import Iterator
from typing import Any

from envforge.importing.packages.toml_file import url_of


def poetry_requirements(name: str, wanted: Any) -> Iterator[str]:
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
        text += f" @ {url}" if url else poetry_limits(str(table.get("version", "*")))
        conditions = " and ".join(_conditions(table))
        yield f"{text} ; {conditions}" if conditions else text


def poetry_limits(text: str) -> str:
    """Of several ranges joined by `||`, the last, since pip has no way to say either."""
    parts = re.findall(r"([\^~<>=!]*)\s*(\d[\w.*+]*)", text.rpartition("|")[2])
    return ",".join(_limit(operator, version) for operator, version in parts)


def _limit(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    numbers = [int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
    first_nonzero = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
    raised = first_nonzero if operator == "^" else min(1, len(numbers) - 1)
    return f">={version.partition('+')[0]},<{'.'.join(map(str, [*numbers[:raised], numbers[raised] + 1]))}"


def _conditions(table: dict[str, Any]) -> Iterator[str]:
    if "markers" in table:
        yield f"({table['markers']})"
    if "platform" in table:
        yield f'sys_platform == "{table["platform"]}"'
    for operator, version in re.findall(r"([<>=!~]+)([^,]+)", poetry_limits(str(table.get("python", "")))):
        yield f'python_version {operator} "{version}"'
