"""Decides `[ ... ]` and `[[ ... ]]`, or guesses as for a script that is given no arguments."""

import fnmatch
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from envforge.importing.launches.text import is_known
from envforge.importing.shell.words import Words

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_GROUPS = ("test_command", "binary_expression", "unary_expression")


@dataclass(frozen=True)
class Verdict:
    holds: bool
    is_certain: bool

    def negated(self) -> "Verdict":
        return Verdict(not self.holds, self.is_certain)


PROBABLY = Verdict(holds=True, is_certain=False)


def both(first: Verdict, second: Verdict) -> Verdict:
    fails = Verdict(holds=False, is_certain=True) in (first, second)
    return Verdict(first.holds and second.holds, fails or (first.is_certain and second.is_certain))


def either(first: Verdict, second: Verdict) -> Verdict:
    return both(first.negated(), second.negated()).negated()


def verdict_of(test: Node, words: Words) -> Verdict:
    # The grammar gives -a and -o the wrong precedence, so only its order of words is used.
    spans = words.source.words(list(_leaves(test))[1:-1])
    return verdict_on([words.joined(span) for span in spans], patterns=test.children[0].type == "[[")


def _leaves(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield from _leaves(child) if child.type in _GROUPS else [child]


def verdict_on(words: list[str], *, patterns: bool = False) -> Verdict:
    for joiners, join in ((("||", "-o"), either), (("&&", "-a"), both)):
        for index in range(1, len(words)):
            if words[index] in joiners:
                sides = (verdict_on(side, patterns=patterns) for side in (words[:index], words[index + 1 :]))
                return join(*sides)
    is_certain = all(map(is_known, words))
    # What is not known is taken to be unset.
    match [re.sub("\0\\w+\0", "", word) for word in words]:
        case ["!", _, *_]:
            return verdict_on(words[1:], patterns=patterns).negated()
        case ["-z", text]:
            return Verdict(not text, is_certain)
        case ["-n", text] | [text]:
            return Verdict(bool(text), is_certain)
        case [left, "=" | "==" | "!=" as sign, right]:
            is_same = left == right or (patterns and fnmatch.fnmatchcase(left, right))
            return Verdict(is_same != (sign == "!="), is_certain)
        case [left, sign, right] if sign in _COMPARISONS and re.fullmatch(
            r"(-?[0-9]{1,18})? (-?[0-9]{1,18})?", f"{left} {right}"
        ):
            return Verdict(_COMPARISONS[sign](int(left or 0), int(right or 0)), is_certain)
    return PROBABLY
