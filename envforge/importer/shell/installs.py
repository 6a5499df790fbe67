"""What a script installs: folders to compile, clues to versions, and packages to tell the user of."""

import contextlib
from dataclasses import dataclass, field

from packaging.requirements import InvalidRequirement, Requirement

from envforge.common.files import display_path
from envforge.errors import Place
from envforge.formats.python_project import has_code_to_compile
from envforge.formats.requirement_limits import require_modest
from envforge.importer.clues import conda_clues, label_clues, pip_clues
from envforge.importer.findings import Findings
from envforge.importer.launches.paths import HostPaths, absolute, in_workspace
from envforge.importer.launches.text import is_known, readable
from envforge.importer.shell.flow import Command
from envforge.importer.shell.install_command import read_installation
from envforge.plan.folders import EmptyFolder, refuse_empty

_LIST_THEM = "list its packages under `packages`"


@dataclass
class Installs:
    found: Findings
    folders: list[tuple[str, str, Place]] = field(default_factory=list)
    """Those that it compiles, relative to the workspace, and their extras."""

    def note_installation(self, command: Command, cwd: str) -> None:
        named, place, remedies = read_installation(command.words), command.place, []
        for folder, bracket, extras in (word.partition("[") for word in named.folders):
            if not self.take_folder(absolute(folder, cwd), place, bracket + extras):
                remedies.append(_LIST_THEM)
        for file in named.files:
            relative = self._relative(absolute(file, cwd))
            path = self.found.workspace / (relative or "")
            if path.resolve() not in self.found.given:
                remedies.append(
                    f"import {display_path(path) if relative else readable(file)} for its packages"
                )
        for word in filter(is_known, named.others):
            require_modest(word, place)
            if "://" in word:
                self.found.clues += label_clues(word, word, place)
            elif not named.is_pip:
                self.found.clues += conda_clues(word, place) if "=" in word else ()
            else:
                with contextlib.suppress(InvalidRequirement):
                    self.found.clues += pip_clues(Requirement(word), place)
        if (named.others and (named.is_pip or not named.files)) or not (named.folders or named.files):
            remedies.append(_LIST_THEM)
        if remedies:
            self.found.remarks.left_out(place, f"`{command.text}`; {'; '.join(dict.fromkeys(remedies))}")

    def take_folder(self, folder: str, place: Place, extras: str = "") -> bool:
        """Whether the folder is seen to, as an extension or as one that is empty."""
        relative, workspace = self._relative(folder), self.found.workspace
        if not relative:
            return False
        try:
            refuse_empty(workspace / relative, workspace)
        except EmptyFolder:
            pass  # reading it gives the remedy
        else:
            if not has_code_to_compile(workspace / relative):
                return False
        self.folders.append((relative, extras, place))
        return True

    def _relative(self, path: str) -> str | None:
        return in_workspace(HostPaths(self.found.workspace).mapped(path)) if is_known(path) else None
