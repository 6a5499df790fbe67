"""What the readers find in the files, before any of it is weighed against the spec."""

from dataclasses import dataclass, field
from pathlib import Path

from envforge.common.text import printable
from envforge.errors import Place
from envforge.importer.launches.candidate import LaunchCandidate
from envforge.importer.packages.indexes import ImportedIndex
from envforge.importer.report import ImportLog
from envforge.importer.secrets import Secrets
from envforge.importer.versions.hints import VersionHint


@dataclass(frozen=True)
class Package:
    key: str
    """Its place in the spec: pip, conda, channels, override or extensions."""
    name: str
    text: str
    place: Place

    @property
    def is_folder(self) -> bool:
        return self.text.startswith(".")


@dataclass
class PackageList:
    """One file's packages. The spec names the file where it can, and else gets a copy of them."""

    path: Path
    reference: tuple[str, str] | None = None
    """The list under `packages` that can name the file, and how."""
    packages: list[Package] = field(default_factory=list)
    obstacle: str | None = None
    """Why the file cannot be used as it is."""
    if_copied: ImportLog = field(default_factory=ImportLog)
    indirect: list[Package] = field(default_factory=list)
    """What the projects that it names depend on."""
    constraints: list[Package] = field(default_factory=list)

    @property
    def everything(self) -> list[Package]:
        return self.packages + self.indirect


@dataclass
class Findings:
    workspace: Path
    given: frozenset[Path] = frozenset()
    """The files that are imported together, resolved."""
    log: ImportLog = field(default_factory=ImportLog)
    hints: list[VersionHint] = field(default_factory=list)
    package_lists: list[PackageList] = field(default_factory=list)
    extensions: list[Package] = field(default_factory=list)
    unisolated: set[str] = field(default_factory=set)
    """Packages that a file says to build without isolation."""
    indexes: list[ImportedIndex] = field(default_factory=list)
    overrides: list[Package] = field(default_factory=list)
    lock_files: list[str] = field(default_factory=list)
    settings: list[Package] = field(default_factory=list)
    """Their keys are apt, env and archs."""
    candidates: list[LaunchCandidate] = field(default_factory=list)
    secrets: Secrets = field(default_factory=Secrets)

    def relative(self, path: Path) -> str | None:
        """None for a path outside the workspace."""
        for absolute in (path.parent.resolve() / path.name, path.resolve()):
            if absolute.is_relative_to(self.workspace) and ".." not in absolute.parts:
                return absolute.relative_to(self.workspace).as_posix()
        return None

    def new_package_list(self, path: Path) -> PackageList:
        relative = self.relative(path)
        package_list = PackageList(path, obstacle="it is outside the workspace")
        if relative and printable(relative) != relative:  # as in a ZIP archive that was made under GBK
            package_list.obstacle = "its name is not valid text in this locale"
        elif relative:
            package_list = PackageList(path, ("files", relative))
        self.package_lists.append(package_list)
        return package_list
