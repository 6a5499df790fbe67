"""py-bt for Python 3.8 and later, from the interpreter's own debug information."""

from __future__ import annotations

import linecache
import struct
from collections.abc import Iterator

import gdb

from .memory import address_of, read_bytes

_MAX_FRAMES = 1000
# From this owner on, a frame is the interpreter's own, and runs no Python.
_OWNED_BY_C = 3


class PythonBacktrace(gdb.Command):
    """Show the Python stack of the current thread, most recent call first."""

    def __init__(self) -> None:
        super().__init__("py-bt", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            frames = list(_frames())
        except gdb.error as error:
            raise gdb.GdbError(f"There is no Python stack to read here: {error}") from None
        print("Traceback (most recent call first):" if frames else "This thread runs no Python code.")
        for file, line, function in frames:
            print(f'  File "{file}", line {line}, in {function}')
            linecache.checkcache(file)
            if source := linecache.getline(file, line).strip():
                print(f"    {source}")


def _frames() -> Iterator[tuple[str, int, str]]:
    state = _thread_state()
    if state is None:
        return
    is_in_cframe = _has(state, "cframe") and _has(state["cframe"], "current_frame")  # 3.11 and 3.12
    frame = _member(state["cframe"] if is_in_cframe else state, "current_frame", "frame")
    for _ in range(_MAX_FRAMES):
        if not frame:
            return
        if not (_has(frame, "owner") and int(frame["owner"]) >= _OWNED_BY_C):
            code = _member(frame, "f_executable", "f_code")
            # From 3.14 on it is a reference, with flags in its low bits.
            code = _as("PyCodeObject", int(code["bits"]) & ~3 if _has(code, "bits") else int(code))
            yield _text(code["co_filename"]), _line(frame, code), _text(code["co_name"])
        frame = _member(frame, "previous", "f_back")


def _thread_state() -> gdb.Value | None:
    frame = gdb.newest_frame()
    pointer = int(frame.read_register("tpidr" if "aarch64" in frame.architecture().name() else "fs_base"))
    runtime = gdb.lookup_global_symbol("_PyRuntime")
    if runtime is None:
        raise gdb.error("this is not a Python with debug information")
    interpreter = runtime.value()["interpreters"]["head"]
    while interpreter:
        state = interpreter["threads"]["head"] if _has(interpreter, "threads") else interpreter["tstate_head"]
        while state:
            # A thread's id is the address of glibc's record of it: at that pointer, or on Arm just below.
            if 0 <= pointer - int(state["thread_id"]) < 4096:
                return state
            state = state["next"]
        interpreter = interpreter["next"]
    return None


def _line(frame: gdb.Value, code: gdb.Value) -> int:
    line, table = int(code["co_firstlineno"]), _bytes(_member(code, "co_linetable", "co_lnotab"))
    if _has(code, "co_code_adaptive"):
        offset = int(_member(frame, "instr_ptr", "prev_instr")) - address_of(code["co_code_adaptive"])
        # The table's format has not changed since 3.11, so gdb's own Python can read it.
        ranges = (lambda: None).__code__.replace(co_linetable=table, co_firstlineno=line).co_lines()
        return next((found for start, end, found in ranges if start <= offset < end and found), line)
    is_3_10 = _has(code, "co_linetable")
    offset, end = int(frame["f_lasti"]) * (2 if is_3_10 else 1), 0
    for length, step in struct.iter_unpack("Bb", table):
        line += step if is_3_10 and step != -128 else 0
        end += length
        if end > offset:
            break
        line += 0 if is_3_10 else step
    return line


def _text(pointer: gdb.Value) -> str:
    head = _as("PyASCIIObject", int(pointer))
    kind = int(head["state"]["kind"])
    size = gdb.lookup_type("PyASCIIObject" if head["state"]["ascii"] else "PyCompactUnicodeObject").sizeof
    raw = read_bytes(int(pointer) + size, int(head["length"]) * kind)
    return raw.decode({1: "latin-1", 2: "utf-16-le"}.get(kind, "utf-32-le"), errors="replace")


def _bytes(pointer: gdb.Value) -> bytes:
    value = _as("PyBytesObject", int(pointer))
    return read_bytes(address_of(value["ob_sval"]), int(value["ob_base"]["ob_size"]))


def _as(name: str, address: int) -> gdb.Value:
    return gdb.Value(address).cast(gdb.lookup_type(name).pointer())


def _has(value: gdb.Value, name: str) -> bool:
    try:
        value[name]
    except gdb.error:
        return False
    return True


def _member(value: gdb.Value, newer: str, older: str) -> gdb.Value:
    return value[newer if _has(value, newer) else older]
