"""The statements that set variables: an assignment, `declare` and its kin, `unset` and `read`."""

import re

from tree_sitter import Node

from envforge.importer.launches.placeholders import is_known, variable, variables_in
from envforge.importer.report import ImportLog
from envforge.importer.secrets import holds_secret, is_secret
from envforge.importer.shell.effects import assigned_name, changed_by_command, forget_changes, statement_at
from envforge.importer.shell.expand import WordExpander
from envforge.importer.shell.state import EVERYTHING
from envforge.importer.shell.syntax import children


def assignment(node: Node, words: WordExpander) -> tuple[str, list[str]]:
    target, sign, *value = node.children
    name, state = assigned_name(words.source, node), words.state
    if target.type == "subscript":
        forget_changes(words.source, node, state)
        return name, state.values[name]
    old = state.lookup(name) or ([variable(name)] if name.endswith("PATH") else [])
    if value and value[0].type == "array":
        members = words.state.without_patterns(words.of(children(value[0])))
        return name, old + members if sign.type == "+=" else members
    earlier_defaults = set(words.defaults_taken)
    new = words.joined((sign.end_byte, node.end_byte))
    if is_secret(name, new):
        for default in words.defaults_taken.keys() - earlier_defaults:
            del words.defaults_taken[default]
    if sign.type == "+=":
        new = "".join(old[:1]) + new
    elif (unknown := variables_in(new)) and new == variable(unknown[0]) and unknown[0] in state.stand_ins:
        # The script's own name for it says more than ours.
        new = state.stand_in(name, state.stand_ins[unknown[0]])
    return name, [new, *old[1:]]


def declare(node: Node, words: WordExpander, log: ImportLog) -> None:
    keyword, state = node.children[0].type, words.state
    after = statement_at(words.source.text(node), words.source.place(node))
    # bash expands every word before it assigns any.
    assignments = [assignment(p, words) for p in children(node) if p.type == "variable_assignment"]
    others = words.of([part for part in children(node) if part.type != "variable_assignment"])
    flags = "".join(word for word in others if word.startswith(("-", "+")))
    names = [*(name for name, _ in assignments), *filter(str.isidentifier, others)]
    computed = [word for word in others if not word.isidentifier() and not word.startswith(("-", "+"))]
    if state.shadowed is not None and keyword in ("local", "declare", "typeset") and "g" not in flags:
        fresh = {name: state.values.get(name) for name in names if name not in state.shadowed}
        state.shadowed = state.shadowed | fresh
        state.values |= {name: [] for name in fresh}
        # A new local variable has nothing of the outer one to add to or to keep.
        if any(fresh.values()) and ("+=" in after or any(len(old or ()) > 1 for old in fresh.values())):
            flags += "?"
    for name, values in assignments:
        state.assign(name, values)
    if keyword == "export" or "x" in flags:
        state.exported |= dict.fromkeys(names)
    changed = changed_by_command([keyword, *computed])
    if "n" in flags and keyword != "export":
        state.make_opaque({EVERYTHING}, after)
    elif not re.fullmatch(r"(-[arx]+)*", flags) or (keyword == "local" and state.shadowed is None):
        state.make_opaque({*names, *changed}, after)
    elif computed:
        state.make_opaque(changed - {EVERYTHING}, after)
        state.forget(changed, after)
        log.left_out(words.source.place(node), f"the variables that `{keyword}` computes here")
    elif keyword == "readonly" or "r" in flags:
        state.opaque = state.opaque | dict.fromkeys(names, f"an assignment that {after} forbids")


def unset(node: Node, words: WordExpander) -> None:
    names, state = [word for word in words.of(children(node)) if word != "-v"], words.state
    state.functions = {name: body for name, body in state.functions.items() if name not in names}
    # In a function, it may uncover the variable of a caller.
    if state.shadowed is None and all(map(str.isidentifier, names)):
        for name in names:
            state.assign(name, [])
            state.exported.pop(name, None)
    else:
        after = statement_at(words.source.text(node), words.source.place(node))
        state.forget(changed_by_command(["unset", *names]), after)


def read_array(command: list[str], env: dict[str, str], parts: list[Node], words: WordExpander) -> bool:
    """Only `IFS=, read -ra NAME <<< "$TEXT"`, which splits a list of GPUs, gives a known value."""
    redirections = [part for part in parts if "redirect" in part.type]
    given = [children(part)[-1] for part in redirections if part.type == "herestring_redirect"]
    if (
        not re.fullmatch(r"read (-ra|-r -a) [A-Za-z_]\w*", " ".join(command))
        or len(redirections) != 1
        or not given
    ):
        return False
    separator, text = env.get("IFS", ""), words.joined((given[0].start_byte, given[0].end_byte))
    if not re.fullmatch(r"[,:;]", separator) or not is_known(text) or "\n" in text or holds_secret(text):
        return False
    words.state.assign(command[-1], text.removesuffix(separator).split(separator) if text else [])
    return True
