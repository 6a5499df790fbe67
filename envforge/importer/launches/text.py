"""Text with variables in it whose values only the container will know.

A variable is its name between two NULs, which no file that we read can hold. So a `$` is always a dollar.
"""

import re

_MARK = "\0"
ALWAYS_SET = re.compile(
    r"(PYTHON|(LD_)?LIBRARY_|C|CMAKE_PREFIX_|PKG_CONFIG_|CUDA_)?PATH|PWD|HOME|WORKSPACE|BUILD_DIR|CONDA_PREFIX|CUDA_HOME"
)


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
    result = ""
    for index, piece in enumerate(text.split(_MARK)):
        if index % 2:
            result += f"${piece}"
            continue
        if index and (letters := re.match(r"\w+", piece, re.ASCII)):
            helper = f"TEXT_{letters[0]}"
            env[helper] = letters[0]
            result, piece = f"{result}${helper}", piece[letters.end() :]
        result += piece.replace("$", "$$")
    return result
