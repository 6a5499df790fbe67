"""What the editor does before a debugger starts: it finds the entry, fills in variables and runs its task."""

from __future__ import annotations

import os
import re
import subprocess
from typing import Any

from .probe import Failed, require


def substituted(value: Any, variables: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: substituted(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [substituted(item, variables) for item in value]
    if not isinstance(value, str):
        return value
    return re.sub(
        r"\$\{(env:)?([\w:.]+)\}",
        lambda match: os.environ.get(match[2], "") if match[1] else variables.get(match[2], match[0]),
        value,
    )


def prepared(exported: Any, name: str, variables: dict[str, str]) -> Any:
    """The entry of that name, once its task has run."""
    entry = substituted(_named(exported["configurations"], name, "launch.json"), variables)
    if "preLaunchTask" in entry:
        _run_task(substituted(_named(exported["tasks"], entry["preLaunchTask"], "tasks.json"), variables))
    return entry


def compiled_sample(sample: Any) -> str:
    """The program that the entry for the current C++ file makes of it."""
    variables = {"workspaceFolder": os.environ["WORKSPACE"], "file": sample["file"]}
    return str(prepared(sample["exported"], sample["name"], variables)["program"])


def _named(members: Any, name: str, file: str) -> Any:
    require(name in members, f"{file} lacks `{name}`; run `envforge render`")
    return members[name]


def _run_task(task: Any) -> None:
    options = task.get("options", {})
    done = subprocess.run(
        [task["command"], *task.get("args", ())],
        cwd=options.get("cwd"),
        env={**os.environ, **options.get("env", {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    print(done.stdout, end="", flush=True)
    if done.returncode:
        lines = done.stdout.strip().splitlines() or [""]
        telling = next((line for line in lines if re.search(r"\berror\b|Error", line)), lines[-1])
        raise Failed(f"the entry's task ended with status {done.returncode}: {telling.strip()[:200]}")
