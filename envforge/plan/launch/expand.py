"""The meaning of `$NAME`, `$$` and paths in a launch entry."""

import posixpath
from dataclasses import dataclass, field

from envforge.formats.variables import Value, Variable, join_literals, sole_variable, tokenize
from envforge.plan.launch.model import WORKSPACE


@dataclass
class Scope:
    certain: set[str]
    """The variables that the container has, and that are not empty."""
    possible: set[str]
    """Those that it may have."""
    base_may_set_any: bool
    own: dict[str, Value] = field(default_factory=dict)
    """The entry's, which later values see."""
    left_out: list[str] = field(default_factory=list)

    def value(self, text: str) -> Value:
        parts: list[str | Variable] = []
        for part in tokenize(text):
            if isinstance(part, Variable) and part.name in self.own:
                parts += self.own[part.name]
            else:
                parts.append(part)
        return join_literals(parts)

    def path(self, text: str) -> Value:
        first, *rest = self.value(text) or ("",)
        if isinstance(first, Variable) or first.startswith("/"):
            return (first, *rest)
        relative = first if rest else posixpath.normpath(first)
        return (WORKSPACE,) if relative == "." and not rest else (WORKSPACE, f"/{relative}", *rest)

    def assign(self, name: str, text: str) -> None:
        is_list = name.endswith("PATH") and "://" not in text
        self.own[name] = self._path_list(text) if is_list else self.value(text)

    def _path_list(self, text: str) -> Value:
        """An empty part would mean the working folder, and the editor has no way to test a variable."""
        parts: list[str | Variable] = []
        for value in filter(None, map(self.value, text.split(":"))):
            only = sole_variable(value)
            if only is None or only in self.certain or ":" not in text:
                parts += [":", *value]
            elif only in self.possible or self.base_may_set_any:
                parts += [":", *value, "/."]
            else:
                self.left_out.append(only)
        return join_literals(parts[1:])
