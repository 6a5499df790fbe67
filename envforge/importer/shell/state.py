"""What a shell knows at one point of a script."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from envforge.common import layout
from envforge.importer.launches.paths import absolute
from envforge.importer.launches.placeholders import ALWAYS_SET, readable, variable, variables_in
from envforge.importer.secrets import Secrets
from envforge.importer.shell.syntax import ShellSource

# Any other variable that the script does not set is taken to be unset where it has a default.
INHERITED = ("PATH", "HOME", "CONDA_PREFIX")
USUAL_SEPARATORS = " \t\n"
# What a statement may change, besides a variable.
EVERYTHING, ARGUMENTS, FOLDER, RETURN = "*", "@", ".", "return early"
# bash changes these by itself.
_DYNAMIC = re.compile(
    r"S?RANDOM|SECONDS|LINENO|EPOCH(SECONDS|REALTIME)|PIPESTATUS|FUNCNAME|E?UID|PPID|GROUPS|_|BASH(PID|OPTS)?"
    r"|BASH_(ALIASES|ARG[CV]|ARGV0|CMDS|COMMAND|EXECUTION_STRING|LINENO|MONOSECONDS|REMATCH|SOURCE|SUBSHELL)"
    r"|BASH_VERS(INFO|ION)"
)


class AnyWords(str):
    """An unknown word that bash may turn into none or several, so that later positions are unknown too."""


class Pattern(AnyWords):
    """A word such as *.yaml or {a,b}, as it is written."""


def is_counted(words: list[str]) -> bool:
    return not any(isinstance(word, AnyWords) for word in words)


@dataclass
class ShellState:
    script: str
    """$0."""
    cwd: str = layout.WORKSPACE
    secrets: Secrets = field(default_factory=Secrets)
    pushed: tuple[str, ...] = ()
    """pushd's stack, newest first."""
    values: dict[str, list[str]] = field(default_factory=dict)
    """Each is an array, as in bash."""
    exported: dict[str, None] = field(default_factory=dict)
    shadowed: dict[str, list[str] | None] | None = None
    """In a function: what its local variables were outside it."""
    opaque: dict[str, str] = field(default_factory=dict)
    """The variables that an assignment makes unknown, as after `declare -i`, each with the reason."""
    functions: dict[str, tuple[ShellSource, Node]] = field(default_factory=dict)
    arguments: list[str] | None = None
    """None for the script that is imported, whose arguments nobody has given."""
    shifted: int = 0
    stand_ins: dict[str, str] = field(default_factory=dict)
    exports_all: bool = False
    ended_by: str | None = None
    """exit, return, break or continue."""
    may_have_returned: bool = False

    def copy(self) -> "ShellState":
        return replace(self, values=dict(self.values), exported=dict(self.exported))

    def child(self, script: str, arguments: list[str], env: dict[str, str]) -> "ShellState":
        """That of another shell, which this one starts."""
        child = ShellState(script, self.cwd, self.secrets, functions=self.functions, stand_ins=self.stand_ins)
        child.arguments = arguments
        child.export(self.environment | env)
        child.values.pop("IFS", None)
        return child

    def assign(self, name: str, values: list[str]) -> None:
        if why := self.opaque.get(name) or self.opaque.get(EVERYTHING):
            self.forget([name], why)
        else:
            self.values[name] = [self.secrets.of_variable(name, value) for value in values]
        if self.exports_all or name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH"):
            self.exported[name] = None

    def export(self, env: dict[str, str]) -> None:
        for name, value in env.items():
            self.assign(name, [value])
            self.exported[name] = None

    def forget(self, names: Iterable[str], after: str) -> None:
        """Makes unknown what a construct that is not modelled may have changed."""
        affected = set(names)
        if EVERYTHING in affected:
            affected |= self.values.keys() - {"OLDPWD"}
        self.may_have_returned |= RETURN in affected
        if ARGUMENTS in affected:
            self.arguments = [AnyWords(self.stand_in("ARGS", f"the arguments after {after}"))]
        if FOLDER in affected:
            self.cwd, self.pushed = self.stand_in("FOLDER", f"the working folder after {after}"), ()
            self.values.pop("PWD", None)
            affected.add("OLDPWD")
        for name in sorted(filter(str.isidentifier, affected)):
            if name not in self.secrets.variables or self.values.get(name) != [variable(name)]:
                self.values[name] = [AnyWords(self.stand_in(name, f"the value of {name} after {after}"))]

    def make_opaque(self, names: set[str], after: str) -> None:
        """For what changes the meaning of later assignments too."""
        self.forget(names, after)
        self.opaque = self.opaque | dict.fromkeys(names, after)

    def differences_from(self, other: "ShellState") -> Iterator[str]:
        """For a note on which branch was taken."""
        for name in {**self.values, **other.values}:
            if name != "OLDPWD" and self.values.get(name) != other.values.get(name):
                yield f"{name}={self.as_typed(' '.join(self.values.get(name, ())))}"
        parts = {
            "the working folder": self.cwd != other.cwd,
            "the arguments": (self.arguments, self.shifted) != (other.arguments, other.shifted),
            "the functions": self.functions != other.functions,
            "the exported variables": any(
                self.values.get(name) == other.values.get(name)
                for name in self.exported.keys() ^ other.exported.keys()
            ),
            "the local variables": self.shadowed != other.shadowed,
        }
        yield from (part for part, differs in parts.items() if differs)

    def change_folder(self, command: str, folder: str | None) -> None:
        """As `cd FOLDER`, `cd -`, `pushd FOLDER` or `popd`."""
        left = self.cwd
        if command == "popd":
            self.cwd, self.pushed = self.pushed[0], self.pushed[1:]
        elif folder == "-":
            self.cwd = "".join(self.values.get("OLDPWD", [left]))
        else:
            self.cwd = absolute(folder or variable("HOME"), left)
        if command == "pushd":
            self.pushed = (left, *self.pushed)
        self.values["OLDPWD"] = [left]
        self.values.pop("PWD", None)

    def lookup(self, name: str) -> list[str] | None:
        """None if the script has not set it."""
        arguments = self.arguments or []
        if name == "0":
            return [self.script]
        if re.fullmatch(r"[1-9][0-9]{0,5}", name):
            if not is_counted(arguments[: int(name)]):
                return [AnyWords(self.stand_in(f"ARG{name}", f"`${name}`"))]
            return arguments[int(name) - 1 : int(name)] or (None if self.arguments is None else [])
        if name in ("@", "*"):
            return arguments
        if name == "#" and self.arguments is not None and is_counted(arguments):
            return [str(len(arguments))]
        if not name.isidentifier() or _DYNAMIC.fullmatch(name):
            return [AnyWords(self.stand_in(name if name.isidentifier() else "SHELL_STATE", f"`${name}`"))]
        if name in self.values:
            return self.values[name]
        if name in INHERITED:
            return [variable(name)]
        return {"PWD": [self.cwd], "IFS": [USUAL_SEPARATORS]}.get(name)

    def stand_in(self, name: str, what: str) -> str:
        """A variable in place of a value that only running the script would tell."""
        name = re.sub(r"\W|^(?=\d)|^$", "_", name[:80], flags=re.ASCII)
        if name in ALWAYS_SET:
            name += "_"
        while self.stand_ins.setdefault(name, what) != what:
            name += str(len(self.stand_ins)) if name.endswith("___") else "_"
        return variable(name)

    def without_patterns(self, words: list[str]) -> list[str]:
        """For words that are stored, since a note on a pattern would be lost on their way."""
        return [
            AnyWords(self.stand_in("MATCHES", f"`{word}`")) if isinstance(word, Pattern) else word
            for word in words
        ]

    def as_typed(self, text: str) -> str:
        """For a message: with the script's own words in place of the names that we made up."""
        for name in set(variables_in(text)):
            if (what := self.stand_ins.get(name, "")).startswith("`"):
                text = text.replace(variable(name), what[1:-1])
        return readable(text)

    @property
    def environment(self) -> dict[str, str]:
        return {name: self.values[name][0] for name in self.exported if self.values.get(name)}
