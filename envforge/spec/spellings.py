"""The other ways in which people write the spec's keys."""

from typing import Any, get_args, get_origin

from pydantic import BaseModel

from envforge.errors import InputError, Place
from envforge.spec.yaml_tree import Node

_OTHER_NAMES = {"pytorch": "torch", "paddlepaddle": "paddle"}


def usual_key(key: str) -> str:
    key = key.lower().replace("-", "_")
    return _OTHER_NAMES.get(key, key)


def with_usual_keys(node: Node, model: type[BaseModel]) -> Node:
    """Only the model's own keys are respelled: the name of a variable, for one, keeps its case."""
    if isinstance(node.value, list):
        return Node([with_usual_keys(item, model) for item in node.value], node.place)
    if not isinstance(node.value, dict):
        return node
    fields = {field.alias or name: field.annotation for name, field in model.model_fields.items()}
    entries: dict[str, Node] = {}
    places: dict[str, Place] = {}
    for typed, value in node.value.items():
        key = usual_key(typed) if usual_key(typed) in fields else typed
        if key in entries:
            advice = f"It first appears on line {places[key].line}, in another spelling. Keep one."
            raise InputError(f"the key `{key}` is repeated", advice, place=node.key_places[typed])
        section = _section_in(fields.get(key))
        entries[key] = with_usual_keys(value, section) if section else value
        places[key] = node.key_places[typed]
    return Node(entries, node.place, places)


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if get_origin(annotation) is None:
        return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    inner = () if get_origin(annotation) is dict else get_args(annotation)
    return next(filter(None, map(_section_in, inner)), None)
