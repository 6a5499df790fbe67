"""The editor's breakpoints in native code, and its filters for C++ exceptions."""

from __future__ import annotations

import contextlib
import operator
import re
from collections.abc import Callable, Iterator

import gdb

from ...debug.stops import is_users_throw
from ..protocol import Json
from .variables import text_of

Tell = Callable[[str, Json], None]
_COMPARISONS = {"==": operator.eq, ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class UsersBreakpoint(gdb.Breakpoint):
    """It evaluates its condition itself, since gdb would call `stop` and count a hit whatever that gives."""

    def __init__(self, owner: NativeBreakpoints, wanted: Json, **place: str | int) -> None:
        self.owner, self.wanted, self._hits = owner, wanted, 0
        self.told: Json | None = None
        super().__init__(**place)  # type: ignore[call-overload]
        self.silent = True

    def state(self) -> Json:
        state: Json = {"id": self.wanted["id"], "verified": not self.pending}
        if self.pending:
            message = "The program has not loaded code from this place yet."
            return {**state, "reason": "pending", "message": message}
        places = [location.source for location in self.locations if location.source]
        return {**state, "line": places[0][1]} if places and "line" in self.wanted else state

    def stop(self) -> bool:
        if self.owner.is_muted:
            return False
        try:
            if (condition := self.wanted.get("condition")) and not _without_calls(condition):
                return False
        except gdb.error as error:
            self._print(f"The program stops, because the condition `{condition}` failed: {error}")
            return True
        self._hits += 1
        if not _is_chosen(self._hits, self.wanted.get("hitCondition") or ""):
            return False
        if message := self.wanted.get("logMessage"):
            self._print(re.sub(r"\{([^{}]+)\}", lambda match: _logged(match[1]), message))
        return not message

    def _print(self, text: str) -> None:
        self.owner.tell("output", {"category": "console", "output": f"{text}\n"})


def _without_calls(expression: str) -> gdb.Value:
    """gdb cannot run the program while it decides whether to stop."""
    with gdb.with_parameter("may-call-functions", False):
        return gdb.parse_and_eval(expression)


def _logged(expression: str) -> str:
    try:
        return text_of(_without_calls(expression))
    except gdb.error as error:
        return f"<{error}>"


def _is_chosen(hit: int, condition: str) -> bool:
    """As debugpy reads it: `3`, `>= 3` or `% 3`."""
    match = re.fullmatch(r"\s*(==|[<>]=?|%)?\s*([1-9]\d*)\s*", condition)
    if not match:
        return True
    if match[1] == "%":
        return hit % int(match[2]) == 0
    return bool(_COMPARISONS[match[1] or "=="](hit, int(match[2])))


class Throw(gdb.Breakpoint):
    def __init__(self, owner: NativeBreakpoints, *, anywhere: bool) -> None:
        super().__init__("__cxa_throw", internal=True)
        self._owner, self._anywhere = owner, anywhere

    def stop(self) -> bool:
        return not self._owner.is_muted and (self._anywhere or is_users_throw())


class NativeBreakpoints:
    def __init__(self, tell: Tell) -> None:
        self.tell = tell
        self._groups: dict[str, list[UsersBreakpoint]] = {}
        self._throw: Throw | None = None
        self._mutes = 0
        gdb.events.breakpoint_modified.connect(self._on_change)

    @property
    def is_muted(self) -> bool:
        return self._mutes > 0

    def mute(self, arguments: Json) -> None:
        self._mutes += arguments["by"]

    @contextlib.contextmanager
    def muted(self) -> Iterator[None]:
        self._mutes += 1
        try:
            yield
        finally:
            self._mutes -= 1

    def set_in_file(self, arguments: Json) -> Json:
        path = arguments["source"]["path"]
        self._replace(path, arguments, lambda wanted: {"source": path, "line": wanted["line"]})
        return self.states(path)

    def set_on_functions(self, arguments: Json) -> None:
        self._replace("functions", arguments, lambda wanted: {"function": wanted["name"]})

    def states(self, group: str) -> Json:
        for one in self._groups[group]:
            one.told = one.state()
        return {"breakpoints": [one.told for one in self._groups[group]]}

    def set_exception_filters(self, arguments: Json) -> None:
        if self._throw:
            self._throw.delete()
        filters = arguments["filters"]
        self._throw = Throw(self, anywhere="throwAnywhere" in filters) if filters else None

    def _replace(self, group: str, arguments: Json, place_of: Callable[[Json], Json]) -> None:
        for old in self._groups.pop(group, ()):
            if old.is_valid():  # the console can delete one
                old.delete()
        self._groups[group] = [
            UsersBreakpoint(self, one, **place_of(one)) for one in arguments["breakpoints"]
        ]

    def _on_change(self, changed: gdb.Breakpoint) -> None:
        if isinstance(changed, UsersBreakpoint) and changed.told not in (None, changed.state()):
            changed.told = changed.state()
            self.tell("breakpoint", {"reason": "changed", "breakpoint": changed.told})
