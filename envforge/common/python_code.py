"""Parses a user's Python file within limits, so that code which walks the tree cannot overflow the stack."""

import ast

_MAX_CHARACTERS = 256 * 1024
_MAX_DEPTH = 200
_TOO_DEEP = f"the code is nested deeper than the limit of {_MAX_DEPTH} levels"


class TooComplex(SyntaxError):
    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.lineno = line


def parse_python(text: str) -> ast.Module:
    """Raises SyntaxError."""
    if len(text) > _MAX_CHARACTERS:
        raise TooComplex(f"the file is larger than the limit of {_MAX_CHARACTERS // 1024} KiB")
    try:
        tree = ast.parse(text)
    except (RecursionError, MemoryError):  # the parser reports its own full stack as MemoryError
        raise TooComplex(_TOO_DEEP) from None
    level: list[ast.AST] = [tree]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise TooComplex(_TOO_DEEP, max(getattr(node, "lineno", 1) for node in level))
    return tree
