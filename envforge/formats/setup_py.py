"""Reads setup.py without running it, since it may import torch."""

import ast
from collections import Counter
from typing import Any

COMPUTED = object()
_MAX_CHARACTERS = 256 * 1024
_MAX_DEPTH = 200
_TOO_DEEP = f"the code is nested deeper than the limit of {_MAX_DEPTH} levels"


class TooComplex(SyntaxError):
    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.lineno = line


def parse_python(text: str) -> ast.Module:
    """Raises SyntaxError, also for a tree so deep that walking it could overflow the stack."""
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


def setup_arguments(text: str) -> dict[str | None, Any]:
    """Each is its value or COMPUTED. The key None says that there may be more."""
    try:
        tree = parse_python(text)
    except (SyntaxError, ValueError):
        return {None: COMPUTED}
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and _is_setup(node.func)]
    if len(calls) != 1:
        return {None: COMPUTED}
    constants = _constants(tree)
    return {keyword.arg: _value(keyword.value, constants) for keyword in calls[0].keywords}


def _is_setup(function: ast.expr) -> bool:
    return getattr(function, "id", getattr(function, "attr", None)) == "setup"


def _constants(tree: ast.Module) -> dict[str, ast.expr]:
    """Names that are assigned once, at the top level, and never added to."""
    changes: Counter[str] = Counter()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            changes[node.id] += 1
        elif isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name):
            changes[node.value.id] += 1
    return {
        target.id: statement.value
        for statement in tree.body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name) and changes[target.id] == 1
    }


def _value(node: ast.expr, constants: dict[str, ast.expr]) -> Any:
    try:
        return ast.literal_eval(constants.get(node.id, node) if isinstance(node, ast.Name) else node)
    except (ValueError, TypeError):
        return COMPUTED
