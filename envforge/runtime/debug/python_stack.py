"""The current thread's Python frames and their variables, read from memory."""

from __future__ import annotations

import ast
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import gdb

from .memory import address_of, read
from .python_objects import PythonObject, bytes_at, cast, has, member, text_at
from .tensor_text import Tensor

_MAX_FRAMES = 1000
# From this owner on, a frame is the interpreter's own, and runs no Python.
_OWNED_BY_C = 3
_IS_FUNCTION = 1  # CO_OPTIMIZED


@dataclass(frozen=True, eq=False)
class PythonFrame:
    file: str
    line: int
    function: str
    _frame: gdb.Value
    _code: gdb.Value

    @property
    def qualified_name(self) -> str:
        return text_at(int(member(self._code, "co_qualname", "co_name")))

    def globals(self) -> dict[str, PythonObject]:
        return PythonObject(int(self._frame["f_globals"])).names()

    def locals(self) -> dict[str, PythonObject]:
        frame, code = self._frame, self._code
        if not int(code["co_flags"]) & _IS_FUNCTION:  # the body of a module or a class
            return PythonObject(int(frame["f_locals"])).names() if frame["f_locals"] else {}
        groups = ["co_localsplusnames"]
        if not has(code, groups[0]):
            groups = ["co_varnames", "co_cellvars", "co_freevars"]
        tuples = [PythonObject(int(code[group])) for group in groups]
        names = [text_at(one.item(index).address) for one in tuples for index in range(one.length())]
        slots = address_of(member(frame, "localsplus", "f_localsplus"))
        found = {}
        for index, name in enumerate(names):
            # From 3.14 on a slot has flags in its low bits.
            if address := read("P", slots + 8 * index) & ~3:
                found[name] = PythonObject(address).without_cell()
        return {name: value for name, value in found.items() if value.address}

    def look_up(self, expression: str) -> PythonObject | Tensor | str:
        """Raises LookupError for what cannot be had without running Python."""
        try:
            return self._look_up(ast.parse(expression.strip(), mode="eval").body)
        except (SyntaxError, ValueError):
            raise LookupError(_ONLY_MEMORY) from None

    def _look_up(self, node: ast.expr) -> PythonObject | Tensor | str:
        if isinstance(node, ast.Name):
            if found := self.locals().get(node.id) or self.globals().get(node.id):
                return found
            raise LookupError(f"The name `{node.id}` is not defined in this frame.")
        if not isinstance(node, ast.Attribute | ast.Subscript):
            raise LookupError(_ONLY_MEMORY)
        owner = self._look_up(node.value)
        if isinstance(owner, PythonObject):
            owner = owner.tensor() or owner
        if isinstance(node, ast.Attribute):
            return _attribute(owner, node.attr)
        return _item(owner, ast.literal_eval(node.slice))


_ONLY_MEMORY = "Python cannot run while the program is stopped in C++. Write a name, an attribute or an item."


def _attribute(owner: PythonObject | Tensor | str, name: str) -> PythonObject | str:
    if isinstance(owner, Tensor) and name in ("shape", "dtype", "device"):
        return str(list(owner.shape) if name == "shape" else getattr(owner, name))
    if isinstance(owner, PythonObject) and (found := owner.attributes().get(name)):
        return found
    raise LookupError(f"`{name}` is not stored in the object, and Python cannot run at a stop in C++.")


def _item(owner: PythonObject | Tensor | str, key: object) -> PythonObject | Tensor:
    if isinstance(owner, Tensor) and isinstance(key, int) and owner.shape:
        return owner.row(range(owner.shape[0])[key])
    if isinstance(owner, PythonObject) and owner.kind in ("list", "tuple") and isinstance(key, int):
        return owner.item(range(owner.length())[key])
    if isinstance(owner, PythonObject) and owner.kind == "dict":
        for its_key, value in owner.entries():
            if str(its_key) == repr(key):
                return value
    raise LookupError(f"There is no item {key!r} to read from memory.")


def activations() -> Iterator[list[PythonFrame]]:
    """The frames of each call of the interpreter's loop, newest first. Raises gdb.error outside Python."""
    state = _thread_state()
    if state is None:
        return
    is_in_cframe = has(state, "cframe") and has(state["cframe"], "current_frame")  # 3.11 and 3.12
    frame = member(state["cframe"] if is_in_cframe else state, "current_frame", "frame")
    group: list[PythonFrame] = []
    for _ in range(_MAX_FRAMES):
        if not frame:
            break
        if not has(frame, "owner"):  # before 3.11, each frame has a call of its own
            group.append(_python_frame(frame))
            is_last = True
        elif int(frame["owner"]) >= _OWNED_BY_C:
            is_last = True
        else:
            group.append(_python_frame(frame))
            is_last = has(frame, "is_entry") and bool(frame["is_entry"])
        if is_last:
            yield group
            group = []
        frame = member(frame, "previous", "f_back")
    if group:
        yield group


def python_frames() -> list[PythonFrame]:
    return [frame for group in activations() for frame in group]


def _python_frame(frame: gdb.Value) -> PythonFrame:
    code = member(frame, "f_executable", "f_code")
    # From 3.14 on it is a reference, with flags in its low bits.
    code = cast("PyCodeObject", int(code["bits"]) & ~3 if has(code, "bits") else int(code))
    file, function = text_at(int(code["co_filename"])), text_at(int(code["co_name"]))
    return PythonFrame(file, _line(frame, code), function, frame, code)


def _thread_state() -> gdb.Value | None:
    frame = gdb.newest_frame()
    pointer = int(frame.read_register("tpidr" if "aarch64" in frame.architecture().name() else "fs_base"))
    runtime = gdb.lookup_global_symbol("_PyRuntime")
    if runtime is None:
        raise gdb.error("this is not a Python with debug information")
    interpreter = runtime.value()["interpreters"]["head"]
    while interpreter:
        state = interpreter["threads"]["head"] if has(interpreter, "threads") else interpreter["tstate_head"]
        while state:
            # A thread's id is the address of glibc's record of it: at that pointer, or on Arm just below.
            if 0 <= pointer - int(state["thread_id"]) < 4096:
                return state
            state = state["next"]
        interpreter = interpreter["next"]
    return None


def _line(frame: gdb.Value, code: gdb.Value) -> int:
    line, table = int(code["co_firstlineno"]), bytes_at(int(member(code, "co_linetable", "co_lnotab")))
    if has(code, "co_code_adaptive"):
        offset = int(member(frame, "instr_ptr", "prev_instr")) - address_of(code["co_code_adaptive"])
        # The table's format has not changed since 3.11, so gdb's own Python can read it.
        ranges = (lambda: None).__code__.replace(co_linetable=table, co_firstlineno=line).co_lines()
        return next((found for start, end, found in ranges if start <= offset < end and found), line)
    is_3_10 = has(code, "co_linetable")
    offset, end = int(frame["f_lasti"]) * (2 if is_3_10 else 1), 0
    for length, step in struct.iter_unpack("Bb", table):
        line += step if is_3_10 and step != -128 else 0
        end += length
        if end > offset:
            break
        line += 0 if is_3_10 else step
    return line
