"""Expands a word as bash would. Any form that is not listed here gives a value that is unknown."""

import fnmatch
import glob
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from envforge.errors import InputError
from envforge.importer.launches.placeholders import is_known, readable, variable, variables_in
from envforge.importer.secrets import holds_secret, is_secret
from envforge.importer.shell.builtins import arithmetic, output_of
from envforge.importer.shell.effects import changed_by
from envforge.importer.shell.state import (
    INHERITED,
    USUAL_SEPARATORS,
    AnyWords,
    Pattern,
    ShellState,
    is_counted,
)
from envforge.importer.shell.syntax import PLACEHOLDER, ShellSource, Span, children

_MAX_LENGTH = 100_000
_MAX_EDITED = 1000
_NESTED = ("expansion", "command_substitution", "arithmetic_expansion")
_TOKEN = re.compile(rb"\\.|\$(?:[A-Za-z_]\w*|[0-9@*#?$!-])|[^\\$`'\"<~]+|.", re.DOTALL)
_SINGLE_QUOTED = re.compile(rb"'([^']*)'|\$'((?:\\.|[^'\\])*)'", re.DOTALL)
_ALL_MEMBERS = re.compile(rb'"\$(@|\{(@|\w+\[@\])[^}]*\})"')
_PARAMETER = re.compile(
    r"\$\{(#(?=\w))?(\w+|[@*]|#(?=\}))(?:\[([^]]+)\])?(:?[-=+?]|##?|%%?|//?|:|,,(?=\})|\^\^(?=\})|(?=\}$))",
    re.ASCII,
)
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_HARMLESS_REDIRECTION = re.compile(r"2> ?/dev/null")
# Between the members of an array, even inside quotes.
_BREAK = None
_Piece = tuple[str, bool] | None
"""Text, and whether it is unquoted, so that spaces part words and `*` is a wildcard."""


class _NotModelled(Exception):
    pass


@dataclass
class WordExpander:
    source: ShellSource
    state: ShellState
    defaults_taken: dict[str, str] = field(default_factory=dict)

    def of(self, nodes: list[Node]) -> list[str]:
        return [word for span in self.source.words(nodes) for word in self.split(span)]

    def split(self, span: Span) -> list[str]:
        fields: list[list[tuple[str, bool]]] = [[]]
        for piece in self._word(span, is_value=False):
            text, is_unquoted = piece or (" ", True)
            for index, part in enumerate(re.split(r"[ \t\n]+", text) if is_unquoted else [text]):
                if index:
                    fields.append([])
                if part or not is_unquoted:
                    fields[-1].append((part, is_unquoted))
        has_braces = b"{" in re.sub(rb"\$\{", b"", self.source.data[span[0] : span[1]])
        return [self._field(pieces, has_braces) for pieces in fields if pieces]

    def joined(self, span: Span) -> str:
        """As the value of an assignment, which is never split."""
        return "".join(piece[0] if piece else " " for piece in self._word(span, is_value=True))

    def pattern(self, span: Span) -> str | None:
        """For fnmatch. Of the wildcards, only `*` and `?` are modelled."""
        pieces = [piece or (" ", False) for piece in self._word(span, is_value=True)]
        unquoted = "".join(text for text, is_unquoted in pieces if is_unquoted)
        result = "".join(text if is_unquoted else glob.escape(text) for text, is_unquoted in pieces)
        is_modelled = is_known(result) and len(result) <= _MAX_EDITED and not re.search(r"[\[(\\]", unquoted)
        self._spend(len(result) * 10, span)
        return result if is_modelled else None

    def _field(self, pieces: list[tuple[str, bool]], has_braces: bool) -> str:
        word = "".join(text for text, _ in pieces)
        unquoted = "".join(text if is_unquoted else "_" for text, is_unquoted in pieces)
        is_list = has_braces and re.search(r",|\.\.", unquoted.partition("{")[2].rpartition("}")[0])
        if is_list or re.search(r"[*?]", unquoted) or "]" in unquoted.partition("[")[2]:
            return Pattern(word)
        is_spread = set(variables_in(unquoted)) - {*INHERITED, *self.state.secrets.variables}
        return AnyWords(word) if is_spread or not is_counted([text for text, _ in pieces]) else word

    def _word(self, span: Span, *, is_value: bool) -> list[_Piece]:
        pieces, length = [], 0
        try:
            for piece in self._scan(*span, quoted=False, is_value=is_value):
                pieces.append(piece)
                length += len(piece[0]) + 1 if piece else 0
                if length > _MAX_LENGTH:
                    cause = f"this value expands to more than {_MAX_LENGTH:,} characters"
                    raise InputError(cause, "Import a simpler script.", place=self.source.place_at(span[0]))
        except _NotModelled:
            text = self.source.between(*span)
            if node := self.source.root.descendant_for_byte_range(*span):
                self.state.forget(changed_by(self.source, node, self.state), f"`{text}`")
            return [(self.state.stand_in("VALUE", f"`{text}`"), True)]
        self._spend(len(pieces) + length // 20, span)
        return pieces

    def _spend(self, amount: int, span: Span) -> None:
        self.source.budget.spend(amount, self.source, span[0])

    def _scan(self, start: int, end: int, quoted: bool, is_value: bool) -> Iterator[_Piece]:
        data, offset, inherited = self.source.data, start, quoted
        while offset < end:
            match = _TOKEN.match(data, offset, end)
            assert match
            self._spend(1, match.span())
            token, following = self.source.between(*match.span()), match.end()
            after = data[following : min(following + 1, end)]
            if not token:
                pass
            elif token == "`" or (token == "$" and after in (b"{", b"(", b"[")):
                node = self.source.starting_at(offset, _NESTED)
                if not node or node.has_error or node.end_byte > end:
                    raise _NotModelled
                yield from self._separable(self._nested(node, offset, quoted, is_value), is_value)
                following = node.end_byte
            elif not quoted and (placeholder := PLACEHOLDER.match(data, offset, end)):
                yield self._placeholder(self.source.between(*placeholder.span())), False
                following = placeholder.end()
            elif token == '"':
                quoted = not quoted or inherited
                # "$@" is no word at all where there are no arguments.
                if quoted and not inherited and not _ALL_MEMBERS.match(data, offset, end):
                    yield "", False
            elif not quoted and (single := _SINGLE_QUOTED.match(data, offset, end)):
                yield self._single_quoted(single), False
                following = single.end()
            elif token[0] == "\\" and len(token) > 1:
                if inherited or not token[1].isascii() or token[1] == "\0":
                    raise _NotModelled
                if token != "\\\n":
                    yield token if quoted and token[1] not in '$`"\\' else token[1], False
            elif token[0] == "$" and len(token) > 1:
                values = self._selected(token[1:], None)
                members = _members(self._or_unknown(token[1:], values), quoted, token[1:] == "@")
                yield from self._separable(members, is_value)
            elif token == "~" and not quoted:
                yield self._tilde(data[start:offset], after, is_value), False
            elif not quoted and (re.search(r"[<>()']", token) or (token == "$" and after in (b'"', b"\\"))):
                raise _NotModelled
            else:
                yield token, not quoted
            offset = following
        if quoted != inherited:
            raise _NotModelled

    def _single_quoted(self, match: re.Match[bytes]) -> str:
        if match[1] is not None:
            return self.source.between(*match.span(1))
        text = self.source.between(*match.span(2))
        if not _ESCAPES.keys() >= set(re.findall(r"(?s)\\(.)", text)):
            raise _NotModelled
        return re.sub(r"\\(.)", lambda escape: _ESCAPES[escape[1]], text)

    def _tilde(self, before: bytes, after: bytes, is_value: bool) -> str:
        """bash expands it at the start of a word, and in anything that looks like an assignment."""
        assignment = re.match(rb"[A-Za-z_]\w*\+?=", before)
        is_in_list = before.endswith(b":") and (is_value or assignment)
        if before and not is_in_list and not (assignment and not is_value and before.endswith(b"=")):
            return "~"
        is_plain = not before or is_in_list or (assignment and assignment[0] == before)
        if after not in (b"", b"/") or not is_plain or b"\\" in before or not self.state.lookup("HOME"):
            raise _NotModelled
        return "".join(self._selected("HOME", None) or ())

    def _separable(self, pieces: Iterator[_Piece], is_value: bool) -> Iterator[_Piece]:
        """Splitting by another IFS is not modelled."""
        for piece in pieces:
            own = self._own_separators() if piece and piece[1] and not is_value else None
            if (
                piece
                and own is not None
                and (not is_known(own) or set(piece[0]) & set(own + USUAL_SEPARATORS))
            ):
                raise _NotModelled
            yield piece

    def _own_separators(self) -> str | None:
        separators = (self.state.lookup("IFS") or [USUAL_SEPARATORS])[0]
        return None if separators == USUAL_SEPARATORS else separators

    def _placeholder(self, text: str) -> str:
        """The prefix keeps <path> from becoming $PATH."""
        name = "_".join(re.findall(r"[A-Z0-9]+", text.upper())).removeprefix("YOUR_")
        return self.state.stand_in(f"YOUR_{name or 'VALUE'}", f"`{text}`")

    def _selected(self, name: str, index: str | None) -> list[str] | None:
        """The members that an index selects. None if the script has not set the variable."""
        values = [self.source.path] if name == "BASH_SOURCE" and self.source.path else self.state.lookup(name)
        position = 0 if index in (None, "@", "*") else arithmetic(str(index), self.state)
        if not values or "@" in (name, index):
            return values
        if "*" in (name, index):
            if self._own_separators() is not None:
                raise _NotModelled
            return [" ".join(values)]
        if position is None or position < -len(values):
            raise _NotModelled
        if position and not is_counted(values if position < 0 else values[: position + 1]):
            raise _NotModelled
        return values[position:][:1]

    def _or_unknown(self, name: str, values: list[str] | None) -> list[str]:
        if values is not None:
            return values
        if not name.isdigit():
            return [AnyWords(variable(name))]
        number = int(name) + self.state.shifted
        return [self.state.stand_in(f"ARG{number}", f"the script's argument {number}")]

    def _nested(self, node: Node, start: int, quoted: bool, is_value: bool) -> Iterator[_Piece]:
        text = self.source.between(start, node.end_byte)
        if node.type == "expansion":
            yield from self._expansion(text, (start, node.end_byte), quoted, is_value)
            return
        if re.match(r"` ?#", text):  # the way to put a comment between continued lines
            return
        if text.startswith("$(("):
            inner = self._scan(start + 3, node.end_byte - 2, quoted=True, is_value=True)
            number = arithmetic("".join(piece[0] if piece else " " for piece in inner), self.state)
            name, result = "NUMBER", None if number is None else str(number)
        elif text.startswith("$["):
            raise _NotModelled
        else:
            commands = list(replace(self, state=self.state.copy())._commands(node))
            name = commands[0][0].rpartition("/")[2] if commands and commands[0] else "output"
            is_escaped = text.startswith("`") and "\\" in text
            result = None if is_escaped else output_of(commands, self.state)
        yield (
            self.state.stand_in(readable(name).upper(), f"`{text}`") if result is None else result,
            not quoted,
        )

    def _commands(self, node: Node) -> Iterator[list[str]]:
        """Those that run one after another. An empty one stands for anything else."""
        parts = children(node)
        if node.type == "command":
            is_plain = not any(re.search("assignment|redirect", part.type) for part in parts)
            yield self.of(parts) if is_plain else []
        elif node.type == "redirected_statement":
            commands = list(self._commands(parts[0]))
            yield from commands
            is_harmless = all(_HARMLESS_REDIRECTION.fullmatch(self.source.text(part)) for part in parts[1:])
            if not is_harmless and commands[-1][:1] != ["cd"]:
                yield []
        else:
            for part in parts:
                yield from self._commands(part)
            is_sequence = node.type in ("list", "command_substitution")
            if not is_sequence or any(child.type in ("||", "&") for child in node.children):
                yield []

    def _expansion(self, text: str, span: Span, quoted: bool, is_value: bool) -> Iterator[_Piece]:
        match = _PARAMETER.match(text)
        if not match or (match[1] and match[4]):
            raise _NotModelled
        is_length, name, index, operator = match.groups()
        operand = (span[0] + len(match[0].encode()), span[1] - 1)
        index = index and re.sub(r"\$(\w+)|\$\{(\w+)\}", self._in_index, index)
        is_array = "@" in (name, index)
        own = self._selected(name, index)
        if operator[-1:] in ("-", "=", "+"):
            is_set = self._is_set(own, operator)
            if operator.endswith("+"):
                if is_set is None:
                    raise _NotModelled
                if own is None and not name.endswith("PATH"):
                    self.defaults_taken[f"${name}"] = "nothing"
                yield from self._scan(*operand, quoted, is_value) if is_set else ()
                return
            if is_set is False:
                yield from self._default(name, index, operator, operand, quoted, is_value)
                return
        values = self._or_unknown(name, own)
        if is_length or operator[-1:] not in ("", "-", "=", "?"):
            if "*" in (name, index):
                raise _NotModelled
            changed = self._changed(name, values, is_array, operator or "length", operand)
            values = (
                [AnyWords(self.state.stand_in(f"FROM_{name}", f"`{text}`"))] if changed is None else changed
            )
        yield from _members(values, quoted, is_array)

    def _in_index(self, match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return "".join(self._or_unknown(name, self._selected(name, None)))

    def _is_set(self, values: list[str] | None, operator: str) -> bool | None:
        """None where only running the script would tell."""
        text = " ".join(values or ())
        if set(variables_in(text)) - {*INHERITED, *self.state.secrets.variables}:
            return True if re.sub("\0\\w+\0| ", "", text) and is_counted(values or []) else None
        return bool(text) if operator.startswith(":") else bool(values)

    def _default(
        self, name: str, index: str | None, operator: str, operand: Span, quoted: bool, is_value: bool
    ) -> Iterator[_Piece]:
        pieces = list(self._scan(*operand, quoted, is_value))
        default = "".join(piece[0] if piece else " " for piece in pieces)
        if is_secret(name, default):
            default = self.state.secrets.of_variable(name, default)
            pieces = [(default, not quoted)]
        elif default and self.state.lookup(name) is None:
            self.defaults_taken[f"${name}"] = default
        if operator.endswith("="):
            if index or not name.isidentifier():
                raise _NotModelled
            self.state.assign(name, [default, *(self.state.lookup(name) or ())[1:]])
            pieces = [(self.state.values[name][0], not quoted)]
        yield from [("", not quoted), *pieces]

    def _changed(
        self, name: str, values: list[str], is_array: bool, operator: str, span: Span
    ) -> list[str] | None:
        if operator == "length" and is_array:
            return [str(len(values))] if is_counted(values) else None
        if operator == ":" and is_array:
            bounds = self._bounds(span)
            # Of a variable that is no array, bash takes a part of the text.
            if not bounds or not is_counted(values) or min(bounds) < (name == "@"):
                return None
            if len(values) == 1 and name != "@":
                return None
            return values[bounds[0] - (name == "@") :][: bounds[1]]
        text = "".join(values)
        bounds = self._bounds(span) if operator == ":" else None
        # A part of a secret would no longer be recognised.
        if not is_known(text) or len(text) > _MAX_EDITED or holds_secret(text):
            return None
        if operator == "length":
            return [str(len(text))]
        if operator == ":":
            return [text[bounds[0] :][: bounds[1]]] if bounds and bounds[0] >= -len(text) else None
        if operator in (",,", "^^"):
            change = str.lower if operator == ",," else str.upper
            return list(map(change, values)) if text.isascii() else None
        if operator.startswith("/"):
            return self._replaced(values, operator, span)
        pattern = self.pattern(span)
        if pattern is None:
            return None
        self._spend(len(text) * (1 + len(text) * len(pattern) // 1000), span)
        return [_trimmed(value, operator, pattern) for value in values]

    def _bounds(self, span: Span) -> tuple[int, int] | None:
        """The offset and the length in ${NAME:1:2}."""
        first, *count = (arithmetic(part, self.state) for part in self.joined(span).split(":", 1))
        length = count[0] if count else _MAX_LENGTH
        return None if first is None or length is None else (first, length)

    def _replaced(self, values: list[str], operator: str, span: Span) -> list[str] | None:
        """Only plain text is replaced."""
        written = self.source.data[span[0] : span[1]]
        match = re.fullmatch(rb"((?:\\.|[^\\/'\"`(){}]|\$\{\w+\}|'[^'/]*'|\"[^\"/]*\")+)(?:/(.*))?", written)
        if not match:
            return None
        middle = span[0] + match.end(1)
        old, new = self.joined((span[0], middle)), self.joined((min(middle + 1, span[1]), span[1]))
        if not old or re.search(r"^[#%]|[*?\[(\\\0]", old) or re.search(r"[&\\]", new) or new[_MAX_EDITED:]:
            return None
        return [value.replace(old, new, -1 if operator == "//" else 1) for value in values]


def _members(values: list[str], quoted: bool, is_array: bool) -> Iterator[_Piece]:
    for index, value in enumerate(values):
        if index:
            yield _BREAK
        # One member in quotes is one word, even if it is unknown.
        yield value if is_array else str(value), not quoted


def _trimmed(value: str, operator: str, pattern: str) -> str:
    sizes = range(len(value) + 1)
    for size in sizes if len(operator) == 1 else reversed(sizes):
        cut = size if operator[0] == "#" else len(value) - size
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatch.fnmatchcase(removed, pattern):
            return kept
    return value
