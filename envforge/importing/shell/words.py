"""Expands a word as bash would, as far as that needs no program to run."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from envforge.errors import InputError
from envforge.importing.launches.text import is_known, readable, variable
from envforge.importing.shell.computing import arithmetic, output_of
from envforge.importing.shell.state import State
from envforge.importing.shell.syntax import BETWEEN_BACKTICKS, PLACEHOLDER, Source, Span, children

_MAX_LENGTH = 100_000
_NESTED = ("expansion", "command_substitution", "arithmetic_expansion")
_TOKEN = re.compile(rb"\\.|\$(?:[A-Za-z_]\w*|[0-9@*#?$!])|[^\\$`'\"<]+|.", re.DOTALL)
_PARAMETER = re.compile(r"\$\{(#(?=\w))?(\w+|[@*#])(?:\[([^]]*)\])?(:?[-=+?]|##?|%%?|//?|:|,,|\^\^|(?=\}$))")
_ESCAPES = {"n": "\n", "t": "\t"}
# Between the members of an array, even inside quotes.
_BREAK = None
_Piece = tuple[str, bool] | None
"""Text, and whether spaces in it part words."""


@dataclass
class Words:
    source: Source
    state: State
    defaults_taken: dict[str, str] = field(default_factory=dict)

    def of(self, nodes: list[Node]) -> list[str]:
        return [word for span in self.source.words(nodes) for word in self.split(span)]

    def split(self, span: Span) -> list[str]:
        words: list[str] = []
        is_open = False
        for piece in self._pieces(*span):
            text, splits = piece or (" ", True)
            for index, part in enumerate(re.split(r"[ \t\n]+", text) if splits else [text]):
                is_open = is_open and not index
                if part or not splits:
                    words[len(words) - is_open :] = [words[-1] + part if is_open else part]
                    is_open = True
        return words

    def joined(self, span: Span) -> str:
        """As the value of an assignment, which is never split."""
        return "".join(piece[0] if piece else " " for piece in self._pieces(*span, is_value=True))

    def _pieces(self, start: int, end: int, quoted: bool = False, is_value: bool = False) -> list[_Piece]:
        pieces = list(self._scan(start, end, quoted, is_value))
        if sum(len(piece[0]) + 1 for piece in pieces if piece) > _MAX_LENGTH:
            node = self.source.root.descendant_for_byte_range(start, end) or self.source.root
            cause = f"this grows to more than {_MAX_LENGTH:,} characters"
            raise InputError(cause, "Import a simpler script.", place=self.source.place(node))
        return pieces

    def _scan(self, start: int, end: int, quoted: bool, is_value: bool) -> Iterator[_Piece]:
        data, offset, inherited = self.source.data, start, quoted
        while offset < end:
            match = _TOKEN.match(data, offset, end)
            assert match
            token, following = self.source.between(*match.span()), match.end()
            if not token:
                pass
            elif token in ("$", "`") and (node := self.source.starting_at(offset, _NESTED)):
                yield from self._nested(node, offset, quoted)
                following = node.end_byte
            elif not quoted and (placeholder := PLACEHOLDER.match(data, offset, end)):
                yield self._placeholder(self.source.between(*placeholder.span())), False
                following = placeholder.end()
            elif token == '"':
                quoted = not quoted or inherited
                # "$@" is no word at all where there are no arguments.
                if quoted and not re.match(rb'"\$(@|\{(@|\w+\[@\])[^}]*\})"', data[offset:end]):
                    yield "", False
            elif not quoted and (single := re.match(rb"'([^']*)'|\$'((?:\\.|[^'])*)'", data[offset:end])):
                escaped = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), (single[2] or b"").decode())
                yield ((single[1] or b"").decode() + escaped).replace(BETWEEN_BACKTICKS, ""), False
                following = offset + single.end()
            elif token[0] == "\\" and len(token) > 1:
                if token != "\\\n":
                    yield "\\" if quoted and token[1] not in '$`"\\' else "", False
                    if token[1].isascii():
                        yield token[1], False
                    else:
                        following = offset + 1
            elif token[0] == "$" and len(token) > 1:
                yield from _members(self._parameter(token[1:], "@" if token == "$@" else None), quoted)
            elif not quoted and "~" in token:
                tilde = r"(?:^|(?<=:))~(?=[/:]|$)" if is_value else r"^~(?=/|$)"
                yield (
                    re.sub(tilde, variable("HOME"), token) if offset == start or token[0] != "~" else token,
                    True,
                )
            else:
                yield token, not quoted
            offset = following

    def _placeholder(self, text: str) -> str:
        """The prefix keeps <path> from becoming $PATH."""
        name = "_".join(re.findall(r"[A-Z0-9]+", text.upper())).removeprefix("YOUR_")
        return self.state.stand_in(f"YOUR_{name or 'VALUE'}", f"`{text}`")

    def _parameter(self, name: str, index: str | None) -> list[str]:
        value = self.state.lookup(name)
        if value is None:
            if name.isdigit():
                number = int(name) + self.state.shifted
                return [self.state.stand_in(f"ARG{number}", f"the script's argument {number}")]
            return [
                variable(name)
                if name[0].isalpha() or name[0] == "_"
                else self.state.stand_in("SHELL_STATE", f"`${name}`")
            ]
        if index == "@":
            return value
        if index == "*" or name == "*":
            return [" ".join(value)]
        position = arithmetic(index or "0", self.state)
        if position is None:
            return [self.state.stand_in(name, f"a member of `{name}`")]
        return value[position:][:1] or [""]

    def _nested(self, node: Node, start: int, quoted: bool) -> Iterator[_Piece]:
        text = self.source.between(start, node.end_byte)
        if node.type == "expansion":
            yield from self._expansion(text, start, node.end_byte, quoted)
            return
        if re.match(r"` ?#", text):  # the way to put a comment between continued lines
            return
        if text.startswith("$(("):
            number = arithmetic(self.joined((start + 3, node.end_byte - 2)), self.state)
            name, result = "NUMBER", None if number is None else str(number)
        else:
            commands = self._commands(children(node))
            name = commands[0][0].rpartition("/")[2] if commands and commands[0] else "output"
            result = output_of(commands, self.state.cwd)
        yield (
            self.state.stand_in(readable(name).upper(), f"`{text}`") if result is None else result,
            not quoted,
        )

    def _commands(self, nodes: list[Node]) -> list[list[str]]:
        commands = []
        for node in nodes:
            if node.type == "command":
                commands.append(self.of([part for part in children(node) if "redirect" not in part.type]))
            elif node.type == "redirected_statement":
                commands += self._commands(children(node)[:1])
            else:
                # What is not known ends the list, so that nothing is concluded from a part of it.
                commands += self._commands(children(node)) + ([] if node.type == "list" else [[]])
        return commands

    def _expansion(self, text: str, start: int, end: int, quoted: bool) -> Iterator[_Piece]:
        match = _PARAMETER.match(text)
        if not match:
            yield self.state.stand_in("VALUE", f"`{text}`"), False
            return
        is_length, name, index, operator = match.groups()
        operand = (start + len(match[0].encode()), end - 1)
        index = "@" if name == "@" else index and re.sub(r"[${}]", "", index)
        own = self.state.lookup(name)
        is_set = bool(own) and (not operator.startswith(":") or any(own or ()))
        if operator.endswith(("-", "=")) and not is_set:
            default = self.joined(operand)
            if own is None and default:
                self.defaults_taken[f"${name}"] = default
            if operator.endswith("="):
                self.state.values[name] = [default]
            yield from self._pieces(*operand, quoted)
        elif operator.endswith("+"):
            yield from self._pieces(*operand, quoted) if is_set else ()
        else:
            values = self._parameter(name, index)
            if is_length or operator[-1:] not in ("", "-", "=", "?"):
                changed = self._changed(name, values, index == "@", operator or "length", operand)
                values = [self.state.stand_in(f"FROM_{name}", f"`{text}`")] if changed is None else changed
            yield from _members(values, quoted)

    def _changed(
        self, name: str, values: list[str], is_array: bool, operator: str, span: Span
    ) -> list[str] | None:
        operand = self.joined(span)
        if not is_known(operand) or not (is_array or all(map(is_known, values))):
            return None
        if operator == "length":
            return [str(len(values if is_array else values[0]))]
        if operator != ":":
            return [_edited(value, operator, operand) for value in values]
        first, *count = (arithmetic(part, self.state) for part in operand.split(":", 1))
        if first is None or None in count:
            return None
        length = count[0] if count else None
        return values[max(first - (name == "@"), 0) :][:length] if is_array else [values[0][first:][:length]]


def _members(values: list[str], quoted: bool) -> Iterator[_Piece]:
    for index, value in enumerate(values):
        yield from [_BREAK] * bool(index)
        yield value, not quoted


def _edited(value: str, operator: str, operand: str) -> str:
    if not is_known(value):
        return value
    if operator in (",,", "^^"):
        return value.lower() if operator == ",," else value.upper()
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        pattern = "".join({"*": ".*", "?": "."}.get(letter, re.escape(letter)) for letter in old)
        return re.sub(pattern, lambda _: new, value, count=int(operator == "/")) if old else value
    sizes = range(len(value) + 1)
    for size in sizes if len(operator) == 1 else reversed(sizes):
        cut = size if operator[0] == "#" else len(value) - size
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatch.fnmatchcase(removed, operand):
            return kept
    return value
