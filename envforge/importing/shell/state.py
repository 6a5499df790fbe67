"""What a shell knows at one point of a script."""

import re
from dataclasses import dataclass, field, replace

from envforge.common import layout
from envforge.importing.launches.paths import absolute
from envforge.importing.launches.text import readable, variable, variables_in

# Any other variable that the script does not set is taken to be unset where it has a default.
_INHERITED = ("PATH", "HOME", "CONDA_PREFIX")


@dataclass
class State:
    script: str
    """$0."""
    cwd: str = layout.WORKSPACE
    pushed: tuple[str, ...] = ()
    """pushd's stack, newest first."""
    values: dict[str, list[str]] = field(default_factory=dict)
    """Each is an array, as in bash."""
    exported: dict[str, None] = field(default_factory=dict)
    arguments: list[str] | None = None
    """None for the script that is imported, whose arguments nobody has given."""
    shifted: int = 0
    stand_ins: dict[str, str] = field(default_factory=dict)
    exports_all: bool = False
    has_ended: bool = False
    has_exited: bool = False
    """Whether it was `exit` that ended it, and not `return`."""

    def copy(self) -> "State":
        return replace(self, values=dict(self.values), exported=dict(self.exported))

    def change_folder(self, command: str, folder: str | None) -> None:
        """As cd, pushd or popd."""
        left = self.cwd
        if folder:
            self.cwd = absolute(folder, left)
        elif command == "cd":
            self.cwd = "".join(self.values.get("OLDPWD", [left]))
        elif self.pushed:
            self.cwd, self.pushed = self.pushed[0], self.pushed[1:]
        if command == "pushd":
            self.pushed = (left, *self.pushed)
        self.values["OLDPWD"] = [left]

    def lookup(self, name: str) -> list[str] | None:
        """None if the script has not set it."""
        arguments = self.arguments or []
        if name in ("0", "BASH_SOURCE"):
            return [self.script]
        if name.isdigit():
            return arguments[int(name) - 1 : int(name)] or (None if self.arguments is None else [])
        if name in ("@", "*"):
            return arguments
        if name == "#" and self.arguments is not None:
            return [str(len(arguments))]
        if name == "PWD":
            return [self.cwd]
        return self.values.get(name, [variable(name)] if name in _INHERITED else None)

    def stand_in(self, name: str, what: str) -> str:
        """A variable in place of a value that only running the script would tell."""
        name = re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
        while self.stand_ins.setdefault(name, what) != what:
            name += "_"
        return variable(name)

    def as_typed(self, text: str) -> str:
        """For a message: with the script's own words in place of the names that we made up."""
        for name in variables_in(text):
            if (what := self.stand_ins.get(name, "")).startswith("`"):
                text = text.replace(variable(name), what[1:-1])
        return readable(text)

    @property
    def environment(self) -> dict[str, str]:
        return {name: "".join(self.values[name][:1]) for name in self.exported if name in self.values}
