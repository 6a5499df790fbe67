"""Text in which `$NAME` is a variable and `$$` is a dollar sign. `${NAME}` is plain text."""

from collections.abc import Iterable
from dataclasses import dataclass

from envforge.runtime.common.variables import TOKEN


@dataclass(frozen=True)
class Variable:
    """A reference to an environment variable of the container."""

    name: str


Value = tuple[str | Variable, ...]


def tokenize(text: str) -> Value:
    parts: list[str | Variable] = []
    for index, piece in enumerate(TOKEN.split(text)):
        is_name = index % 2 == 1 and piece != "$"
        parts.append(Variable(piece) if is_name else piece)
    return join_literals(parts)


def untokenize(parts: Iterable[str | Variable]) -> str:
    """Text that follows a variable must not start with a character that would extend the variable's name."""
    return "".join(
        f"${part.name}" if isinstance(part, Variable) else part.replace("$", "$$") for part in parts
    )


def sole_variable(value: Value) -> str | None:
    """The variable's name, if the value consists of one variable and nothing else."""
    return value[0].name if len(value) == 1 and isinstance(value[0], Variable) else None


def join_literals(parts: Iterable[str | Variable]) -> Value:
    """Joins adjacent texts, and drops empty texts."""
    result: list[str | Variable] = []
    for part in filter(None, parts):
        if result and isinstance(part, str) and isinstance(last := result[-1], str):
            result[-1] = last + part
        else:
            result.append(part)
    return tuple(result)
