"""Follows assignments, conditions, loops and functions, and hands each command that it reaches on."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from envforge.common.words import listed
from envforge.errors import InputError, Place
from envforge.importing.launches.text import is_known, variable, variables_in
from envforge.importing.report import Remarks
from envforge.importing.shell.conditions import PROBABLY, Verdict, both, either, verdict_of, verdict_on
from envforge.importing.shell.state import State
from envforge.importing.shell.syntax import Source, children
from envforge.importing.shell.words import Words

_MAX_STEPS = 20_000
_MAX_CALL_DEPTH = 8
_STARTS_SOMETHING = re.compile(r"(?im)^[^#\n]*\b(python[\d.]*|torchrun|deepspeed|accelerate)\b")
_READS_OPTIONS = re.compile(r"\bgetopts\b|\$\{?#\}?(?!\w)")
_IN_ORDER = ("program", "compound_statement", "do_group", "variable_assignments", "else_clause")
_SUCCESS = Verdict(holds=True, is_certain=True)


@dataclass(frozen=True)
class Command:
    words: list[str]
    env: dict[str, str]
    """The assignments before it."""
    text: str
    place: Place
    patterns: list[str]
    """Its words that the shell would replace by the names of files."""


@dataclass
class Run:
    """What the scripts and functions of one run share."""

    on_command: Callable[[Command, "Flow"], None]
    remarks: Remarks
    functions: dict[str, tuple[Source, Node]] = field(default_factory=dict)
    steps: int = 0


@dataclass
class Flow:
    source: Source
    state: State
    run: Run
    depth: int = 0

    def follow(self, node: Node, more_words: Sequence[Node] = ()) -> Verdict:
        """Tells whether the statement succeeds."""
        self.run.steps += 1
        if self.run.steps > _MAX_STEPS:
            cause = f"following this script takes more than {_MAX_STEPS:,} steps"
            raise InputError(cause, "Import a simpler script.", place=self.source.place(node))
        if self.state.has_ended:
            return PROBABLY
        words = Words(self.source, self.state)
        verdict = self._statement(node, words, more_words) or PROBABLY
        if words.defaults_taken:
            defaults = listed(
                f"{self.state.as_typed(text)} for {name}" for name, text in words.defaults_taken.items()
            )
            self.run.remarks.guessed(self.source.place(node), f"the default, {defaults}")
        return verdict

    def call(self, source: Source, node: Node, state: State, place: Place) -> State:
        """Follows a function or another script, and returns the state that it leaves."""
        if self.depth >= _MAX_CALL_DEPTH:
            self.run.remarks.left_out(place, f"calls that are nested more than {_MAX_CALL_DEPTH} deep")
            return state
        inner = Flow(source, state, self.run, self.depth + 1)
        inner.follow(node)
        return inner.state

    def _statement(self, node: Node, words: Words, more_words: Sequence[Node]) -> Verdict | None:
        parts = children(node)
        match node.type:
            case _ if node.is_error or (node.has_error and node.type == "command"):
                self.run.remarks.left_out(
                    self.source.place(node), "what starts here, which is not valid bash"
                )
            case kind if kind in _IN_ORDER:
                return self._in_order(parts)
            case "command":
                return self._command(node, words, [*node.children, *more_words])
            case "variable_assignment":
                self._assign(node, words)
            case "declaration_command":
                self._declare(node, words)
            case "unset_command":
                self.state.values |= {name: [] for name in words.of(parts)}
                self.state.exported = {
                    name: None for name in self.state.exported if name not in words.of(parts)
                }
            case "redirected_statement":
                return self.follow(parts[0], [word for part in parts[1:] for word in _words_after(part)])
            case "test_command":
                return verdict_of(node, words)
            case "negated_command":
                return self.follow(parts[0], more_words).negated()
            case "list":
                return self._list(node, more_words)
            case "subshell":
                self._aside(parts)
            case "pipeline":
                for part in parts:
                    self._aside([part])
            case "if_statement" | "elif_clause":
                self._if(node, [])
            case "case_statement":
                self._case(node, words)
            case "for_statement" | "c_style_for_statement":
                self._for(node, words)
            case "while_statement" if _READS_OPTIONS.search(self.source.text(parts[0])):
                self.run.remarks.guessed(self.source.place(node), "that the script is given no options")
                self._pass_over(parts[-1:])
            case "while_statement":
                self._aside(parts[-1:])
            case "function_definition":
                self.run.functions[self.source.text(parts[0])] = (self.source, parts[1])
        return None

    def _in_order(self, nodes: Sequence[Node]) -> Verdict:
        return [PROBABLY, *map(self.follow, nodes)][-1]

    def _fork(self) -> "Flow":
        return replace(self, state=self.state.copy())

    def _aside(self, nodes: Sequence[Node]) -> State:
        """Its commands count, but it leaves our state as it is."""
        side = self._fork()
        side._in_order(nodes)
        return side.state

    def _command(self, node: Node, words: Words, parts: list[Node]) -> Verdict | None:
        prefixes = [part for part in parts if part.type == "variable_assignment"]
        spans = self.source.words(
            part for part in parts if part not in prefixes and "redirect" not in part.type
        )
        expanded = [word for span in spans for word in words.split(span)]
        before = self._fork()
        names = [before._assign(prefix, replace(words, state=before.state)) for prefix in prefixes]
        env = {name: "".join(before.state.values[name][:1]) for name in names}
        name, *args = expanded or [":"]
        place = self.source.place(node)
        if name in self.run.functions:
            state = replace(self.state, arguments=args)
            left = self.call(*self.run.functions[name], state, place)
            self.state = replace(
                left, arguments=self.state.arguments, has_ended=left.has_ended and left.has_exited
            )
        elif name in ("exit", "return"):
            self.state.has_ended, self.state.has_exited = True, name == "exit"
        elif name in ("true", "false", ":"):
            return _SUCCESS.negated() if name == "false" else _SUCCESS
        elif name == "read":
            given = [children(part)[-1] for part in parts if part.type == "herestring_redirect"]
            self._read(args, " ".join(words.of(given)) if given else None, env.get("IFS", " "))
        elif name == "test":
            return verdict_on(args)
        else:
            typed = [self.source.between(*span) for span in spans]
            patterns = [
                word for word in typed if re.fullmatch(r"""[^"'$\\]*(\*|\{.*(,|\.\.).*\})[^"']*""", word)
            ]
            self.run.on_command(Command(expanded, env, " ".join(typed), place, patterns), self)
        return None

    def _read(self, args: list[str], line: str | None, separators: str) -> None:
        """Only `read -a NAME <<< TEXT` gives a value that is known."""
        for name in filter(str.isidentifier, args):
            if line and is_known(line) and separators and any(re.fullmatch(r"-\w*a", word) for word in args):
                self.state.values[name] = re.split(f"[{re.escape(separators)}]", line)
            else:
                self.state.values[name] = [self.state.stand_in(name, "what the script reads")]

    def _assign(self, node: Node, words: Words) -> str:
        target, sign, *value = node.children
        name, state = self.source.text(target).partition("[")[0], self.state
        span = (sign.end_byte, node.end_byte)
        is_array = bool(value) and value[0].type == "array"
        new = words.of(children(value[0])) if is_array else [words.joined(span)]
        if target.type == "subscript":
            new = [state.stand_in(name, f"a member of `{name}`")]
        elif sign.type == "+=":
            old = state.lookup(name) or ([variable(name)] if name.endswith("PATH") else [])
            new = old + new if is_array else ["".join(old[:1]) + new[0]]
        elif len(new) == 1 and (unknown := variables_in(new[0])) and new[0] == variable(unknown[0]):
            # The script's own name for it says more than ours.
            new = (
                [state.stand_in(name, state.stand_ins[unknown[0]])] if unknown[0] in state.stand_ins else new
            )
        state.values[name] = new
        if state.exports_all or name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH"):
            state.exported[name] = None
        return name

    def _declare(self, node: Node, words: Words) -> None:
        keyword, *parts = node.children
        exports = keyword.type == "export" or any(
            re.fullmatch(r"-\w*x\w*", self.source.text(p)) for p in parts
        )
        for part in parts:
            name = self._assign(part, words) if part.type == "variable_assignment" else self.source.text(part)
            if exports:
                self.state.exported[name] = None

    def _list(self, node: Node, more_words: Sequence[Node]) -> Verdict:
        left, right = children(node)[0], children(node)[-1]
        is_and = any(child.type == "&&" for child in node.children)
        first = self.follow(left)
        goes_on = first if is_and else first.negated()
        if goes_on.is_certain and not goes_on.holds:
            self._pass_over([right])
            return first
        side = self._fork()
        second = side.follow(right, more_words)
        if not goes_on.is_certain and self.source.text(left).startswith(("[", "test ")):
            self._go_on([side.state, self.state] if goes_on.holds else [self.state, side.state], node)
        elif goes_on.is_certain or (goes_on.holds and not side.state.has_ended):
            self.state = side.state
        return both(first, second) if is_and else either(first, second)

    def _if(self, node: Node, later: list[Node]) -> None:
        then = next((child.start_byte for child in node.children if child.type == "then"), node.end_byte)
        parts = children(node)
        others = [part for part in parts if part.type in ("elif_clause", "else_clause")] + later
        body = [part for part in parts if part.start_byte > then and part not in others]
        verdict = self._in_order([part for part in parts if part.start_byte < then])

        def otherwise(flow: Flow) -> None:
            if others and others[0].type == "elif_clause":
                flow._if(others[0], others[1:])
            else:
                flow._in_order(others)

        if verdict.is_certain:
            self._pass_over(others if verdict.holds else body)
            self._in_order(body) if verdict.holds else otherwise(self)
            return
        if_so = self._aside(body)
        otherwise(side := self._fork())
        self._go_on([if_so, side.state] if verdict.holds else [side.state, if_so], node)

    def _case(self, node: Node, words: Words) -> None:
        subject, *items = children(node)
        value = words.joined((subject.start_byte, subject.end_byte))
        patterns = [item.children_by_field_name("value") for item in items]
        bodies = [
            [part for part in children(item) if part not in own]
            for item, own in zip(items, patterns, strict=True)
        ]
        if not is_known(value):
            self._go_on([*map(self._aside, bodies), self.state], node)
            return
        is_decided = False
        for own, body in zip(patterns, bodies, strict=True):
            texts = (words.joined((pattern.start_byte, pattern.end_byte)) for pattern in own)
            if not is_decided and any(fnmatch.fnmatchcase(value, text) for text in texts):
                is_decided = True
                self._in_order(body)
            else:
                self._pass_over(body)

    def _go_on(self, outcomes: list[State], node: Node) -> None:
        """From the likeliest branch that does not end the script, as one that prints the usage does."""
        alive = [state for state in outcomes if not state.has_ended] or outcomes[:1]
        self.state, *others = alive
        differing = [
            n for n, value in self.state.values.items() if any(o.values.get(n) != value for o in others)
        ]
        if differing:
            values = listed(
                f"{name}={self.state.as_typed(' '.join(self.state.values[name]))}" for name in differing
            )
            self.run.remarks.guessed(
                self.source.place(node), f"{values}, as only running it would tell the branch"
            )

    def _for(self, node: Node, words: Words) -> None:
        name = node.child_by_field_name("variable")
        if name:
            values = words.of(node.children_by_field_name("value")) or [
                self.state.stand_in("ARG1", "an argument")
            ]
            # The first of {1..5} or {a,b}.
            first = re.sub(r"\{([^{},]*?)(,|\.\.)[^{}]*\}", r"\1", values[0])
            self.state.values[self.source.text(name)] = [first]
            names = [self.source.text(name)]
        else:
            starts = node.children_by_field_name("initializer")
            names = [self._assign(one, words) for one in starts if one.type == "variable_assignment"]
        values = [f"{name}={self.state.as_typed(self.state.values[name][0])}" for name in names]
        self.run.remarks.guessed(self.source.place(node), f"the loop's first round alone, {' '.join(values)}")
        self._in_order(children(node)[-1:])

    def _pass_over(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if _STARTS_SOMETHING.search(self.source.text(node)):
                self.run.remarks.left_out(
                    self.source.place(node), "a branch that the script's own values rule out"
                )


def _words_after(redirection: Node) -> list[Node]:
    """In `a > log --flag`, the grammar takes the flag for a second file."""
    files = redirection.children_by_field_name("destination")
    ends = (index for index in range(1, len(files)) if files[index].start_byte > files[index - 1].end_byte)
    return files[next(ends, len(files)) :]
