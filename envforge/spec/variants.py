"""The variants of one spec file: each combination of its matrix, on each of its platforms."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from envforge.common.platforms import AMD64, PLATFORMS
from envforge.common.text import join_words
from envforge.errors import InputError, Place
from envforge.formats.validation import validate
from envforge.formats.yaml_tree import Node
from envforge.spec.aliases import with_usual_keys
from envforge.spec.matrix import AXES, MAX_COMBINATIONS
from envforge.spec.model import FRAMEWORK_KEYS, Spec
from envforge.spec.project import Project
from envforge.spec.source_build import KEY as SOURCE_KEY
from envforge.spec.variant_names import CPU, FROM_SOURCE, name_parts


@dataclass(frozen=True)
class Variant:
    projects: tuple[Project, ...]
    """One for each platform."""
    included_at: Place | None = None


@dataclass(frozen=True)
class _Value:
    key: str
    node: Node
    parts: tuple[str, ...]
    """Of a variant's name."""


def expand(project: Project) -> tuple[list[Variant], list[str]]:
    """The variants, and notes."""
    if project.spec.matrix is None:
        return [Variant(_on_platforms(project))], []
    matrix = project.tree.find(["matrix"])
    combinations, notes = _without_excluded(matrix, _combinations(project, matrix))
    included = [(_values(entry), entry.place) for entry in _entries(matrix, "include")]
    variants: dict[str, Variant] = {}
    for values, place in [*((values, None) for values in combinations), *included]:
        values = _without_unused_cudnn(project, values) if place is None else values
        name = "-".join(dict.fromkeys(part for value in values for part in value.parts))
        if place or name not in variants:
            variants[name] = Variant(_on_platforms(_with_values(project, values, name)), place)
    if not variants:
        remedy = (
            "Remove some entries from `exclude`."
            if _entries(matrix, "exclude")
            else "Add a list, such as `python: [3.11, 3.12]`."
        )
        raise InputError("the matrix is empty", remedy, place=project.tree.key_place(["matrix"]))
    return list(variants.values()), notes


def _on_platforms(project: Project) -> tuple[Project, ...]:
    platforms = [platform for name, platform in PLATFORMS.items() if name in project.spec.platforms]
    projects = []
    for platform in platforms:
        arch = platform.arch if len(platforms) > 1 and platform != AMD64 else None
        variant = "-".join(filter(None, (project.variant, arch))) or None
        projects.append(replace(project, platform=platform, variant=variant))
    return tuple(projects)


def _mapping(node: Node) -> dict[str, Node]:
    items = node.value.items() if isinstance(node.value, dict) else ()
    return {key: value for key, value in items if value.value is not None}


def _entries(matrix: Node, key: str) -> list[Node]:
    node = _mapping(matrix).get(key)
    if node is None:
        return []
    return node.value if isinstance(node.value, list) else [node]


def _value(key: str, node: Node) -> _Value:
    alone = with_usual_keys(Node({key: node}, node.place, {key: node.place}), Spec)
    return _Value(key, node, name_parts(validate(Spec, alone)))


def _values(entry: Node) -> tuple[_Value, ...]:
    given = _mapping(entry)
    if not given:
        raise InputError(
            "this entry is empty", f"Give the entry a value for {join_words(AXES, 'or')}.", place=entry.place
        )
    return tuple(_value(key, given[key]) for key in AXES if key in given)


def _combinations(project: Project, matrix: Node) -> list[tuple[_Value, ...]]:
    axes: dict[str, list[_Value]] = {}
    for key in AXES:
        for node in _entries(matrix, key):
            axes.setdefault("framework" if key in FRAMEWORK_KEYS else key, []).append(_value(key, node))
    count = math.prod(map(len, axes.values())) + len(_entries(matrix, "include"))
    if count > MAX_COMBINATIONS:
        raise InputError(
            f"the matrix has {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}",
            "List fewer values, and name the other variants that you need under `include`.",
            place=project.tree.key_place(["matrix"]),
        )
    return list(itertools.product(*axes.values())) if axes else []


def _without_excluded(
    matrix: Node, combinations: list[tuple[_Value, ...]]
) -> tuple[list[tuple[_Value, ...]], list[str]]:
    excluded: set[int] = set()
    notes = []
    for entry in _entries(matrix, "exclude"):
        wanted = _values(entry)
        for value in wanted:
            if not _entries(matrix, value.key):
                cause = f"the matrix has no list for `{value.key}`"
                raise InputError(
                    cause,
                    "Add that list to the matrix, or remove this key.",
                    place=entry.key_places[value.key],
                )
        matching = {index for index, values in enumerate(combinations) if _has_all(values, wanted)}
        if not matching:
            notes.append(f"{entry.place}: no combination has these values, so this entry excludes nothing")
        excluded |= matching
    return [values for index, values in enumerate(combinations) if index not in excluded], notes


def _has_all(values: tuple[_Value, ...], wanted: tuple[_Value, ...]) -> bool:
    """2.6 stands for 2.6.0 too, and gcc for gcc-12."""
    parts = [part for value in values for part in value.parts]
    return all(
        any(part == start or part.startswith((f"{start}.", f"{start}-")) for part in parts)
        for value in wanted
        for start in value.parts
    )


def _without_unused_cudnn(project: Project, values: tuple[_Value, ...]) -> tuple[_Value, ...]:
    """So that a CPU variant is made once, and not for each cuDNN."""
    parts = [part for value in values if value.key != "cudnn" for part in value.parts]
    is_cpu = CPU in parts or not (project.spec.cuda or any(part.startswith("cu") for part in parts))
    return tuple(value for value in values if value.key != "cudnn") if is_cpu and parts else values


def _with_values(project: Project, values: tuple[_Value, ...], name: str) -> Project:
    entries = {key: node for key, node in _mapping(project.tree).items() if key != "matrix"}
    for key in _displaced(values):
        entries.pop(key, None)
    entries |= {value.key: _over(entries.get(value.key), value) for value in values}
    if any(part.startswith(FROM_SOURCE) for value in values for part in value.parts):
        entries |= {key: _without_from(entries[key]) for key in FRAMEWORK_KEYS if key in entries}
    places = project.tree.key_places | {value.key: value.node.place for value in values}
    tree = with_usual_keys(Node(entries, project.tree.place, places), Spec)
    return replace(project, spec=validate(Spec, tree), tree=tree, environment=name, variant=name)


def _displaced(values: tuple[_Value, ...]) -> Iterator[str]:
    """The spec's own keys that do not apply beside these values."""
    for value in values:
        if value.key in FRAMEWORK_KEYS:
            yield from (key for key in FRAMEWORK_KEYS if key != value.key)
        if CPU in value.parts:
            yield "cudnn"


def _without_from(framework: Node) -> Node:
    """It says where the other variants get theirs."""
    if not isinstance(framework.value, dict):
        return framework
    return replace(framework, value={key: node for key, node in framework.value.items() if key != "from"})


def _over(own: Node | None, value: _Value) -> Node:
    """A value leaves the rest of the spec's own long form, such as its `from`, as it is."""
    node = value.node
    if own is None or not isinstance(own.value, dict):
        return node
    if isinstance(node.value, dict):
        return Node(own.value | node.value, node.place, own.key_places | node.key_places)
    if value.key == SOURCE_KEY:
        return own if value.parts == (FROM_SOURCE,) else node
    return Node(own.value | {"version": node}, node.place, own.key_places | {"version": node.place})
