"""The arguments of setup() that can be known without running setup.py, which may import torch."""

import ast
from collections import Counter
from typing import Any

from envforge.common.python_code import parse_python

COMPUTED = object()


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
