"""What is imported is what was planned, what is installed is what was locked, and it fits together."""

from __future__ import annotations

import importlib
import json
import platform
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from .probe import Failed, report, require, require_equal

_COMPLAINT = re.compile(
    r"(\S+) \S+ (?:(?:requires|has requirement) ([\w.-]+)|is not supported on this platform)"
)
_DAMAGED_LOCK = "The lock may be damaged: restore it from version control, or run `envforge lock --upgrade`."


def check(expected: Any) -> str:
    python = platform.python_version()
    require(
        f"{python}.".startswith(f"{expected['python']}."), f"Python is {python}, not {expected['python']}"
    )
    found = [f"Python {python}"]
    for index, name in enumerate(expected["modules"]):
        module = importlib.import_module(name)
        require(
            any(Path(home) in Path(module.__file__ or "").parents for home in expected["homes"]),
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

    _check_conda_dependencies(records, expected)
    overruled = _check_dependencies(expected)
    counts = f"{len(expected['conda'])} conda and {len(expected['pip'])} pip packages"
    return f"{', '.join(found)}; {counts} as locked" + (
        f"; overruled: {', '.join(overruled)}" if overruled else ""
    )


def _check_conda_dependencies(records: list[Any], expected: Any) -> None:
    """A channel may have patched a dependency away, so it counts only if a library is missing too."""
    present = {record["name"] for record in records} | set(expected["in_base"])
    for record in records:
        needed = {re.split(r"[^\w.+-]", text)[0] for text in record.get("depends", ())}
        absent = sorted(name for name in needed - present if not name.startswith("__"))
        library = absent and _missing_library(Path(expected["prefix"]), record["files"])
        if library:
            fault = f"{record['name']} needs {', '.join(absent)}, and cannot load {library}"
            raise Failed(f"{fault}. {_DAMAGED_LOCK}")


def _missing_library(prefix: Path, files: list[str]) -> str | None:
    """One that is nowhere in the environment. NVIDIA's driver is never in an image."""
    binaries = [str(prefix / file) for file in files if re.search(r"^bin/|\.so(\.|$)", file)]
    printed = subprocess.run(["ldd", *binaries], capture_output=True, errors="replace").stdout
    for name in sorted(set(re.findall(r"(\S+) => not found", printed))):
        if not name.startswith(("libcuda.", "libnvidia-")) and not any(prefix.rglob(name)):
            return str(name)
    return None


def _check_dependencies(expected: Any) -> list[str]:
    """Returns the packages for which pip's complaint is one that the spec has answered."""
    command = [sys.executable, "-m", "pip", "check", "--disable-pip-version-check"]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    overruled = set()
    for line in result.stdout.splitlines() if result.returncode else ():
        match = _COMPLAINT.match(line)
        package, needed = (_canonical(match[1]), _canonical(match[2] or match[1])) if match else ("", "")
        gave_way = package in expected["compiled"] and needed in expected["compiled_against"]
        if needed not in expected["overruled"] and not gave_way:
            print(result.stdout)
            is_locked = package in expected["pip"] or package in expected["provided"]
            is_lost = is_locked and "which is not installed" in line
            raise Failed(f"pip check: {line} {_DAMAGED_LOCK}" if is_lost else f"pip check: {line}")
        overruled.add(needed)
    require(overruled or not result.returncode, f"pip check: {result.stderr.strip()[-200:]}")
    return sorted(overruled)


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _parts(version: str) -> list[str]:
    """A package may spell 2024.1rc1 as 2024.01-rc1."""
    return [part.lstrip("0") for part in re.findall(r"\d+|[a-z]+", version.lower().lstrip("v"))]


if __name__ == "__main__":
    report(check)
