"""Adds to a spec's text in place, so that its comments, order and quoting stay."""

import re
from collections.abc import Sequence
from typing import Any

import yaml

from envforge.errors import InputError
from envforge.formats.yaml_text import block_lines, flow_text
from envforge.formats.yaml_tree import NULLS, parse_yaml
from envforge.spec.aliases import usual_key, with_usual_keys
from envforge.spec.model import Spec

_KEY_ORDER = list(Spec.model_fields)


def with_value(text: str, name: str, path: Sequence[str], value: str | list[Any]) -> str:
    """A text replaces what is at the path, and a list is added to it."""
    try:
        edited = _edited(text, path, value)
        if _data(edited, name) == _expected(_data(text, name), path, value):
            return edited
    except (InputError, yaml.YAMLError):
        pass
    raise InputError(
        f"`{'.'.join(path)}` cannot be extended without changing something else in this spec",
        "Write that key's value in full, with no anchor, alias or `<<`, and import again.",
        place=with_usual_keys(parse_yaml(text, name), Spec).find(path).place,
    )


def _data(text: str, name: str) -> Any:
    return with_usual_keys(parse_yaml(text, name), Spec).data()


def _expected(old: Any, path: Sequence[str], value: str | list[Any]) -> Any:
    if path:
        return {**(old or {}), path[0]: _expected((old or {}).get(path[0]), path[1:], value)}
    if isinstance(value, str):
        return value
    if isinstance(old, dict):
        return old | dict.fromkeys(value)
    return ([old] if isinstance(old, str) else old or []) + value


def _nested(path: Sequence[str], value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value


def _edited(text: str, path: Sequence[str], value: str | list[Any]) -> str:
    text += "\n" if text and not text.endswith("\n") else ""
    node = next((root for root in yaml.compose_all(text, yaml.BaseLoader) if not _is_empty(root)), None)
    if node is None:
        ending = re.search(r"^\.\.\.\s", text, re.MULTILINE)
        return _inserted(text, ending.start() if ending else len(text), 0, _nested(path, value))
    for depth, step in enumerate(path):
        found = next((pair for pair in node.value if step in (pair[0].value, usual_key(pair[0].value))), None)
        if found is None:
            return _with_members(text, node, _nested(path[depth:], value), step if depth == 0 else None)
        key, child = found
        in_flow = isinstance(node, yaml.CollectionNode) and bool(node.flow_style)
        if _is_empty(child):
            return _filled(text, key, child, _nested(path[depth + 1 :], value), in_flow)
        node = child
    start, end = node.start_mark.index, _end(node)
    if isinstance(value, str):
        return text[:start] + flow_text(value) + text[end:]
    if isinstance(node, yaml.ScalarNode):  # one item that stands for a list
        return text[:start] + flow_text([node.value, *value]) + text[end:]
    return _with_members(text, node, dict.fromkeys(value) if isinstance(node, yaml.MappingNode) else value)


def _is_empty(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in NULLS


def _filled(text: str, key: yaml.Node, empty: yaml.Node, value: Any, in_flow: bool) -> str:
    before, after = text[: empty.start_mark.index].rstrip(" "), text[empty.end_mark.index :]
    if in_flow or isinstance(value, str):
        return f"{before} {flow_text(value)}{after}"
    return _inserted(
        before + after, _next_line(before + after, len(before)), key.start_mark.column + 2, value
    )


def _with_members(text: str, parent: yaml.Node, members: Any, top_key: str | None = None) -> str:
    assert isinstance(parent, yaml.CollectionNode)
    children = _children(parent)
    if parent.flow_style:
        at = _end(children[-1]) if children else parent.end_mark.index - 1
        return text[:at] + (", " if children else "") + flow_text(members)[1:-1] + text[at:]
    last = children[-1]
    if top_key:  # among the keys that come before it in the manual
        earlier = _KEY_ORDER[: _KEY_ORDER.index(top_key)]
        last = next((node for key, node in reversed(parent.value) if usual_key(key.value) in earlier), last)
    first = children[0].start_mark
    column = first.column
    if isinstance(parent, yaml.SequenceNode):
        dash = re.compile(r"(?m)^( *)-\s").search(text, parent.start_mark.index - parent.start_mark.column)
        column = len(dash[1]) if dash else column
    # An alias has the place of its anchor, which is further up.
    return _inserted(
        text, _next_line(text, max(_end(last), parent.start_mark.index + 1) - 1), column, members
    )


def _children(node: yaml.Node) -> list[yaml.Node]:
    return (
        [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
    )


def _end(node: yaml.Node) -> int:
    """A block's own end mark is past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return max(map(_end, _children(node)))
    return int(node.end_mark.index)


def _next_line(text: str, offset: int) -> int:
    return text.index("\n", offset) + 1


def _inserted(text: str, offset: int, column: int, value: Any) -> str:
    return text[:offset] + "".join(f"{' ' * column}{line}\n" for line in block_lines(value)) + text[offset:]
