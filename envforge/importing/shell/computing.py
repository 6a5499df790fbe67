"""The results that need no program: arithmetic, and the output of a few commands that work on text."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable

from envforge.importing.launches.command_line import is_starter
from envforge.importing.launches.paths import absolute
from envforge.importing.launches.text import is_known
from envforge.importing.shell.state import State

_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: int(left / right),  # bash rounds towards zero
    ast.Mod: lambda left, right: left - right * int(left / right),
}
_MAX_SEQUENCE = 1000


def arithmetic(text: str, state: State) -> int | None:
    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Name(name):
                return int("".join(state.lookup(name) or ()))
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, sign, right):
                return _OPERATORS[type(sign)](value(left), value(right))
        raise ValueError

    try:
        number = value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, KeyError, ArithmeticError):
        return None
    return number if abs(number) < 2**63 else None


def output_of(commands: list[list[str]], cwd: str) -> str | None:
    """Of commands that run one after another, as in `cd "$(dirname "$0")" && pwd`."""
    output = None
    for words in commands:
        operands = [word for word in words[1:] if not word.startswith("-")]
        match words[:1] + operands:
            case ["cd", folder] if output is None:
                cwd = absolute(folder, cwd)
                continue
            case _ if output is not None:
                return None
            case ["pwd"]:
                output = cwd
            case ["dirname", path] if is_known(posixpath.basename(path)):
                output = posixpath.dirname(path.rstrip("/")) or "."
            case ["basename", path, *suffix] if is_known(posixpath.basename(path)):
                output = posixpath.basename(path.rstrip("/")).removesuffix("".join(suffix))
            case ["realpath" | "readlink", path]:
                output = absolute(path, cwd)
            case ["which" | "command", name] if is_starter(name):
                output = name
            case ["echo", *_] if operands == words[1:]:
                output = " ".join(operands)
            case ["seq", *limits] if re.fullmatch(r"\d{1,9}( [1-9]\d{0,8})?( \d{1,9})?", " ".join(words[1:])):
                first, step = int(limits[0]) if limits[1:] else 1, int(limits[1]) if limits[2:] else 1
                output = " ".join(map(str, range(first, int(limits[-1]) + 1, step or 1)[:_MAX_SEQUENCE]))
            case _:
                return None
    return output
