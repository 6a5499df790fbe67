"""The spec's keys. Their docstrings become the descriptions in the JSON Schema."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, field_validator, model_validator

from envforge.common.platforms import AMD64, PLATFORMS
from envforge.formats.validation import Invalid, Section
from envforge.spec.compatibility import Compatibility
from envforge.spec.container import Container
from envforge.spec.cuda import AUTO, Cuda, Cudnn
from envforge.spec.extension import Extensions
from envforge.spec.framework import Framework, FrameworkSpec
from envforge.spec.launch import LaunchEntry
from envforge.spec.matrix import Matrix
from envforge.spec.packages import Packages
from envforge.spec.source_build import BuildFromSource
from envforge.spec.values import (
    Command,
    ImageName,
    Many,
    PassedThrough,
    Repository,
    Seconds,
    Text,
    Variables,
    Words,
    one_of,
)

SCHEMA_FILE = Path(__file__).with_name("envforge.schema.json")
"""`make schema` writes it, so that no new pydantic changes what is rendered."""


FORMAT_VERSION = 1
FRAMEWORK_KEYS = ("torch", "paddle")


def _python_version(text: str) -> str:
    if match := re.fullmatch(r"(?i)(?:python|py|v)? ?(\d\.\d{1,2}(?:\.\d{1,2})?)", text, re.ASCII):
        return match[1]
    if match := re.fullmatch(r"(?i)(?:py|cp)3(\d{1,2})", text, re.ASCII):
        return f"3.{match[1]}"
    raise Invalid(f"`{text}` is not a Python version", "Write a version such as 3.11 or 3.11.9.")


def _platform(text: str) -> str:
    for name, platform in PLATFORMS.items():
        if text.lower().removeprefix("linux/").removesuffix("/v8") in (platform.arch, platform.machine):
            return name
    raise Invalid(f"`{text}` is not a platform that envforge knows", "Write linux/amd64 or linux/arm64.")


class UserTest(Section):
    """A command that must succeed in the image, on a copy of the workspace."""

    name: Words
    """The check is called test:<name>."""
    run: Command
    """A bash command."""
    timeout: Seconds = 600
    """Seconds, or a time such as 10m."""
    gpus: int = Field(0, ge=0)
    """How many GPUs the test needs. The test is skipped on a machine with fewer GPUs."""


class Spec(Section):
    """An envforge environment. Every key is optional."""

    version: int = FORMAT_VERSION
    """The version of the spec format."""
    name: Words | None = None
    """Names the image and the container. Default: the folder's name."""
    image: Repository | None = None
    """The name of the images, without a tag. --push sends them to this name. Default: envforge/<name>."""
    platforms: Annotated[Many[Annotated[str, AfterValidator(_platform)]], Field(min_length=1)] = (str(AMD64),)
    """linux/amd64, linux/arm64 or both."""
    python: Annotated[Text, AfterValidator(_python_version)] | None = None
    """3.11 or 3.11.9."""
    torch: Framework = None
    """The PyTorch release."""
    paddle: Framework = None
    """The Paddle release."""
    cuda: Cuda = None
    """12.4, or auto for the framework's default CUDA build. Omit it or write none for a CPU image."""
    cudnn: Cudnn = AUTO
    """9 or 8.9. Default: the version that the framework's build needs."""
    build_from_source: BuildFromSource = None
    """true to compile the framework from source, or a mapping with the settings for that build."""
    base: ImageName | None = None
    """Any Debian or Ubuntu image. Default: debian:12-slim."""
    compiler: Annotated[
        str,
        one_of(
            r"(gcc|clang)(-[1-9]\d?)?|system", "a compiler", "Write gcc, clang, gcc-12, clang-19 or system."
        ),
    ] = "gcc"
    """gcc or clang from conda-forge, with an optional major version (gcc-12); or system, the base's g++."""
    fast_compile: bool = True
    """false to run the compiler directly, with no precompiled header and no ccache."""
    clangd: bool = False
    """true to have clangd in the image, for completion in any editor."""
    packages: Packages = Packages()
    extensions: Extensions = ()
    """Packages to compile against the framework: folders, source packages and git URLs."""
    env: Variables = {}
    """Variables set in the image. $NAME expands, and $$ is a dollar sign."""
    post_install: Many[Command] = ()
    """bash commands, run as root after the packages. They do not see the workspace."""
    container: Container = Container()
    devcontainer: PassedThrough = {}
    """Merged into devcontainer.json."""
    tests: tuple[UserTest, ...] = ()
    """Your own checks."""
    launch: tuple[LaunchEntry, ...] = ()
    """Entries for launch.json. Default: a set for the current file."""
    skip_checks: dict[str, Words] = {}
    """A check's id, and the reason for skipping it."""
    compatibility: Compatibility = Compatibility()
    matrix: Matrix | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_framework(cls, data: Any) -> Any:
        named = [key for key in data if key in FRAMEWORK_KEYS] if isinstance(data, dict) else []
        if len(named) > 1:
            remedy = (
                "The libraries of the two frameworks conflict. "
                "Remove one framework, or give each framework a spec in a separate folder."
            )
            raise Invalid("a spec can have torch or paddle, but not both", remedy, key=named[1])
        if named and data[named[0]] is None:
            raise Invalid(f"`{named[0]}` has no version", "Write a version, or `latest`.", key=named[0])
        return data

    @field_validator("devcontainer")
    @classmethod
    def _stay_with_compose(cls, settings: dict[str, Any]) -> dict[str, Any]:
        for key in ("image", "build", "dockerFile", "service", "runArgs", "appPort", "workspaceMount"):
            if key in settings:
                remedy = "The container is a compose service: use the spec's `base` or `container` instead."
                raise Invalid(f"`{key}` cannot be set in devcontainer.json", remedy, key=key)
        return settings

    @property
    def framework(self) -> tuple[str, FrameworkSpec] | None:
        return next(((key, getattr(self, key)) for key in FRAMEWORK_KEYS if getattr(self, key)), None)


class PersonalSpec(Section):
    """envforge.local.yaml: one person's additions."""

    version: int = FORMAT_VERSION
    container: Container = Container()
