"""How each extension is fetched and compiled, as the scripts in the image read it."""

import json
from typing import Any

from envforge.common import layout
from envforge.host.settings import index_variable
from envforge.lock.model import LockedExtension, Pins
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.model import Plan


def recipes(plan: Plan, pins: Pins) -> dict[str, str]:
    """Keyed by their paths in the bundle."""
    locked = {pin.name: pin for pin in pins.extensions}
    return {
        f"extensions/{extension.name}.json": json.dumps(_recipe(plan, extension, locked), indent=2) + "\n"
        for extension in plan.extensions
    }


def _recipe(plan: Plan, extension: ExtensionPlan, locked: dict[str, LockedExtension]) -> dict[str, Any]:
    spec, source = extension.spec, extension.source
    origin: dict[str, Any] = {"folder": source.location, "editable": extension.is_editable}
    if not extension.is_local:
        origin = locked[source.name].model_dump(include={"url", "file", "sha256"}, exclude_none=True)
    if source.kind == "index" and (index := plan.requests.index_of(source.name)):
        origin |= {"index": plan.project.spec.packages.indexes[index].url, "mirror": index_variable(index)}
    return {
        "name": source.name,
        **origin,
        "subdir": source.subdir,
        "build_type": spec.build_type,
        "jobs": spec.jobs,
        "env": spec.env,
        "before": spec.before,
    }


def rebuild_tasks(plan: Plan) -> dict[str, Any]:
    tasks = {
        f"envforge: rebuild {extension.name}": {
            "type": "process",
            "command": layout.REBUILD,
            "args": [extension.name],
            "group": "build",
            "problemMatcher": ["$gcc"],
        }
        for extension in plan.extensions
        if extension.is_editable
    }
    return {label: {"label": label, **task} for label, task in tasks.items()}
