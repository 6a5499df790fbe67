"""The build's variables: the spec's own in today's spelling, those that its keys imply, and the defaults."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from envforge.errors import InputError, Place
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import CMAKE_BUILD_TYPES, DerivedVariable, SourceBuildOptions
from envforge.plan.source.model import truth
from envforge.plan.source.recipes import agree, holds, recipes_of
from envforge.spec.project import Project
from envforge.spec.source_build import KEY, SourceBuild

_SWITCH = re.compile(r"(USE|BUILD|WITH|ON)_(?!DIR$)\w+")
_RESERVED = {
    "CMAKE_TOOLCHAIN_FILE": (
        "envforge uses its own toolchain file to add debug symbols and to check the switches"
    )
}


@dataclass(frozen=True)
class Typed:
    """A variable under `env`."""

    value: str
    text: str
    """As it was written."""
    place: Place


def typed_variables(project: Project, spec: SourceBuild, framework: str) -> dict[str, Typed]:
    variables: dict[str, Typed] = {}
    for name, value in spec.env.items():
        text, place = f"{name}={value}", project.tree.key_place([KEY, "env", name])
        _refuse_if_harmful(name, value, framework, place)
        is_on, old_names = truth(value), recipes_of(framework).old_names
        if name in old_names and is_on is not None:
            name, is_on = old_names[name], not is_on
        if is_on is not None and (_SWITCH.fullmatch(name) or value.lower() in ("true", "false")):
            value = FRAMEWORKS[framework].switch_values[is_on]
        if (other := variables.get(name)) and not agree(other.value, value):
            raise InputError(
                f"{text} contradicts {other.text}", "Remove one of the two settings.", place=place
            )
        variables[name] = Typed(value, text, place)
    return variables


def _refuse_if_harmful(name: str, value: str, framework: str, place: Place) -> None:
    if why := {**_RESERVED, **recipes_of(framework).reserved}.get(name):
        raise InputError(f"{name} cannot be set, because {why}", "Remove this variable.", place=place)
    if name == "MAX_JOBS" and not re.fullmatch(r"[1-9][0-9]*", value):
        remedy = "Write a number such as 4. Or remove MAX_JOBS to run as many jobs as the machine allows."
        raise InputError(f"MAX_JOBS={value} is not a number of jobs", remedy, place=place)


def switch_notes(project: Project, typed: Mapping[str, Typed], framework: str) -> Iterator[str]:
    for name, variable in typed.items():
        if not variable.text.startswith(f"{name}="):
            today = f"{name}={variable.value}"
            yield f"{variable.place}: {framework} ignores {variable.text}, so envforge uses {today} instead"
        elif name.startswith("NO_") and name not in ("NO_COLOR", "NO_PROXY"):
            like = f"{FRAMEWORKS[framework].switch_prefix}{name.removeprefix('NO_')}=0"
            yield f"{variable.place}: {framework} ignores {name}; its switches are written like {like}"
    for name, value in project.spec.env.items():
        if truth(value) is not None and re.match(r"(USE|BUILD|WITH|NO)_|DEBUG$", name):
            place = project.tree.key_place(["env", name])
            yield (
                f"{place}: the build of {framework} does not see {name}; put build switches under `{KEY}.env`"
            )


def with_build_type(
    wanted: SourceBuildOptions, spec: SourceBuild, typed: Mapping[str, Typed], framework: str
) -> SourceBuildOptions:
    """Where the spec has no `build_type`, a switch such as DEBUG may choose it."""
    default = "release" if spec.symbols else "relwithdebinfo"
    options = [
        replace(wanted, build_type=build_type)
        for build_type in ([spec.build_type] if spec.build_type else [default, *CMAKE_BUILD_TYPES])
    ]
    owned = FRAMEWORKS[framework].source_variables
    return min(options, key=lambda option: len(_contradictions(typed, owned(option))))


def all_variables(
    typed: Mapping[str, Typed], owned: Mapping[str, DerivedVariable], framework: str, version: str
) -> dict[str, str]:
    for name in _contradictions(typed, owned):
        variable, ours = typed[name], owned[name]
        raise InputError(
            f"{variable.text} contradicts the spec, which sets {name}={ours.value}",
            f"Remove this variable, and use `{ours.key}` instead.",
            place=variable.place,
        )
    variables = {name: ours.value for name, ours in owned.items()}
    variables |= {name: variable.value for name, variable in typed.items()}
    defaults: dict[str, str] = {}
    for row in recipes_of(framework).variables:
        if row.covers(version) and holds(row.setting, defaults | variables):
            defaults |= row.variables
    return defaults | variables


def switches_among(variables: Mapping[str, Typed | DerivedVariable]) -> dict[str, bool]:
    values = {name: truth(variable.value) for name, variable in variables.items() if _SWITCH.fullmatch(name)}
    return {name: is_on for name, is_on in values.items() if is_on is not None}


def _contradictions(typed: Mapping[str, Typed], owned: Mapping[str, DerivedVariable]) -> list[str]:
    def plain(value: str) -> str:
        """A list with any separator, and a version without its local part."""
        return " ".join(re.split(r"[;,\s]+", re.sub(r"\+(?!PTX).*", "", value).strip()))

    return [
        name
        for name in typed
        if name in owned and not agree(plain(typed[name].value), plain(owned[name].value))
    ]
