"""The editor's ${...} variables, and the shell's that people write in their place."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Any

from envforge.common import layout
from envforge.errors import InputError, Place
from envforge.importer.launches.candidate import Unusable
from envforge.importer.launches.placeholders import readable, variable
from envforge.runtime.common.variables import VARIABLE_NAME

_MAX_INSERTED = 100_000
_REFERENCE = re.compile(rf"\$\{{([^}}]{{0,200}})\}}|\$({VARIABLE_NAME})")
# The editor leaves these as they are, which nobody means. Any other $NAME is taken for text.
_MEANT_TO_EXPAND = re.compile(r"\w*PATH|PWD|HOME|CONDA_PREFIX|CUDA_HOME")
_OF_THE_OPEN_FILE = re.compile(r"(file|relativeFile|selectedText|lineNumber)([A-Z]\w*)?")


@dataclass
class EditorValues:
    folder: str
    """The editor's workspace folder, as the container has it."""
    folder_name: str
    inputs: dict[str, str]
    """The default of each input that the editor would ask for."""
    place: Place
    corrected: list[str] = field(default_factory=list)
    defaults_taken: list[str] = field(default_factory=list)
    _inserted: int = 0

    def text(self, value: Any) -> str:
        if isinstance(value, dict | list) or value is None or "\0" in str(value):
            raise Unusable("one of its values is not text")
        return _REFERENCE.sub(self._replaced, str(value).lower() if isinstance(value, bool) else str(value))

    def path(self, value: Any) -> str:
        return re.sub(r"^~(?=/|$)", variable("HOME"), self.text(value).replace("\\", "/"))

    def for_shell(self, command: str) -> str:
        """In a command, the shell's own variables stay."""

        def replaced(match: re.Match[str]) -> str:
            if match[2] or not self._is_the_editors(match[1]):
                return match[0]
            return readable(self._replaced(match))

        return _REFERENCE.sub(replaced, command)

    def _is_the_editors(self, name: str) -> bool:
        has_prefix = re.match(r"(env|input|command|config|workspaceFolder):", name)
        return bool(name in self._fixed or has_prefix or _OF_THE_OPEN_FILE.fullmatch(name))

    @property
    def _fixed(self) -> dict[str, str]:
        return {
            **dict.fromkeys(("workspaceFolder", "workspaceRoot", "cwd"), self.folder),
            **dict.fromkeys(("pathSeparator", "/"), posixpath.sep),
            **dict.fromkeys(("command:python.interpreterPath", "config:python.pythonPath"), layout.PYTHON),
            "config:python.defaultInterpreterPath": layout.PYTHON,
            "workspaceFolderBasename": self.folder_name,
            "userHome": variable("HOME"),
        }

    def _replaced(self, match: re.Match[str]) -> str:
        name = match[2] or match[1]
        kind, _, rest = name.partition(":")
        if _MEANT_TO_EXPAND.fullmatch(name):
            self.corrected.append(match[0])
            return variable(name)
        if match[2] or not self._is_the_editors(name):
            return match[0]
        if name in self._fixed or kind == "workspaceFolder":
            return self._fixed.get(name, self.folder)
        if kind == "env" and re.fullmatch(VARIABLE_NAME, rest):
            return variable(rest)
        if kind == "input" and rest in self.inputs:
            self.defaults_taken.append(match[0])
            self._inserted += len(self.inputs[rest])
            if self._inserted > _MAX_INSERTED:
                cause = f"the inputs make this entry longer than {_MAX_INSERTED:,} characters"
                raise InputError(cause, "Shorten their defaults.", place=self.place)
            return self.inputs[rest]
        raise Unusable(f"only the editor knows the value of {match[0]}")
