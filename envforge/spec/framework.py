"""The `torch:` and `paddle:` keys."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from envforge.common.text import suggest
from envforge.formats.validation import Invalid, Section
from envforge.spec.values import Line, Many, Text, Words

SourceKind = Literal["wheel", "conda-forge", "nightly", "index", "file", "source"]
_NAMED_SOURCES: dict[str, SourceKind] = {"wheel": "wheel", "conda-forge": "conda-forge", "nightly": "nightly"}


def _version(text: str) -> str:
    if not re.fullmatch(r"latest|v?\d{1,4}(\.\d{1,4}){0,2}((\.dev|a|b|rc)\d{1,8})?", text.lower(), re.ASCII):
        remedy = "Write a version such as 2.6 or 2.6.0, or `latest`."
        if "+" in text or ".post" in text:
            remedy = "Write only the release, such as 2.6.0. The `cuda` key chooses the build."
        raise Invalid(f"`{text}` is not a release", remedy)
    return text.lower().removeprefix("v")


def _source(text: str) -> str:
    if text.lower() in _NAMED_SOURCES:
        return text.lower()
    if text.startswith(("https://", "http://")):
        if re.match(r"\w+://[^/]*@", text):
            remedy = (
                "The credentials would be written to the Dockerfile. Download the wheel, and name that file."
            )
            raise Invalid("this URL contains credentials", remedy)
        if not re.fullmatch(r"\w+://[A-Za-z0-9][\w.:-]*(/[\w./%+~=,:@-]*)?", text, re.ASCII):
            remedy = (
                "Remove any `?` or `#` part, and percent-encode special characters, such as %20 for a space."
            )
            raise Invalid(f"`{text}` is not the URL of an index or a wheel", remedy)
    elif not text.endswith(".whl"):
        remedy = f"{suggest(text, _NAMED_SOURCES)}\nYou can also give the URL of an index, or a .whl file."
        raise Invalid(f"`{text}` is not a source", remedy)
    return text


class FrameworkSpec(Section):
    """A framework in its long form."""

    version: Annotated[Text, AfterValidator(_version)] = "latest"
    """2.6.0, 2.6 for the newest 2.6.x, or latest. The lock file then pins the exact version."""
    source: Annotated[Line, AfterValidator(_source)] = Field("wheel", alias="from")
    """wheel, conda-forge, nightly, the URL of an index, or the path or URL of a wheel."""
    companions: Many[Annotated[Words, AfterValidator(str.lower)]] = Field((), alias="with")
    """Packages that are built for one release of the framework, such as torchvision."""

    @property
    def kind(self) -> SourceKind:
        return _NAMED_SOURCES.get(self.source, "file" if self.source.endswith(".whl") else "index")


Framework = Annotated[
    FrameworkSpec | None,
    BeforeValidator(
        lambda value: {"version": value} if isinstance(value, str) else value,
        json_schema_input_type=FrameworkSpec | Text,
    ),
]
