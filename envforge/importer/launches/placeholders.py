"""Text with variables in it whose values only the container will know.

A variable is its name between two NULs, which no file that we read can hold. So a `$` is always a dollar.
"""

import re

from envforge.formats.variables import Variable, untokenize
from envforge.plan.image_variables import Trait, variables_with

_MARK = "\0"
# The variables that a script may use in a path without setting them first.
ALWAYS_SET = (variables_with(Trait.PATH) - {"SHELL"}) | {"PWD", "PYTHONPATH", "LIBRARY_PATH", "CPATH"}


def variable(name: str) -> str:
    return f"{_MARK}{name}{_MARK}"


def split_variables(text: str) -> list[str]:
    """Plain text and the names of variables, in turn."""
    return text.split(_MARK)


def variables_in(text: str) -> list[str]:
    return split_variables(text)[1::2]


def is_known(text: str) -> bool:
    return _MARK not in text


def readable(text: str) -> str:
    """As a shell would have it."""
    return re.sub(f"{_MARK}(\\w+){_MARK}", r"${\1}", text)


def spec_text(text: str, env: dict[str, str]) -> str:
    """A spec has no ${NAME}, so letters that follow a variable become another one, which is put in `env`."""
    parts: list[str | Variable] = []
    for index, piece in enumerate(split_variables(text)):
        if index % 2:
            parts.append(Variable(piece))
        elif index and (letters := re.match(r"\w+", piece, re.ASCII)):
            helper = f"TEXT_{letters[0]}"
            env[helper] = letters[0]
            parts += [Variable(helper), piece[letters.end() :]]
        else:
            parts.append(piece)
    return untokenize(parts)
