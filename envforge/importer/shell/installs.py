"""What a script's commands, such as `pip install`, install: folders, packages and versions."""

import contextlib
import re
from dataclasses import dataclass, field

from packaging.requirements import InvalidRequirement, Requirement

from envforge.common.files import display_path
from envforge.errors import Place
from envforge.formats.python_project import has_code_to_compile
from envforge.formats.requirement_limits import require_modest
from envforge.importer.findings import Findings
from envforge.importer.launches.paths import HostPaths, absolute, in_workspace
from envforge.importer.launches.placeholders import is_known, readable
from envforge.importer.shell.interpreter import Command
from envforge.importer.versions.hints import conda_hints, label_hints, pip_hints
from envforge.plan.folders import EmptyFolder, refuse_empty

INSTALLING = re.compile(
    r"(\S*python\S* -m |uv |sudo )?(pip3?|conda|mamba|micromamba|apt(-get)?) (-\S+ )*(install|create|env)\b"
)


@dataclass
class Installation:
    is_pip: bool
    folders: list[str] = field(default_factory=list)
    """Each perhaps with extras."""
    files: list[str] = field(default_factory=list)
    """Those that list packages."""
    others: list[str] = field(default_factory=list)
    """Packages, and the values of options."""


def read_installation(words: list[str]) -> Installation:
    verb = next((index for index, word in enumerate(words) if word in ("install", "create", "env")), 0)
    result = Installation(is_pip=any("pip" in word for word in words[:verb]))
    of_a_file = r"-[qUv]*r|--requirement" if result.is_pip else r"-f|--file"
    of_a_folder = r"-[qUv]*e|--editable"
    rest = [word for word in words[verb + 1 :] if words[verb] != "env" or word not in ("create", "update")]
    # An option may be joined to its value.
    joined = re.compile(rf"(--[\w-]+)=(.+)|(?!--)({of_a_file}|{of_a_folder})(.+)")
    rest = [part for word in rest for part in _taken_apart(word, joined)]
    for before, word in zip(["", *rest], rest, strict=False):
        if word.startswith("-"):
            continue
        is_path = re.fullmatch(of_a_folder, before) or re.match(r"\.|[^:]*/", word)
        if "://" not in word and re.fullmatch(of_a_file, before):
            result.files.append(word)
        elif "://" not in word and result.is_pip and is_path:
            result.folders.append(word)
        else:
            result.others.append(word)
    return result


def _taken_apart(word: str, joined: re.Pattern[str]) -> list[str]:
    match = joined.fullmatch(word)
    return [part for part in match.groups() if part] if match else [word]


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
                self.found.hints += label_hints(word, word, place)
            elif not named.is_pip:
                self.found.hints += conda_hints(word, place) if "=" in word else ()
            else:
                with contextlib.suppress(InvalidRequirement):
                    self.found.hints += pip_hints(Requirement(word), place)
        if (named.others and (named.is_pip or not named.files)) or not (named.folders or named.files):
            remedies.append(_LIST_THEM)
        if remedies:
            self.found.log.left_out(place, f"`{command.text}`; {'; '.join(dict.fromkeys(remedies))}")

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
