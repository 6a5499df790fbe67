"""How extensions and the framework are compiled: recipes for the image, and tasks for the editor."""

import json
from typing import Any

from envforge.common import layout
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import FrameworkPlan
from envforge.host.settings import index_variable
from envforge.lock.model import LockedExtension, Pins
from envforge.plan.extensions.model import ExtensionPlan
from envforge.plan.model import Plan
from envforge.plan.source.model import Repository, SourcePlan
from envforge.plan.source.recipes import holds, recipes_of


def extension_recipes(plan: Plan, pins: Pins) -> dict[str, str]:
    """Keyed by their paths in the bundle."""
    locked = {pin.name: pin for pin in pins.extensions}
    return {
        f"extensions/{extension.name}.json": json.dumps(_extension_recipe(plan, extension, locked), indent=2)
        + "\n"
        for extension in plan.extensions
    }


def _extension_recipe(
    plan: Plan, extension: ExtensionPlan, locked: dict[str, LockedExtension]
) -> dict[str, Any]:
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


def source_recipe(plan: Plan) -> dict[str, str]:
    """Keyed by its path in the bundle."""
    if not (plan.source_build and plan.framework):
        return {}
    return {
        "source/recipe.json": json.dumps(_framework_recipe(plan.source_build, plan.framework), indent=2)
        + "\n"
    }


def clone_arguments(plan: Plan, pins: Pins) -> list[str]:
    """Empty for a local tree."""
    origin = plan.source_build and plan.source_build.origin
    return [origin.url, str(pins.source.commit)] if isinstance(origin, Repository) and pins.source else []


def identity_of(source: SourcePlan, pins: Pins) -> tuple[str | None, dict[str, str]]:
    """What decides the framework's headers and libraries."""
    variables = {name: value for name, value in source.variables.items() if name != "MAX_JOBS"}
    return pins.source.commit if pins.source else None, variables


def _framework_recipe(source: SourcePlan, framework: FrameworkPlan) -> dict[str, Any]:
    recipes = recipes_of(framework.name)
    return {
        "name": framework.name,
        "distribution": framework.distribution,
        "mode": source.spec.mode,
        "mount": source.folder and source.folder.mount,
        "keeps_git": recipes.keeps_git,
        "version_file": recipes.version_file,
        "variables": source.variables,
        "symbols": source.symbols,
        "read_back": {
            name: recipes.decided_by.get(name, name) for name in ("CMAKE_BUILD_TYPE", *source.read_back)
        },
        "unneeded": [
            path
            for setting, paths in recipes.unneeded.items()
            if holds(setting, source.variables)
            for path in paths
        ],
        "placeholders": recipes.placeholders,
        "before": source.spec.before,
        "commands": source.commands.run,
        "wheel": source.commands.wheel,
        "parts": source.commands.parts,
        "cpp_install": FRAMEWORKS[framework.name].cpp_install.folder,
    }


def source_tasks(plan: Plan) -> dict[str, Any]:
    if not (plan.source_build and plan.framework):
        return {}
    name, command = plan.framework.name, {"type": "process", "command": layout.SOURCE_COMMAND}
    tasks: dict[str, Any] = {
        f"envforge: uninstall and clean {name}": {**command, "args": ["clean"], "problemMatcher": []}
    }
    if plan.source_build.spec.mode == "develop":
        rebuild = {**command, "args": ["rebuild"], "group": "build", "problemMatcher": ["$gcc"]}
        tasks[f"envforge: rebuild {name}"] = rebuild
    return {label: {"label": label, **task} for label, task in tasks.items()}
