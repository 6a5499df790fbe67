"""Checks a YAML tree against a model, and words the first fault with its place and a remedy."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from envforge.common.text import join_words, pasted_text_advice, suggest
from envforge.errors import InputError
from envforge.formats.yaml_tree import KeyPath, Node

_EXPECTED = {
    "string_type": "text",
    "tuple_type": "a list",
    "dict_type": "a mapping of `key: value` pairs",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "path_type": "a path",
    "literal_error": "{expected}",
    "greater_than_equal": "{ge} or more",
    "less_than_equal": "{le} or less",
}


class Invalid(ValueError):
    """Raised by validators. `key` puts the fault at a key of the mapping being validated."""

    def __init__(self, cause: str, remedy: str, *, key: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.key = key


class _UnknownKey(Invalid):
    """Only `validate` knows whether it belongs at the top."""


class Section(BaseModel):
    """A frozen mapping that refuses unknown keys and reads an empty one as absent."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if isinstance(data, cls):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if not isinstance(data, dict):
            remedy = f"Write `key: value` pairs, with keys from {join_words(known)}."
            raise Invalid(f"this must be a mapping, not {_kind(data)}", remedy)
        for key in data:
            if key not in known:
                for name, field in cls.model_fields.items():
                    if key in getattr(field.annotation, "model_fields", ()):
                        raise Invalid(f"unknown key `{key}`", f"Put the key under `{name}:`.", key=key)
                comma = "\nInside {...}, quote a value that contains a comma." if data[key] is None else ""
                raise _UnknownKey(f"unknown key `{key}`", suggest(key, known) + comma, key=key)
        return {key: value for key, value in data.items() if value is not None}


ModelT = TypeVar("ModelT", bound=BaseModel)


def validate(model: type[ModelT], root: Node) -> ModelT:
    try:
        return model.model_validate({} if root.value is None else root.data())
    except ValidationError as error:
        # A list whose items are all wrong is also called too short.
        errors = (e for e in error.errors() if not (e["type"] == "too_short" and e["input"]))
        faults = [_explain(details, root, model.model_fields.keys() - {"version"}) for details in errors]
        first = min(faults, key=lambda fault: fault.place.line if fault.place else 0)
        raise InputError(
            first.cause, *(pasted_text_advice(first.cause) or first.advice), place=first.place
        ) from None


def require_format_version(root: Node, kind: str, supported: int) -> None:
    """Comes before validation, because a newer format's keys would be reported as unknown."""
    node = root.value.get("version") if isinstance(root.value, dict) else None
    if node is not None and node.value not in (None, str(supported)):
        raise InputError(
            f"this envforge reads version {supported} of the {kind} format, not `{node.data()}`",
            "`version` is the version of the file format, not of your project. "
            f"Write {supported}, or upgrade envforge.",
            place=node.place,
        )


def _explain(details: ErrorDetails, root: Node, top_level: set[str]) -> InputError:
    path = details["loc"]
    place = root.find(path).place
    raised = details.get("ctx", {}).get("error")
    if isinstance(raised, Invalid):
        if raised.key is not None or path[-1:] == ("[key]",):
            place = root.key_place([*path, raised.key] if raised.key is not None else path[:-1])
        if isinstance(raised, _UnknownKey) and len(path) == 1 and raised.key in top_level:
            remedy = f"Move the key out of `{path[0]}:`, to the start of a line."
            return InputError(f"`{raised.key}` is a top-level key", remedy, place=place)
        return InputError(raised.cause, raised.remedy, place=place)
    if details["type"] == "missing":
        return InputError(f"{_named(path[:-1])} has no `{path[-1]}`", f"Add `{path[-1]}:`.", place=place)
    if details["type"] == "too_short":
        return InputError(f"{_named(path)} is empty", "List at least one item.", place=place)
    if expected := _EXPECTED.get(details["type"], "").format_map(details.get("ctx", {})):
        found = details["input"]
        quote = expected == "text" and isinstance(found, dict | list)
        remedy = (
            "Write one value. Quote the value if it contains `: ` or brackets."
            if quote
            else f"Write {expected}."
        )
        return InputError(f"{_named(path)} must be {expected}, not {_kind(found)}", remedy, place=place)
    cause = f"{_named(path)} cannot be {_kind(details['input'])}"
    return InputError(cause, "Correct the value, or remove it.", place=place)


def _named(path: KeyPath) -> str:
    dotted = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return f"`{dotted[1:]}`" if dotted else "the file"


def _kind(value: object) -> str:
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list):
        return "a list"
    return "nothing" if value is None else f"`{str(value)[:40]}`"
