"""What a construct may change, where it is not followed. The answer errs on the side of too much."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from envforge.errors import Place
from envforge.importer.shell.state import ARGUMENTS, EVERYTHING, FOLDER, RETURN, ShellState
from envforge.importer.shell.syntax import ShellSource, children, is_arithmetic

_NAME = re.compile(r"(?<!\w)[A-Za-z_]\w*")
_ASSIGNS = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")
# A program cannot change the shell that starts it, so only bash's own commands are listed.
_SETS_NAMES = ("read", "mapfile", "readarray", "getopts", "let", "unset", "wait", "coproc", "time")
_DECLARES = ("declare", "typeset", "local", "export", "readonly")
_SET_ON_THE_SIDE = {"read": ["REPLY"], "getopts": ["OPTARG", "OPTIND"], "mapfile": ["MAPFILE"]}
_CHANGES = {
    **dict.fromkeys(("cd", "pushd", "popd"), FOLDER),
    **dict.fromkeys(("eval", "source", "."), EVERYTHING),
    "shift": ARGUMENTS,
    "return": RETURN,
}
_IN_A_SUBSHELL = ("subshell", "command_substitution", "process_substitution")


def assigned_in(arithmetic: str) -> set[str]:
    if not _ASSIGNS.search(arithmetic):
        return set()
    is_indirect = re.search(r"(\$\{?\w+\}?|\0)\s*(\+\+|--|[-+*/]?=(?!=))", arithmetic)
    return {EVERYTHING} if is_indirect else set(_NAME.findall(arithmetic))


def changed_by_command(words: list[str]) -> set[str]:
    """The words may be expanded, or as they are written."""
    while words[1:] and (words[0] in ("builtin", "command") or words[0] in ("-p", "--")):
        words = words[1:]
    name, *args = words
    if name in _CHANGES:
        return {_CHANGES[name]}
    if name == "set":
        return {ARGUMENTS} if set_operands(args) else set()
    if name == "printf" and "".join(args[:1]).startswith("-v"):
        args = [args[0][2:] or "".join(args[1:2])]
    elif (name == "wait" and "-p" not in args) or name not in _SETS_NAMES + _DECLARES:
        return set()
    if name == "time" and args:
        return changed_by_command(args) | {arg.partition("=")[0].rstrip("+") for arg in args if "=" in arg}
    if any(re.match(r"\"?\w*[$`\0]", arg) for arg in args):
        return {EVERYTHING}
    return {*_NAME.findall(" ".join(args)), *_SET_ON_THE_SIDE.get(name, ())}


def set_operands(args: list[str]) -> list[str]:
    """The words of a `set` command that are no options."""
    pairs = zip(["", *args], args, strict=False)
    unnamed = (word for before, word in pairs if not re.fullmatch(r"[-+]\w*o", before))
    return [word for word in unnamed if not re.fullmatch(r"[-+]\w+", word)]


def changed_by(source: ShellSource, root: Node, state: ShellState) -> set[str]:
    """With the functions that it may call."""
    changed = {assigned_name(source, root)} if root.type == "variable_assignment" else set()
    pending = [(source, root, False)]
    called: set[str] = set()
    while pending:
        source, node, is_called = pending.pop()
        source.budget.spend(2, source, node.start_byte)
        if node.type in _IN_A_SUBSHELL:
            continue
        own = set(_changed_by_node(source, node))
        changed |= own - {ARGUMENTS, RETURN} if is_called else own
        pending += ((source, child, is_called) for child in node.named_children)
        if node.type == "command":
            words = _written_words(source, node)
            is_computed = not re.fullmatch(r"[\w./:\[-]*", "".join(words[:1]))
            names = set(state.functions if is_computed else words[:2]).intersection(state.functions) - called
            called |= names
            pending += ((*state.functions[name], True) for name in names)
    return changed


def forget_changes(source: ShellSource, node: Node, state: ShellState) -> None:
    changed = changed_by(source, node, state)
    source.budget.spend(len(state.values) if EVERYTHING in changed else len(changed), source, node.start_byte)
    state.forget(changed, statement_at(source.text(node), source.place(node)))


def line_of(place: Place) -> str:
    return f"{place.file}:{place.line}"


def statement_at(text: str, place: Place) -> str:
    """For a note. Only the statement's first word is named, since the rest may hold a secret."""
    first = re.match(r"\(\(|[\w.]+", text)
    return f"`{first[0]}` at {line_of(place)}" if first else line_of(place)


def _written_words(source: ShellSource, command: Node) -> list[str]:
    parts = (part for part in children(command) if not re.search("assignment|redirect", part.type))
    return [source.between(*span) for span in source.words(parts)]


def _changed_by_node(source: ShellSource, node: Node) -> Iterator[str]:
    if node.is_error:
        yield EVERYTHING
    elif is_arithmetic(node) or node.type == "subscript":
        yield from assigned_in(source.text(node))
    elif node.type == "c_style_for_statement":
        yield from assigned_in(source.between(node.start_byte, node.children[-1].start_byte))
    elif node.type == "for_statement":
        yield source.text(node.children[1])
    elif node.type == "expansion":
        text = source.text(node)
        yield from re.findall(r"^\$\{(\w+)(?:\[[^]]*\])?:?=", text)
        yield from assigned_in("".join(re.findall(r"^\$\{\w+:([^-=+?].*)", text)))
    elif node.type in ("declaration_command", "unset_command"):
        others = [source.text(part) for part in node.children if part.type != "variable_assignment"]
        yield from changed_by_command(others)
    elif node.type == "command" and (words := _written_words(source, node)):
        yield from changed_by_command([re.sub(r"""["'\\]""", "", words[0]), *words[1:]])
        return
    # An assignment before a command lasts only for that command.
    if node.type != "command" or not _written_words(source, node):
        assignments = (part for part in node.named_children if part.type == "variable_assignment")
        yield from (assigned_name(source, part) for part in assignments)


def assigned_name(source: ShellSource, assignment: Node) -> str:
    return source.text(assignment.children[0]).partition("[")[0]
