"""bash's grammar, through tree-sitter."""

import bisect
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from envforge.errors import InputError, Place

ACTIVATION = re.compile(
    r"(\S*/)?(conda|mamba|micromamba) +(activate|deactivate|init)\b"
    r"|(source|\.) +\S*(activate|conda\.sh|bashrc)\b"
    r"|(source|\.) +.*conda info|eval .*\b(conda|mamba|micromamba)\b"
)
# As in a README's `--config <your config>`. `<in >out`, `<in>out` and `<in 2>log` are redirections.
PLACEHOLDER = re.compile(
    rb"(?<!<)<(?=[\w/.\x80-\xff])([\w/.,: \x80-\xff-]*[\w/.\x80-\xff])(?<! \d)>(?![>&A-Za-z0-9])"
)
Span = tuple[int, int]
# UTF-8 has neither of these bytes.
# The grammar takes the end of one `command` and the start of the next for an empty one.
_BETWEEN_BACKTICKS = b"\xfe"
# The text that `eval` is given may hold the variables of `text.py`.
_VARIABLE_MARK = b"\xff"
MAX_SCRIPT_BYTES = 512 * 1024
_MAX_STEPS = 500_000
_MAX_PARSE_SECONDS = 3


@dataclass
class Budget:
    """Bounds the work on a script, with all that it calls."""

    steps: int = 0

    def spend(self, steps: int, source: "ShellSource", offset: int) -> None:
        self.steps += steps
        if self.steps > _MAX_STEPS:
            cause = "this script takes too many steps to interpret"
            raise InputError(cause, "Import a simpler script.", place=source.place_at(offset))


@dataclass(frozen=True)
class ShellSource:
    name: str
    data: bytes
    root: Node
    budget: Budget
    at: Place | None = None
    """For text that is no file: where it was written."""
    path: str | None = None
    """In the container."""

    @classmethod
    def parse(
        cls, text: str, name: str, budget: Budget, *, at: Place | None = None, path: str | None = None
    ) -> "ShellSource":
        data = f"{text}\n".encode(errors="replace").replace(b"\0", _VARIABLE_MARK)
        if len(data) > MAX_SCRIPT_BYTES:
            cause = f"this script is larger than the limit of {MAX_SCRIPT_BYTES // 1024} KiB"
            raise InputError(cause, "Import a shorter script.", place=at or Place(name))
        data = re.sub(rb"`(?=\s*`)", b"`" + _BETWEEN_BACKTICKS, data)
        # The grammar splits words such as $A/$B-c, and drops an escaped space. We expand words ourselves,
        # so it need not see either.
        masked = re.sub(rb"\$\$|\$(?=\w)|\\[\\ \t]|[\xfe\xff]", lambda match: b"_" * len(match[0]), data)
        masked = PLACEHOLDER.sub(
            lambda match: b"_" * len(match[0]) if PLACEHOLDER.match(data, match.start()) else match[0], masked
        )
        # It would let a `# comment` run on past its closing backtick.
        masked = re.sub(rb"(?<=\s`) ?#[^`\n]*(?=`)", lambda match: b"_" * len(match[0]), masked)
        source = cls(name, data, _parsed(masked, at or Place(name)), budget, at, path)
        budget.spend(50 + len(data) // 10, source, 0)
        return source

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        data = self.data[start:end].replace(_BETWEEN_BACKTICKS, b"").replace(_VARIABLE_MARK, b"\0")
        return data.decode(errors="replace")

    def place(self, node: Node) -> Place:
        return self.place_at(node.start_byte)

    def place_at(self, offset: int) -> Place:
        return self.at or Place(self.name, bisect.bisect_left(self._line_ends, offset) + 1)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer(rb"\n", self.data)]

    def words(self, nodes: Iterable[Node]) -> list[Span]:
        """The grammar ends a word at a line continuation, where bash goes on with it."""
        spans: list[Span] = []
        for node in nodes:
            if spans and not self.data[spans[-1][1] : node.start_byte].replace(b"\\\n", b""):
                spans[-1] = (spans[-1][0], node.end_byte)
            else:
                spans.append((node.start_byte, node.end_byte))
        return spans

    def starting_at(self, offset: int, kinds: tuple[str, ...]) -> Node | None:
        node = self.root.descendant_for_byte_range(offset, offset + 1)
        while node and node.type not in kinds:
            node = node.parent
        # Inside quotes, a node may start with the spaces before it.
        return node if node and not self.data[node.start_byte : offset].strip() else None


def _parsed(data: bytes, place: Place) -> Node:
    """The grammar needs quadratic time for some broken scripts, so its input ends when the time is up."""
    deadline = time.process_time() + _MAX_PARSE_SECONDS

    def read(offset: int, _: object) -> bytes:
        return data[offset : offset + 256] if time.process_time() < deadline else b""

    root = Parser(Language(tree_sitter_bash.language())).parse(read).root_node
    if time.process_time() >= deadline:
        raise InputError(
            "reading this script takes too long", "Check the script with `bash -n`.", place=place
        )
    return root


def is_arithmetic(node: Node) -> bool:
    first = node.child(0) if node.child_count else None
    return node.type == "arithmetic_expansion" or (first is not None and first.type == "((")


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def statements(text: str, place: Place, budget: Budget) -> list[str]:
    """The commands that are joined by `&&`, `;` or line ends."""
    source = ShellSource.parse(text, "", budget, at=place)
    pending, result = children(source.root)[::-1], []
    while pending:
        node = pending.pop()
        if node.type == "list" and any(child.type == "&&" for child in node.children):
            pending += reversed(children(node))
        else:
            result.append(source.text(node))
    return result
