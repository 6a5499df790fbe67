"""Decides `[ ... ]` and `[[ ... ]]`, or guesses as for a script that is given no arguments."""

import fnmatch
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from envforge.importer.launches.placeholders import is_known, split_variables
from envforge.importer.shell.builtins import INTEGER
from envforge.importer.shell.expand import WordExpander
from envforge.importer.shell.state import ShellState, is_counted

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_GROUPS = ("test_command", "binary_expression", "unary_expression")
_EQUALITIES = ("=", "==", "!=")
_MAX_WORDS = 100


@dataclass(frozen=True)
class Verdict:
    holds: bool
    is_certain: bool

    def negated(self) -> "Verdict":
        return Verdict(not self.holds, self.is_certain)


PROBABLY = Verdict(holds=True, is_certain=False)


class _Wildcards(str):
    """The right side of `==` in `[[ ... ]]`."""


def both(first: Verdict, second: Verdict) -> Verdict:
    fails = Verdict(holds=False, is_certain=True) in (first, second)
    return Verdict(first.holds and second.holds, fails or (first.is_certain and second.is_certain))


def either(first: Verdict, second: Verdict) -> Verdict:
    return both(first.negated(), second.negated()).negated()


def verdict_of(test: Node, words: WordExpander) -> Verdict:
    # The grammar gives -a and -o the wrong precedence, so only its order of words is used.
    spans = words.source.words(list(_leaves(test))[1:-1])
    if test.children[0].type == "[":
        return verdict_on([word for span in spans for word in words.split(span)], words.state)
    operands: list[str] = []
    for span in spans:
        pattern = words.pattern(span) if "".join(operands[-1:]) in _EQUALITIES else words.joined(span)
        if pattern is None:
            return Verdict(holds=operands[-1] == "!=", is_certain=False)
        operands.append(_Wildcards(pattern) if "".join(operands[-1:]) in _EQUALITIES else pattern)
    return verdict_on(operands, words.state)


def _leaves(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield from _leaves(child) if child.type in _GROUPS else [child]


def verdict_on(words: list[str], state: ShellState) -> Verdict:
    if len(words) > _MAX_WORDS or {"(", ")"}.intersection(words):
        return PROBABLY
    for joiners, join in ((("||", "-o"), either), (("&&", "-a"), both)):
        for index in range(1, len(words) - 1):
            if words[index] in joiners and words[index - 1] not in _EQUALITIES:
                sides = [verdict_on(side, state) for side in (words[:index], words[index + 1 :])]
                verdict = join(*sides)
                # To `[`, a side that is malformed is an error, whatever the other side says.
                is_checked = words[index] in ("||", "&&") or all(side.is_certain for side in sides)
                return Verdict(verdict.holds, verdict.is_certain and is_checked)
    is_certain = all(map(is_known, words)) and is_counted(words)
    match [_assumed(word, state) for word in words]:
        case []:
            return Verdict(holds=False, is_certain=True)
        case [left, sign, right] if sign in _EQUALITIES:
            is_same = fnmatch.fnmatchcase(left, right) if isinstance(words[2], _Wildcards) else left == right
            return Verdict(is_same != (sign == "!="), is_certain)
        case ["!", _, *_]:
            return verdict_on(words[1:], state).negated()
        case ["-z", text]:
            return Verdict(not text, is_certain)
        case ["-n", text] | [text]:
            return Verdict(bool(text), is_certain)
        case [left, sign, right] if sign in _COMPARISONS:
            numbers = [int(text) for text in (left or "0", right or "0") if INTEGER.fullmatch(text)]
            if len(numbers) == 2:
                return Verdict(_COMPARISONS[sign](*numbers), is_certain and bool(left and right))
    return PROBABLY


def _assumed(word: str, state: ShellState) -> str:
    """What is not known is taken to be unset, except for a secret that the script gives a value."""
    pieces = split_variables(word)
    pieces[1::2] = [name if name in state.secrets.variables else "" for name in pieces[1::2]]
    return "".join(pieces)
