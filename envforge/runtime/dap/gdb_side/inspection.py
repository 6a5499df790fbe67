"""Answers the editor's questions about a program that gdb has stopped."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import gdb

from ...debug.ownership import is_users_source, library_of
from ...debug.python_objects import UNREADABLE, PythonObject
from ...debug.python_stack import python_frames
from ...debug.stack import Entry, Folded, Interpreted, merged_stack, native_frames
from ..protocol import Json, Refused
from .breakpoints import NativeBreakpoints
from .variables import Children, Parts, Shown, parts_of, text_of, type_of

_PAGE = 100
# Above debugpy's numbers, and never used twice, so that a late request cannot get another value.
_IDS = itertools.count(10**6)
_MOVES_THE_PROGRAM = re.compile(
    r"(c|continue|n|next|s|step|si|stepi|ni|nexti|u|until|advance|fin|finish|r|run|start|starti|jump|signal"
    r"|k|kill|detach|attach|q|quit|exit)\b"
)


def switch_to(number: int | None) -> None:
    for thread in gdb.selected_inferior().threads():
        if thread.global_num == number:
            thread.switch()


class Inspector:
    def __init__(self, breakpoints: NativeBreakpoints) -> None:
        self._breakpoints = breakpoints
        self._stacks: dict[int, list[Json]] = {}
        self._frames: dict[int, tuple[int, Entry]] = {}
        self._parts: dict[int, Parts] = {}
        gdb.events.stop.connect(lambda _: self._forget())

    def _forget(self) -> None:
        for known in (self._stacks, self._frames, self._parts):
            known.clear()

    def threads(self, _: Json) -> Json:
        stopped, listed = gdb.selected_thread(), []
        for thread in sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num):
            thread.switch()
            if thread.num == 1:
                listed.append({"id": thread.global_num, "name": "MainThread"})
            elif thread == stopped or not _is_debugpys_thread():
                listed.append({"id": thread.global_num, "name": f"{thread.name} ({thread.ptid[1]})"})
        stopped.switch()
        return {"threads": listed}

    def stack_trace(self, arguments: Json) -> Json:
        thread = arguments["threadId"]
        if thread not in self._stacks:
            switch_to(thread)
            self._stacks[thread] = [self._frame(thread, entry) for entry in merged_stack(native_frames())]
        frames = self._stacks[thread][arguments.get("startFrame") or 0 :]
        return {
            "stackFrames": frames[: arguments.get("levels") or None],
            "totalFrames": len(self._stacks[thread]),
        }

    def _frame(self, thread: int, entry: Entry) -> Json:
        frame: Json = {"id": next(_IDS), "line": 0, "column": 0}
        self._frames[frame["id"]] = thread, entry
        if isinstance(entry, Folded):
            return {**frame, "name": entry.label, "presentationHint": "label"}
        if isinstance(entry, Interpreted):
            name, file, line = entry.python.qualified_name, entry.python.file, entry.python.line
        else:
            place = entry.frame.find_sal()
            name = entry.frame.name() or f"{entry.frame.pc():#x} in {Path(library_of(entry.frame)).name}"
            file, line = place.symtab.fullname() if place.symtab else "", place.line
        frame["name"] = name
        if Path(file).is_file():
            frame |= {"line": line, "column": 1, "source": {"name": Path(file).name, "path": file}}
        if not is_users_source(file):
            frame["presentationHint"] = "subtle"
            if "source" in frame:  # VS Code then folds it
                frame["source"]["presentationHint"] = "deemphasize"
        return frame

    def _select(self, frame: int | None) -> Entry | None:
        if frame is None:
            return None
        if frame not in self._frames:
            raise Refused("The program has left that frame.")
        thread, entry = self._frames[frame]
        switch_to(thread)
        entry.frame.select()
        return entry

    def scopes(self, arguments: Json) -> Json:
        entry, scopes = self._select(arguments["frameId"]), {}
        if isinstance(entry, Interpreted):
            scopes = {"Locals": _without_dunders(entry.python.locals())}
            scopes["Globals"] = _without_dunders(entry.python.globals())
        elif entry and not isinstance(entry, Folded):
            scopes = {"Locals": list(_native_locals(entry.frame))}
        listed = []
        for name, children in scopes.items():
            reference = self._keep(Parts(children.copy))
            listed.append({"name": name, "variablesReference": reference, "expensive": False})
        return {"scopes": listed}

    def variables(self, arguments: Json) -> Json:
        parts, wanted = self._known(arguments), arguments.get("filter")
        children: list[tuple[str, Shown | Parts]] = []
        if parts.named and wanted != "indexed":
            children += _page_of(parts.named)
        if parts.length and wanted != "named":
            start = arguments.get("start") or 0
            if count := arguments.get("count"):
                children += _items(parts, range(start, min(start + count, parts.length)))
            else:  # this editor does not ask for pages
                children += _page_of(lambda: _items(parts, range(start, parts.length)))
        return {"variables": [{"name": name, **self._described(one, "value")} for name, one in children]}

    def evaluate(self, arguments: Json) -> Json:
        entry, expression = self._select(arguments.get("frameId")), arguments["expression"]
        if arguments.get("context") == "repl" and expression.startswith("-exec "):
            return {"result": self._gdb_command(expression.removeprefix("-exec ")), "variablesReference": 0}
        if isinstance(entry, Interpreted):
            try:
                return self._described(entry.python.look_up(expression), "result")
            except LookupError as error:
                raise Refused(str(error)) from None
        may_call = arguments.get("context") != "hover"
        with self._breakpoints.muted(), gdb.with_parameter("may-call-functions", may_call):
            value = gdb.parse_and_eval(expression)
            return self._described(value, "result")

    def _gdb_command(self, command: str) -> str:
        if _MOVES_THE_PROGRAM.match(command.strip()):
            raise Refused("Use the editor's own buttons to run, step or stop the program.")
        with self._breakpoints.muted():
            return gdb.execute(command, to_string=True)

    def set_variable(self, arguments: Json) -> Json:
        parts, name = self._known(arguments), arguments["name"]
        if parts.length and (index := re.fullmatch(r"\[(\d+)\]", name)):
            value: Shown | None = parts.item(int(index[1]))
        else:
            value = next((one for its, one in (parts.named or list)() if its == name), None)
        if not isinstance(value, gdb.Value):
            raise Refused("Only a C++ variable can be changed at a stop in C++.")
        with self._breakpoints.muted():
            value.assign(gdb.parse_and_eval(arguments["value"]))  # type: ignore[no-untyped-call]
        return self._described(value, "value")

    def _known(self, arguments: Json) -> Parts:
        if arguments["variablesReference"] not in self._parts:
            raise Refused("The program has left the scope of that variable.")
        return self._parts[arguments["variablesReference"]]

    def _keep(self, parts: Parts) -> int:
        reference = next(_IDS)
        self._parts[reference] = parts
        return reference

    def _described(self, value: Shown | Parts, key: str) -> Json:
        if isinstance(value, Parts):
            return {key: "", "variablesReference": self._keep(value)}
        described: Json = {key: text_of(value), "type": type_of(value), "variablesReference": 0}
        if parts := parts_of(value):
            described["variablesReference"] = self._keep(parts)
            if parts.length:
                described |= {"indexedVariables": parts.length, "namedVariables": int(bool(parts.named))}
        return described


def _items(parts: Parts, indices: range) -> Children:
    return ((f"[{index}]", parts.item(index)) for index in indices)


def _page_of(children: Callable[[], Children]) -> list[tuple[str, Shown | Parts]]:
    """A variable that is not constructed yet may claim billions of items."""
    page: list[tuple[str, Shown | Parts]] = []
    with contextlib.suppress(*UNREADABLE):
        page.extend(itertools.islice(children(), _PAGE + 1))
    if len(page) > _PAGE:
        page[_PAGE] = "more", Parts(lambda: itertools.islice(children(), _PAGE, None))
    return page


def _without_dunders(names: dict[str, PythonObject]) -> list[tuple[str, Shown]]:
    return [(name, value) for name, value in names.items() if not re.fullmatch(r"__\w+__", name)]


def _native_locals(frame: gdb.Frame) -> Iterator[tuple[str, Shown]]:
    """The arguments first, since a local below the current line is not set yet."""
    symbols: dict[str, gdb.Symbol] = {}
    with contextlib.suppress(RuntimeError):  # the function has no debug information
        block: gdb.Block | None = frame.block()
        while block:
            for symbol in block:
                if (symbol.is_variable or symbol.is_argument) and not symbol.name.startswith("__"):
                    symbols.setdefault(symbol.name, symbol)
            block = None if block.function else block.superblock
    for symbol in sorted(symbols.values(), key=lambda symbol: not symbol.is_argument):
        try:
            yield symbol.name, symbol.value(frame)
        except gdb.error as error:
            yield symbol.name, f"<{error}>"


def _is_debugpys_thread() -> bool:
    with contextlib.suppress(*UNREADABLE):
        files = [frame.file for frame in python_frames()]
        return any("/debugpy/" in file for file in files) and not any(map(is_users_source, files))
    return False
