"""The results that need no program: arithmetic, and the output of a few commands that work on text."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable

from envforge.importer.launches.command_line import is_starter
from envforge.importer.launches.paths import absolute
from envforge.importer.launches.placeholders import is_known, variable
from envforge.importer.shell.effects import assigned_in
from envforge.importer.shell.state import ShellState, is_counted

# bash reads a number with a leading zero as octal.
INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,14})")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: int(left / right),  # bash rounds towards zero
    ast.Mod: lambda left, right: left - right * int(left / right),
}
_PLAIN_ARITHMETIC = re.compile(r"(?!.*(--|\b\d+[A-Za-z_]))[\w ()*/%+-]{1,200}", re.ASCII)
_MAX_SEQUENCE = 1000


def arithmetic(text: str, state: ShellState) -> int | None:
    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(number) if type(number) is int:
                result = str(number)
            case ast.Name(name):
                result = "".join((state.lookup(name) or ())[:1])
            case ast.UnaryOp(ast.USub(), operand):
                result = str(-value(operand))
            case ast.BinOp(left, sign, right):
                result = str(_OPERATORS[type(sign)](value(left), value(right)))
            case _:
                raise ValueError
        if not INTEGER.fullmatch(result):
            raise ValueError
        return int(result)

    if not _PLAIN_ARITHMETIC.fullmatch(text) or "++" in text:
        state.forget(assigned_in(text), f"`{text.strip()}`")
        return None
    try:
        return value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, KeyError, ArithmeticError):
        return None


def output_of(commands: list[list[str]], state: ShellState) -> str | None:
    """Of a command that may follow `cd`, as in `cd "$(dirname "$0")" && pwd`."""
    if not commands or not all(words and is_counted(words) for words in commands):
        return None
    if any(words[0] in state.functions for words in commands):
        return None
    cwd = state.cwd
    for words in commands[:-1]:
        match [word for word in words if word not in ("--", "-P")]:
            case ["cd", folder] if _is_path(folder):
                cwd = absolute(folder, cwd)
            case _:
                return None
    return _output(commands[-1], cwd)


def _is_path(word: str) -> bool:
    return bool(re.fullmatch(r"(?!-|.*//).+", word)) and is_known(posixpath.basename(word.rstrip("/")))


def _output(words: list[str], cwd: str) -> str | None:
    match words:
        case ["pwd"] | ["pwd", "-P"]:
            return cwd
        case ["dirname", path] | ["dirname", "--", path] if _is_path(path) and path != "/":
            return posixpath.dirname(path.rstrip("/")) or "."
        case ["basename", path, *suffix] if _is_path(path) and path != "/" and len(suffix) < 2:
            name = posixpath.basename(path.rstrip("/"))
            return (name.removesuffix("".join(suffix)) or name) if is_known("".join(suffix)) else None
        case ["realpath", path] | ["readlink", "-f", path] if _is_path(path):
            return absolute(path, cwd)
        case ["which", name] | ["command", "-v", name] if is_starter(name) and "/" not in name:
            return f"{variable('CONDA_PREFIX')}/bin/{name}"
        case ["echo", *operands] if not "".join(operands[:1]).startswith("-"):
            return " ".join(operands).rstrip("\n")
        case ["seq", *limits] if re.fullmatch(
            r"[0-9]{1,9}( [1-9][0-9]{0,8})?( [0-9]{1,9})?", " ".join(limits)
        ):
            if not all(map(str.isdecimal, limits)):
                return None
            first = int(limits[0]) if limits[1:] else 1
            step = int(limits[1]) if limits[2:] else 1
            numbers = range(first, int(limits[-1]) + 1, step)
            return "\n".join(map(str, numbers)) if len(numbers) <= _MAX_SEQUENCE else None
    return None
