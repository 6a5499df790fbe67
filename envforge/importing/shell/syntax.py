"""bash's grammar, through tree-sitter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from envforge.errors import Place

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
# The grammar takes the end of one `command` and the start of the next for an empty one. No file holds this.
BETWEEN_BACKTICKS = "\0"


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    root: Node
    at: Place | None = None
    """For text that is no file: where it was written."""

    @classmethod
    def parse(cls, text: str, name: str, at: Place | None = None) -> "Source":
        data = re.sub(r"`(?=\s*`)", f"`{BETWEEN_BACKTICKS}", f"{text}\n").encode(errors="replace")
        # The grammar splits words such as $A/$B-c, and drops an escaped space. We expand words ourselves,
        # so it need not see either.
        masked = re.sub(rb"\$\$|\$(?=\w)|\\[\\ \t]|\0", lambda match: b"_" * len(match[0]), data)
        masked = PLACEHOLDER.sub(
            lambda match: b"_" * len(match[0]) if PLACEHOLDER.match(data, match.start()) else match[0], masked
        )
        # It would let a `# comment` run on past its closing backtick.
        masked = re.sub(rb"(?<=\s`) ?#[^`\n]*(?=`)", lambda match: b"_" * len(match[0]), masked)
        return cls(name, data, Parser(Language(tree_sitter_bash.language())).parse(masked).root_node, at)

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace").replace(BETWEEN_BACKTICKS, "")

    def place(self, node: Node) -> Place:
        return self.at or Place(self.name, self.data.count(b"\n", 0, node.start_byte) + 1)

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


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def statements(text: str) -> list[str]:
    """The commands that are joined by `&&`, `;` or line ends."""
    source = Source.parse(text, "")
    pending, result = children(source.root), []
    while pending:
        node = pending.pop(0)
        if node.type == "list" and any(child.type == "&&" for child in node.children):
            pending[:0] = children(node)
        else:
            result.append(source.text(node))
    return result
