"""The kinds of value that a spec holds, each with its check and its JSON Schema."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, GetJsonSchemaHandler, WithJsonSchema
from pydantic.json_schema import JsonSchemaValue

from envforge.formats.conda import CHANNEL_NAME
from envforge.formats.validation import Invalid
from envforge.formats.yaml_tree import Unquoted
from envforge.runtime.common.variables import VARIABLE_NAME

T = TypeVar("T")


def matching(pattern: str, what: str, remedy: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise Invalid(f"`{text}` is not {what}", remedy)
        return text

    return AfterValidator(check)


def one_of(pattern: str, what: str, remedy: str) -> AfterValidator:
    """For our own words, which may be typed in any letter case."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.lower(), re.ASCII):
            raise Invalid(f"`{text}` is not {what}", remedy)
        return text.lower()

    return AfterValidator(check)


def public_url(text: str, remedy_for_credentials: str) -> str:
    """A URL that may stand in a committed file."""
    if re.match(r"[\w+]+://[^/]*@", text):
        raise Invalid(
            "this URL contains credentials",
            f"The credentials would be committed with the spec. {remedy_for_credentials}",
        )
    if not re.fullmatch(r"https?://[A-Za-z0-9][\w.:-]*(/[\w./%+~=,:@-]*)?", text, re.ASCII):
        remedy = (
            "Start the URL with https://, remove any `?` or `#` part, "
            "and percent-encode special characters, such as %20 for a space."
        )
        raise Invalid(f"`{text}` is not the URL of an index or a file", remedy)
    return text.rstrip("/")


def is_off(value: Any) -> bool:
    return value is not None and str(value).lower() in ("none", "false", "no", "off")


def _one_line(text: str) -> str:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]", text):
        raise Invalid(
            "this value must be one line, without control characters",
            "Remove the line breaks and control characters.",
        )
    return text


def _seconds(value: Any) -> int:
    match = re.fullmatch(r"([1-9][0-9]{0,5}) ?([smh]?)", str(value))
    if not match:
        raise Invalid(f"`{value}` is not a time limit", "Write seconds, or a time such as 90s, 10m or 1h.")
    return int(match[1]) * {"": 1, "s": 1, "m": 60, "h": 3600}[match[2]]


def _json_types(value: Any) -> Any:
    """Give unquoted scalars a JSON type, but only where that loses nothing: 3.10 stays text."""
    if isinstance(value, dict):
        return {key: _json_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_json_types(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", value):
        return int(value)
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", value) and repr(float(value)) == value:
        return float(value)
    return str(value)


class _OrOneItem:
    """Tells editors that one item may stand for a list of one."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        array = handler(schema)
        return {"anyOf": [array, array["items"]]}


# To an editor `3.11` is a number and `true` a boolean; we read both as text.
Text = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Line = Annotated[Text, AfterValidator(_one_line)]
Words = Annotated[Line, matching(r".*\S.*", "a usable value", "Write some text, or remove the value.")]
Command = Annotated[Text, matching(r"(?s).*\S.*", "a command", "Write a command, or remove the entry.")]
Seconds = Annotated[int, BeforeValidator(_seconds, json_schema_input_type=int | str)]
Many = Annotated[
    tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value), _OrOneItem()
]
PassedThrough = Annotated[dict[str, Any], BeforeValidator(_json_types)]

VariableName = Annotated[
    str,
    matching(
        VARIABLE_NAME, "a variable's name", "Use letters, digits and `_`, and do not start with a digit."
    ),
]
Variables = dict[VariableName, Annotated[Line, BeforeValidator(lambda text: "" if text is None else text)]]
REPOSITORY = r"([A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?/)?[a-z0-9]+(([._/]|__|-+)[a-z0-9]+)*"
Repository = Annotated[
    str,
    matching(
        REPOSITORY,
        "an image's name without a tag",
        "Write a name in lower case, such as registry.example.com/team/my-ops. envforge adds the tags.",
    ),
]
ImageName = Annotated[
    str,
    matching(
        r"([A-Za-z0-9.-]+(:\d+)?/)?[a-z0-9]+([._/-]+[a-z0-9]+)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?",
        "an image name",
        "Write a name in lower case, such as ubuntu:24.04.",
    ),
]
IndexName = Annotated[
    str, matching(r"[a-z0-9]+(-[a-z0-9]+)*", "an index's name", "Use lower-case letters, digits and `-`.")
]
ModuleName = Annotated[
    str,
    matching(
        r"[^\W\d]\w*(\.[^\W\d]\w*)*",
        "a module",
        "Write the name as you would for `python -m`, such as pkg.train.",
    ),
]
ChannelName = Annotated[
    str,
    matching(
        CHANNEL_NAME,
        "a channel's name",
        "Write a name, not a URL. To choose the server, set `conda_mirror` in your config.",
    ),
]
