"""The editor's breakpoints. They outlive a run, and each debugger gets its share when it can take it."""

from __future__ import annotations

import itertools
from pathlib import Path

from .protocol import Json

NATIVE_SUFFIXES = frozenset({
    ".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp",
    ".tcc", ".tpp", ".rs", ".f", ".f90", ".s",
})  # fmt: skip
PYTHON_FILTERS = [
    {"filter": "raised", "label": "Python: raised exceptions", "default": False},
    {"filter": "uncaught", "label": "Python: uncaught exceptions", "default": True},
]
NATIVE_FILTERS = [
    {"filter": "throw", "label": "C++: exceptions from your code", "default": False},
    {"filter": "throwAnywhere", "label": "C++: all exceptions", "default": False},
]
Request = tuple[str, Json]


class Breakpoints:
    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self.for_gdb: dict[str, Request] = {}
        self.for_python: dict[str, Request] = {}
        """Both hold the newest request for each file, for the functions and for the exceptions."""

    def record(self, command: str, arguments: Json) -> str:
        """Returns the request's key. Breakpoints get their ids here, since the debuggers' would clash."""
        if command == "setExceptionBreakpoints":
            options = arguments.get("filterOptions") or ()
            chosen = {*(arguments.get("filters") or ()), *(option["filterId"] for option in options)}
            for share, filters in ((self.for_gdb, NATIVE_FILTERS), (self.for_python, PYTHON_FILTERS)):
                share[command] = command, {"filters": [f["filter"] for f in filters if f["filter"] in chosen]}
            return command
        wanted = [{**one, "id": next(self._ids)} for one in arguments.get("breakpoints") or ()]
        if command == "setFunctionBreakpoints":
            self.for_gdb[command] = self.for_python[command] = command, {"breakpoints": wanted}
            return command
        source = arguments["source"]
        key = str(source.get("path") or source["sourceReference"])
        share = self.for_gdb if Path(key).suffix.lower() in NATIVE_SUFFIXES else self.for_python
        share[key] = command, {"source": source, "breakpoints": wanted}
        return key

    def pending(self, key: str) -> list[Json]:
        """The answer while no debugger has taken them yet."""
        _, arguments = self.for_gdb.get(key) or self.for_python[key]
        return [
            {"id": one["id"], "verified": False, "reason": "pending"} | _only(one, "line")
            for one in arguments.get("breakpoints", ())
        ]

    def has_one_in_a_library(self) -> bool:
        return any(
            key.startswith("/opt/env/") and arguments["breakpoints"]
            for key, (_, arguments) in self.for_python.items()
        )


def _only(values: Json, key: str) -> Json:
    return {key: values[key]} if key in values else {}
