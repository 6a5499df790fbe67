"""The `packages:` section."""

import re
from typing import Annotated, Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from envforge.formats.validation import Invalid, Section
from envforge.spec.values import ChannelName, IndexName, Line, Many, Words, is_off, matching, public_url

LEFT_OUT = "none"


def _override(text: str) -> str:
    """What follows the name in a pip requirement, or `none`."""
    if is_off(text):
        return LEFT_OUT
    if text.lower() in ("any", "*"):
        return ""
    if "://" in text:
        return f" @ {text.removeprefix('@').strip()}"
    # As everywhere in a spec, 1.26 is the newest 1.26.x.
    bare = re.fullmatch(r"v?(\d+(\.\d+)*)(.*)", text, re.ASCII)
    try:
        limits = str(SpecifierSet(f"=={bare[1]}{bare[3] or '.*'}" if bare else text))
    except InvalidSpecifier:
        limits = ""
    if not limits:
        remedy = 'Write one like 1.26, "<2", any, none, or the URL of a wheel.'
        if not text:  # to YAML, a bare >1 starts an empty block of text
            raise Invalid("this override has no version", f'{remedy} Put one like ">1" in quotes.')
        raise Invalid(f"`{text}` is not a version", remedy)
    return limits


AptPackage = Annotated[
    str,
    matching(
        r"[a-z0-9][a-z0-9+.-]+(:[a-z0-9]+)?(=[\w.+~:*-]+)?", "an apt package", "Write NAME or NAME=VERSION."
    ),
]
PackageName = Annotated[
    str, matching(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", "a package's name", "Write NAME: VERSION.")
]
Override = Annotated[Line, BeforeValidator(lambda text: text or ""), AfterValidator(_override)]


class NamedIndex(Section):
    """An index that some packages come from, and that no other package does."""

    url: Annotated[
        Line,
        AfterValidator(
            lambda url: public_url(url, "Put the URL that has them under `indexes` in your config.")
        ),
    ]
    """A simple index, or a page of links whose name ends in .html."""
    packages: Many[Words] = Field(min_length=1)
    """pip requirements to install from it."""


class Packages(Section):
    """What to install beside the framework and the tools."""

    apt: Many[AptPackage] = ()
    """Debian or Ubuntu packages."""
    conda: Many[Words] = ()
    """conda packages, such as ffmpeg or numpy=1.26."""
    channels: Many[ChannelName] = ()
    """conda channels to search after conda-forge."""
    pip: Many[Words] = ()
    """pip requirements, or a project in the workspace such as .[dev]."""
    files: Many[Words] = ()
    """requirements.txt or environment.yml files, relative to the workspace."""
    versions_from: Many[Words] = ()
    """uv.lock, poetry.lock or pixi.lock. A pip package gets its version from there, where that fits."""
    override: dict[PackageName, Override] = {}
    """A version that overrules every pin of that package, a dependency's too; none leaves it out."""
    indexes: dict[IndexName, NamedIndex] = {}
    """By a name of your choice, which is all that the lock holds."""

    @field_validator("override", mode="before")
    @classmethod
    def _by_package(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            remedy = 'Write `override: {numpy: "<2"}`.'
            raise Invalid("`override` maps each package's name to a version", remedy)
        return value

    @field_validator("indexes", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        if not isinstance(value, dict) or isinstance(value.get("url"), str) or "://" in "".join(value):
            remedy = 'Write `indexes: {my-index: {url: "https://...", packages: [NAME]}}`.'
            raise Invalid("each index needs a name of your choice, as its key", remedy)
        return value
