"""What is imported is what was planned, what is installed is what was locked, and it fits together."""

from __future__ import annotations

import importlib
import json
import platform
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from probe import Failed, output_of, report, require, require_equal


def check(expected: Any) -> str:
    python = platform.python_version()
    require(
        f"{python}.".startswith(f"{expected['python']}."), f"Python is {python}, not {expected['python']}"
    )
    found = [f"Python {python}"]
    for index, name in enumerate(expected["modules"]):
        module = importlib.import_module(name)
        require(
            Path(expected["prefix"]) in Path(module.__file__ or "").parents,
            f"{name} comes from {module.__file__}",
        )
        if index == 0:
            release = re.sub(r"(\.post\d+)?(\+.*)?$", "", module.__version__)
            require_equal(f"the imported {name}", release, expected["framework_version"])
        found.append(f"{name} {module.__version__}")

    for name, version in expected["pip"].items():
        try:
            present = metadata.version(name)
        except metadata.PackageNotFoundError:
            raise Failed(f"{name} is locked, but not installed") from None
        require(_parts(present) == _parts(version), f"{name} is {present}, but {version} is locked")
    records = [json.loads(path.read_bytes()) for path in Path(expected["prefix"]).glob("conda-meta/*.json")]
    installed = {record["fn"]: record.get("sha256") for record in records}
    for file, sha256 in expected["conda"].items():
        require(installed.get(file) == sha256, f"{file} is locked, but not installed")

    try:
        output_of(sys.executable, "-m", "pip", "check", "--disable-pip-version-check")
    except Failed as fault:
        raise Failed("pip check: " + str(fault).partition(": ")[2]) from None
    counts = f"{len(expected['conda'])} conda and {len(expected['pip'])} pip packages"
    return f"{', '.join(found)}; {counts} as locked"


def _parts(version: str) -> list[str]:
    """A package may spell 2024.1rc1 as 2024.01-rc1."""
    return [part.lstrip("0") for part in re.findall(r"\d+|[a-z]+", version.lower().lstrip("v"))]


if __name__ == "__main__":
    report(check)
