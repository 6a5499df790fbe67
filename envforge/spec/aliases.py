"""The other ways in which people write the spec's keys and versions."""

import re
from dataclasses import replace
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from envforge.errors import InputError, Place
from envforge.formats.build_labels import CPU_LABEL, split_build_label
from envforge.formats.yaml_tree import Node
from envforge.spec.cuda import AUTO, NONE, CudaSpec
from envforge.spec.model import FRAMEWORK_KEYS, Spec
from envforge.spec.values import is_off

_OTHER_NAMES = {"pytorch": "torch", "paddlepaddle": "paddle"}
_AS_A_PIN = re.compile(r"(?i)(?:==? *)?(.*?\d)(?:\.[*x])?")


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
            advice = (
                f"The key first appears on line {places[key].line}, with another spelling. "
                "Remove one of the two."
            )
            raise InputError(f"the key `{key}` is repeated", advice, place=node.key_places[typed])
        entries[key], places[key] = _respelled(value, fields.get(key)), node.key_places[typed]
    result = Node(entries, node.place, places)
    return _with_plain_versions(result) if model is Spec else result


def _respelled(node: Node, annotation: Any) -> Node:
    if get_origin(annotation) is dict and isinstance(node.value, dict):
        member = get_args(annotation)[1]
        return replace(node, value={name: _respelled(value, member) for name, value in node.value.items()})
    section = _section_in(annotation)
    return with_usual_keys(node, section) if section else node


def _with_plain_versions(spec: Node) -> Node:
    """As pip and conda write them: ==2.4.1, 3.11.*, or 2.4.1+cu121, which also chooses the CUDA."""
    for key in ("python", "cuda", "cudnn", *FRAMEWORK_KEYS):
        if match := _AS_A_PIN.fullmatch(_version(spec, key)):
            spec = _with_version(spec, key, match[1])
    for key in FRAMEWORK_KEYS:
        written = _version(spec, key)
        if labelled := split_build_label(written):
            release, platform = labelled
            cuda = NONE if platform == CPU_LABEL else platform
            place = spec.find([key, "version"]).place
            if not _allows(_version(spec, "cuda"), cuda):
                cause = f"`{written}` is not the build that `cuda: {_version(spec, 'cuda')}` asks for"
                raise InputError(cause, f"Write only {release}, or remove `cuda`.", place=place)
            spec = _with_version(_with_version(spec, key, release), "cuda", cuda, place)
    return spec


def _allows(typed: str, cuda: str) -> bool:
    if not typed or cuda == NONE:
        return not typed or is_off(typed) or typed.lower() == "cpu"
    try:
        return CudaSpec(version=typed).version in (AUTO, cuda, cuda.partition(".")[0])
    except ValidationError:
        return False


def _version(spec: Node, key: str) -> str:
    """In the short form or the long one; empty if there is none."""
    value = spec.value[key].data() if isinstance(spec.value, dict) and key in spec.value else None
    value = value.get("version") if isinstance(value, dict) else value
    return value if isinstance(value, str) else ""


def _with_version(parent: Node, key: str, text: str, default_place: Place | None = None) -> Node:
    assert isinstance(parent.value, dict)
    old = parent.value.get(key, Node(None, default_place or parent.place))
    is_long = isinstance(old.value, dict) and key != "version"
    new = _with_version(old, "version", text) if is_long else Node(text, old.place)
    return Node({**parent.value, key: new}, parent.place, {key: old.place, **parent.key_places})


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if get_origin(annotation) is None:
        return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    inner = () if get_origin(annotation) is dict else get_args(annotation)
    return next(filter(None, map(_section_in, inner)), None)
