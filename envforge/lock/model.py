"""The lock's content. Its values end up in build files, so each is held to a strict pattern."""

import re
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from packaging.utils import canonicalize_name
from pydantic import AfterValidator, FailFast, model_validator

from envforge.formats.conda import CHANNEL_NAME
from envforge.formats.validation import Invalid, Section
from envforge.frameworks.model import LOCK_REMEDY, DiscoveredBuild
from envforge.plan.cudnn import CONDA_NAMES
from envforge.plan.model import LockedVersions
from envforge.spec.project import DEFAULT_ENVIRONMENT, Project
from envforge.spec.values import ImageName, Line, matching

FORMAT_VERSION = 2
"""Format 1 is the same without the checksums."""


def _like(pattern: str, what: str) -> AfterValidator:
    return matching(pattern, what, LOCK_REMEDY)


T = TypeVar("T")
# A huge lock could otherwise fill the memory with errors.
Rows = Annotated[tuple[T, ...], FailFast()]
Name = Annotated[str, _like(r"\w[\w.+-]*", "a name")]
VersionText = Annotated[str, _like(r"\w[\w.+!-]*", "a version")]
Sha256 = Annotated[str, _like(r"[0-9a-f]{64}", "a SHA-256 hash")]


class CondaPackage(Section):
    name: Name
    version: VersionText
    channel: Annotated[str, _like(CHANNEL_NAME, "a channel's name")]
    file: Annotated[
        str, _like(r"[\w-]+/\w[\w.+!=-]*-[\w.+!]+-[\w.+=]+\.(conda|tar\.bz2)", "a package's file")
    ]
    sha256: Sha256
    provides: Annotated[dict[Name, VersionText], FailFast()] = {}
    """The Python distributions in it, which pip must leave alone."""


class PipPackage(Section):
    name: Name
    version: VersionText | None = None
    index: Name | None = None
    """The name of the only index that it may come from. Default: the machine's usual ones."""
    file: Annotated[str, _like(r"\w[\w.+!-]*", "a file's name")] | None = None
    url: Annotated[str, _like(r"(git\+)?https?://[!-~]+", "a URL")] | None = None
    """Only where the spec itself gives one; a git URL ends in the commit."""
    ref: Annotated[str, _like(r"[!-~]+", "a git reference")] | None = None
    """The branch or tag that led to the commit."""
    sha256: Sha256 | None = None

    @model_validator(mode="after")
    def _is_pinned(self) -> "PipPackage":
        if not self.is_from_git and not (self.sha256 and (self.url or (self.version and self.file))):
            raise Invalid(f"{self.name} lacks its version, file or hash", LOCK_REMEDY)
        return self

    @property
    def is_from_git(self) -> bool:
        return (self.url or "").startswith("git+")


class LockedExtension(PipPackage):
    """The source of an extension that is not in the workspace."""

    asked: Name
    """A digest of what the spec asked for."""
    distribution: Name | None = None
    """Its own name, where the spec's is only that of its repository."""
    requires: Rows[Line] = ()
    """What it is built and run with."""


class LockedSource(Section):
    """What a framework is built from."""

    url: Annotated[str, _like(r"https?://[!-~]+", "a URL")] | None = None
    """None for a folder."""
    ref: Annotated[str, _like(r"[!-~]+", "a git reference")] | None = None
    """What led to the commit in that repository."""
    commit: Annotated[str, _like(r"[0-9a-f]{40}|[0-9a-f]{64}", "a commit")] | None = None
    """None for an archive, and for a checkout that holds the lock itself."""
    built_with: Rows[Name]
    """The pip packages that are installed before it."""


class CondaPins(Section):
    inputs: Name
    """A digest of what was asked for; the pins are stale when it changes."""
    checksum: Name | None = None
    """Of the packages' names. Only the file has it."""
    packages: Rows[CondaPackage]

    @property
    def provided(self) -> dict[str, str]:
        return {name: version for package in self.packages for name, version in package.provides.items()}


class PipPins(Section):
    inputs: Name
    setup_py: Name | None = None
    """A digest of the projects whose setup.py was run for their dependencies."""
    checksum: Name | None = None
    packages: Rows[PipPackage]


class Pins(Section):
    tools: CondaPins
    conda: CondaPins
    pip: PipPins
    extensions: Rows[LockedExtension] = ()
    source: LockedSource | None = None

    @property
    def names(self) -> set[str]:
        """Of what is in the environment, as pip would spell them."""
        packages: tuple[CondaPackage | PipPackage, ...] = (
            *self.conda.packages,
            *self.pip.packages,
            *self.extensions,
        )
        return {*(canonicalize_name(package.name) for package in packages), *self.conda.provided}

    @property
    def cudnns(self) -> dict[str, str]:
        """Each package of cuDNN, with its version. conda's `cudnn` may be a name for its `libcudnn`."""
        versions = [p.version for p in self.conda.packages if p.name in CONDA_NAMES]
        conda = {"cudnn": versions[0]} if versions else {}
        wheels = (p for p in self.pip.packages if re.fullmatch(r"nvidia-cudnn(-cu\d+)?", p.name))
        return conda | {package.name: str(package.version) for package in wheels}


class LockedFramework(Section):
    name: Name
    version: VersionText
    found: DiscoveredBuild | None = None


class LockedBase(Section):
    image: ImageName
    digest: Annotated[str, _like(r"sha256:[0-9a-f]{64}", "an image digest")] | None = None

    @property
    def reference(self) -> str:
        return f"{self.image}@{self.digest}" if self.digest and "@" not in self.image else self.image


class LockedEnvironment(Section):
    python: VersionText
    framework: LockedFramework | None = None
    base: LockedBase
    platforms: Annotated[dict[str, Pins], FailFast()]

    @property
    def pins(self) -> Pins:
        """Of one that `Lock.of` has narrowed to a platform."""
        (pins,) = self.platforms.values()
        return pins

    @property
    def locked(self) -> LockedVersions:
        if self.framework is None:
            return LockedVersions(self.python)
        return LockedVersions(
            self.python, (self.framework.name, self.framework.version), self.framework.found
        )


class Lock(Section):
    version: int = 1
    """Of the file that it was read from."""
    environments: Annotated[dict[str, LockedEnvironment], FailFast()]

    @model_validator(mode="before")
    @classmethod
    def _is_ours(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not isinstance(data.get("environments"), dict):
            raise Invalid(
                "this is not an envforge lock",
                "If the file belongs to another tool, rename the spec. " + LOCK_REMEDY,
            )
        return data

    def of(self, project: Project) -> LockedEnvironment | None:
        """Its environment, with the pins of its platform alone."""
        environment, platform = self.environments.get(project.environment), str(project.platform)
        if environment is None or platform not in environment.platforms:
            return None
        return environment.model_copy(update={"platforms": {platform: environment.platforms[platform]}})

    def nearest(self, project: Project) -> LockedEnvironment | None:
        """Its own; or that of its name before a list was added to the matrix, or taken away."""
        own = _words(project.environment)
        names = [name for name in self.environments if _words(name) <= own or _words(name) >= own]
        if project.environment in names:
            names = [project.environment]
        name = min(names, key=lambda name: len(_words(name) ^ own), default=None)
        return self.of(replace(project, environment=name)) if name else None

    def locked(self, project: Project) -> LockedVersions:
        environment = self.environments.get(project.environment) or self.nearest(project)
        return environment.locked if environment else LockedVersions()


def _words(environment: str) -> set[str]:
    return set(environment.split("-")) - {DEFAULT_ENVIRONMENT}


NO_LOCK = Lock(environments={})
