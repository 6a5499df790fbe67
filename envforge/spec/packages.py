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
        remedy = 'Write a version such as 1.26 or "<2", or any, none, or the URL of a wheel.'
        if not text:  # to YAML, a bare >1 starts an empty block of text
            raise Invalid("this override has no version", f'{remedy} Put a version such as ">1" in quotes.')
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
    """An index that is used only for the packages listed with it."""

    url: Annotated[
        Line,
        AfterValidator(
            lambda url: public_url(url, "Put the URL with the credentials under `indexes` in your config.")
        ),
    ]
    """A simple index, or a page of links whose name ends in .html."""
    packages: Many[Words] = Field(min_length=1)
    """pip requirements to install from this index."""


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
    """uv.lock, poetry.lock or pixi.lock. A pip package gets its version from that file, if compatible."""
    override: dict[PackageName, Override] = {}
    """A version that overrides every pin of that package, even in dependencies. none leaves it out."""
    indexes: dict[IndexName, NamedIndex] = {}
    """Extra indexes, each under a name that you choose. The lock file stores only that name."""

    @field_validator("override", mode="before")
    @classmethod
    def _by_package(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            remedy = 'Write `override: {numpy: "<2"}`.'
            raise Invalid("`override` must map each package's name to a version", remedy)
        return value

    @field_validator("indexes", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        if not isinstance(value, dict) or isinstance(value.get("url"), str) or "://" in "".join(value):
            remedy = 'Write `indexes: {my-index: {url: "https://...", packages: [NAME]}}`.'
            raise Invalid("each index needs a name of your choice, as its key", remedy)
        return value
