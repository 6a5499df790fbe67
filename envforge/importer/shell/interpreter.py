"""Follows assignments, conditions, loops and functions, and hands each command that it reaches on.

Only the forms that are listed here are modelled. Any other makes unknown whatever it may change.
"""

import fnmatch
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from envforge.common.text import join_words
from envforge.errors import Place
from envforge.importer.launches.placeholders import is_known
from envforge.importer.report import ImportLog
from envforge.importer.shell.assignments import assignment, declare, read_array, unset
from envforge.importer.shell.builtins import arithmetic
from envforge.importer.shell.conditions import PROBABLY, Verdict, both, either, verdict_of, verdict_on
from envforge.importer.shell.effects import (
    changed_by,
    changed_by_command,
    forget_changes,
    line_of,
    set_operands,
    statement_at,
)
from envforge.importer.shell.expand import WordExpander
from envforge.importer.shell.state import ARGUMENTS, EVERYTHING, RETURN, Pattern, ShellState, is_counted
from envforge.importer.shell.syntax import ShellSource, children, is_arithmetic

_MAX_CALL_DEPTH = 8
_STARTS_SOMETHING = re.compile(r"(?im)^[^#\n]*\b(python[\d.]*|torchrun|deepspeed|accelerate)\b")
_READS_OPTIONS = re.compile(r"\bgetopts\b|\$\{?#\}?(?!\w)")
_IN_BACKGROUND = re.compile(rb"[ \t]*&(?![&>])")
_IN_ORDER = ("program", "compound_statement", "do_group", "variable_assignments", "else_clause")
_SIMPLE = ("command", "variable_assignment", "declaration_command", "unset_command", "test_command")
# The options of `set` and `shopt` that change the meaning of no word, other than that of a pattern.
_HARMLESS_OPTION = re.compile(
    r"[-+][aefhmouvxCET]+|pipefail|err(exit|trace)|nounset|xtrace|verbose|allexport|no(glob|clobber)|monitor"
    r"|-[suq]|\w*glob\w*|inherit_errexit"
)
_SUCCESS = Verdict(holds=True, is_certain=True)


@dataclass(frozen=True)
class Command:
    words: list[str]
    env: dict[str, str]
    """The assignments before it."""
    text: str
    place: Place


@dataclass
class Interpreter:
    source: ShellSource
    state: ShellState
    on_command: Callable[[Command, "Interpreter"], None]
    log: ImportLog
    depth: int = 0

    def follow(self, node: Node, more_words: Sequence[Node] = ()) -> Verdict:
        """Tells whether the statement succeeds."""
        size = len(self.state.values) + len(self.state.functions)
        self.source.budget.spend(10 + size // 50, self.source, node.start_byte)
        if self.state.ended_by:
            return PROBABLY
        words = WordExpander(self.source, self.state)
        verdict = self._statement(node, words, more_words) or PROBABLY
        if words.defaults_taken:
            defaults = join_words(
                f"{self.state.as_typed(text)} for {name}" for name, text in words.defaults_taken.items()
            )
            self.log.guessed(self.source.place(node), f"the default, {defaults}")
        return verdict

    def call(self, source: ShellSource, node: Node, state: ShellState, place: Place) -> ShellState:
        """Follows a function or another script, and returns the state that it leaves."""
        inner = replace(self, source=source, state=state, depth=self.depth + 1)
        if self.depth >= _MAX_CALL_DEPTH:
            self.log.left_out(place, f"calls that are nested more than {_MAX_CALL_DEPTH} deep")
            self.forget(changed_by(source, node, state), f"the call at {line_of(place)}", state)
        else:
            inner.follow(node)
        return inner.state

    def call_and_return(self, source: ShellSource, node: Node, state: ShellState, command: Command) -> None:
        """For a function or a sourced file, which run in this shell and end at `return`."""
        left = self.call(source, node, replace(state, may_have_returned=False), command.place)
        if left.may_have_returned:
            self.forget(
                changed_by(source, node, left) - {ARGUMENTS}, statement_at(command.text, command.place), left
            )
        left.ended_by = "exit" if left.ended_by == "exit" else None
        left.may_have_returned = self.state.may_have_returned
        self.state = left

    def forget(self, names: set[str], after: str, state: ShellState | None = None) -> None:
        state = state or self.state
        self.source.budget.spend(len(state.values) if EVERYTHING in names else len(names), self.source, 0)
        state.forget(names, after)

    def _forget_changes(self, node: Node) -> None:
        forget_changes(self.source, node, self.state)

    def _statement(self, node: Node, words: WordExpander, more_words: Sequence[Node]) -> Verdict | None:
        parts = children(node)
        match node.type:
            case kind if node.is_error or (node.has_error and kind in _SIMPLE):
                self.log.left_out(
                    self.source.place(node), "the code that starts here, which is not valid bash"
                )
                self._forget_changes(node)
            case _ if is_arithmetic(node):
                self._forget_changes(node)
            case kind if kind in _IN_ORDER:
                return self._in_order(parts)
            case "command":
                return self._command(node, words, [*node.children, *more_words])
            case "variable_assignment":
                self.state.assign(*assignment(node, words))
                return None if re.search(r"\$\(|`", self.source.text(node)) else _SUCCESS
            case "declaration_command":
                declare(node, words, self.log)
            case "unset_command":
                unset(node, words)
            case "redirected_statement":
                for part in parts[1:]:
                    self._forget_changes(part)
                more = [word for part in parts[1:] for word in _words_after(part)]
                return Verdict(self.follow(parts[0], [*more, *more_words]).holds, is_certain=False)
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
                    self._fork().follow(part, more_words if part == parts[-1] else ())
            case "if_statement":
                self._if(node, [])
            case "case_statement":
                self._case(node, words)
            case "for_statement" | "c_style_for_statement" | "while_statement":
                self._loop(node, words)
            case "function_definition":
                definition = {self.source.text(parts[0]): (self.source, parts[1])}
                self.state.functions = self.state.functions | definition
            case _:
                self._pass_over([node], "the code that starts here, which import does not interpret")
                self._forget_changes(node)
        return None

    def _in_order(self, nodes: Sequence[Node]) -> Verdict:
        verdict = PROBABLY
        for node in nodes:
            if _IN_BACKGROUND.match(self.source.data, node.end_byte):
                self._fork().follow(node)
                verdict = PROBABLY
            else:
                verdict = self.follow(node)
        return verdict

    def _fork(self) -> "Interpreter":
        return replace(self, state=self.state.copy())

    def _aside(self, nodes: Sequence[Node]) -> ShellState:
        """Its commands count, but it leaves our state as it is."""
        side = self._fork()
        side._in_order(nodes)
        return side.state

    def _command(self, node: Node, words: WordExpander, parts: list[Node]) -> Verdict | None:
        prefixes = [part for part in parts if part.type == "variable_assignment"]
        spans = self.source.words(part for part in parts if not re.search("assignment|redirect", part.type))
        expanded = [word for span in spans for word in words.split(span)]
        if not expanded:
            for prefix in prefixes:
                self.state.assign(*assignment(prefix, words))
            return None
        before, env = self.state.copy(), {}
        for prefix in prefixes:
            name, values = assignment(prefix, replace(words, state=before))
            before.assign(name, values)
            env[name] = "".join(before.values[name][:1])
        for part in (
            *(prefix.children[-1] for prefix in prefixes),
            *(p for p in parts if "redirect" in p.type),
        ):
            self._forget_changes(part)
        text = " ".join(self.source.between(*span) for span in spans)
        command = Command(expanded, env, text, self.source.place(node))
        if expanded[0] in self.state.functions:
            self._call_function(command)
            return None
        return None if read_array(expanded, env, parts, words) else self._builtin(command)

    def _builtin(self, command: Command) -> Verdict | None:
        (name, *args), state = command.words, self.state
        after = statement_at(command.text, command.place)
        match [name, *args]:
            case ["exit" | "return" | "break" | "continue", *_]:
                state.ended_by = name
            case ["true" | ":", *_]:
                return _SUCCESS
            case ["false", *_]:
                return _SUCCESS.negated()
            case ["test", *_]:
                return verdict_on(args, state)
            case ["cd"] | ["cd", "-"]:
                state.change_folder(name, "".join(args))
            case ["cd" | "pushd", folder] | ["cd", "--" | "-P", folder] if _is_folder(folder):
                state.change_folder(name, folder)
                return _SUCCESS
            case ["popd"] if state.pushed:
                state.change_folder(name, None)
            case ["shift", *_] if re.fullmatch(r"[1-9]?", " ".join(args)):
                count = int("".join(args) or 1)
                if state.arguments is None:
                    state.shifted += count
                elif not is_counted(state.arguments[:count]):
                    self.forget({ARGUMENTS}, after)
                elif count <= len(state.arguments):
                    state.arguments = state.arguments[count:]
            case ["set" | "shopt", *_]:
                self._set_options(name, args, after)
            case ["trap", action, *signals] if {"DEBUG", "ERR", "RETURN"}.intersection(signals):
                source = ShellSource.parse(action, "", self.source.budget, at=command.place)
                self.state.make_opaque(changed_by(source, source.root, state), after)
            case ["eval" | "source" | ".", *_]:
                self.on_command(command, self)
                self.forget(set(command.env), after)
            case _:
                self.on_command(command, self)
                self.forget(changed_by_command(command.words), after)
                # Its name may turn out to be a function's, and `time` can call one.
                callees = list(state.functions) if not is_counted([name]) else args[: name == "time"]
                for callee in filter(state.functions.__contains__, callees):
                    self.forget(changed_by(*state.functions[callee], state) - {ARGUMENTS, RETURN}, after)
        return None

    def _set_options(self, name: str, args: list[str], after: str) -> None:
        operands = set_operands(args) if name == "set" else []
        options = args[: args.index(operands[0])] if operands else args
        if operands:
            self.forget({ARGUMENTS}, after)
        if not all(map(_HARMLESS_OPTION.fullmatch, options)):
            self.state.make_opaque({EVERYTHING}, after)
        for sign in re.findall(r"(?<!\S)([-+])(?:\w*a|\w*o allexport)", " ".join(options)):
            self.state.exports_all = sign == "-"

    def _call_function(self, command: Command) -> None:
        outer, (name, *args) = self.state, command.words
        inner = replace(outer.copy(), arguments=outer.without_patterns(args))
        inner.shadowed = {name: outer.values.get(name) for name in command.env}
        inner.export(command.env)
        self.call_and_return(*outer.functions[name], inner, command)
        left = self.state
        for local, value in (left.shadowed or {}).items():
            left.values.pop(local, None)
            left.values |= {} if value is None else {local: value}
            if local not in outer.exported:
                left.exported.pop(local, None)
            if local not in outer.opaque:
                left.opaque = {name: why for name, why in left.opaque.items() if name != local}
        left.arguments, left.shadowed = outer.arguments, outer.shadowed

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
        if goes_on.is_certain:
            self.state = side.state
        else:
            self._go_on([side.state, self.state] if goes_on.holds else [self.state, side.state], node)
        return both(first, second) if is_and else either(first, second)

    def _if(self, node: Node, later: list[Node]) -> None:
        then = next((child.start_byte for child in node.children if child.type == "then"), node.end_byte)
        parts = children(node)
        own = [part for part in parts if part.type not in ("elif_clause", "else_clause")]
        others = parts[len(own) :] + later
        body = [part for part in own if part.start_byte > then]
        verdict = self._in_order([part for part in own if part.start_byte < then])

        def otherwise(flow: Interpreter) -> None:
            if others and others[0].type == "elif_clause":
                flow._if(others[0], others[1:])
            else:
                flow._in_order(others)

        if not verdict.is_certain:
            if_so = self._aside(body)
            otherwise(side := self._fork())
            self._go_on([if_so, side.state] if verdict.holds else [side.state, if_so], node)
        elif verdict.holds:
            self._pass_over(others)
            self._in_order(body)
        else:
            self._pass_over(body)
            otherwise(self)

    def _case(self, node: Node, words: WordExpander) -> None:
        subject, *items = children(node)
        value = words.joined((subject.start_byte, subject.end_byte))
        patterns, bodies = [], []
        for item in items:
            own = item.children_by_field_name("value")
            patterns.append([words.pattern(span) for span in self.source.words(own)])
            bodies.append(children(item)[len(own) :])
        if any(child.type in (";&", ";;&") for item in items for child in item.children):
            for body in bodies:
                self._forget_changes(node)
                self._aside(body)
        elif not is_known(value) or any(None in texts for texts in patterns):
            self._go_on([*map(self._aside, bodies), self.state], node)
        else:
            is_decided = False
            for texts, body in zip(patterns, bodies, strict=True):
                if not is_decided and any(fnmatch.fnmatchcase(value, str(text)) for text in texts):
                    is_decided = True
                    self._in_order(body)
                else:
                    self._pass_over(body)

    def _go_on(self, outcomes: list[ShellState], node: Node) -> None:
        """From the likeliest branch that does not end the script, as one that prints the usage does."""
        alive = [state for state in outcomes if not state.ended_by]
        state, *others = alive or sorted(outcomes, key=lambda state: state.ended_by == "exit")[:1]
        self.state = state
        state.may_have_returned |= any(one.ended_by == "return" or one.may_have_returned for one in outcomes)
        guesses: dict[str, None] = {}
        for other in others:
            self.source.budget.spend(len(other.values) // 5, self.source, node.start_byte)
            guesses |= dict.fromkeys(state.differences_from(other))
            state.opaque = other.opaque | state.opaque
        if guesses:
            why = "because import cannot tell which branch is taken without running the script"
            self.log.guessed(self.source.place(node), f"{join_words(guesses)}, {why}")

    def _loop(self, node: Node, words: WordExpander) -> None:
        """Its commands are those of the first round. After it, all that it may change is unknown."""
        place, parts, state = self.source.place(node), children(node), self.state
        header = self.source.between(node.start_byte, parts[-1].start_byte)
        if node.type == "while_statement" and state.arguments is None and _READS_OPTIONS.search(header):
            self.log.guessed(place, "that the script is given no options")
            self._pass_over(parts[-1:])
            return
        first = {}
        if node.type == "for_statement":
            has_list = any(child.type == "in" for child in node.children)
            values = words.of(node.children_by_field_name("value")) if has_list else state.arguments
            if not values:
                self.log.guessed(
                    place, "that this loop does not run, because the script is given no arguments"
                )
                side = self._fork()
                side.state.assign(self.source.text(parts[0]), [state.stand_in("ARG1", "an argument")])
                side.follow(parts[-1])
                return
            first[self.source.text(parts[0])] = _first_of(values[0], words)
        for start in node.children_by_field_name("initializer"):
            name, _, text = words.joined((start.start_byte, start.end_byte)).partition("=")
            if name.strip().isidentifier() and (number := arithmetic(text, state)) is not None:
                first[name.strip()] = str(number)
            else:
                self._forget_changes(node)
        for name, value in first.items():
            state.assign(name, [value])
        settings = " ".join(f"{name}={state.as_typed(state.values[name][0])}" for name in first)
        self.log.guessed(place, f"only the first iteration of the loop, {settings}".removesuffix(", "))
        self._in_order(parts if node.type == "while_statement" else parts[-1:])
        self.state.ended_by = None
        self.forget(changed_by(self.source, node, self.state), f"the loop at {line_of(place)}")

    def _pass_over(
        self, nodes: Sequence[Node], what: str = "a branch that the script's own values rule out"
    ) -> None:
        for node in nodes:
            self.source.budget.spend((node.end_byte - node.start_byte) // 50, self.source, node.start_byte)
            if _STARTS_SOMETHING.search(self.source.text(node)):
                self.log.left_out(self.source.place(node), what)


def _is_folder(word: str) -> bool:
    return bool(word) and not word.startswith(("-", "+")) and not isinstance(word, Pattern)


def _first_of(word: str, words: WordExpander) -> str:
    """The first of {1..5} or {a,b}."""
    match = re.fullmatch(
        r"([\w./=-]*)\{(?:([1-9]\d*|0)\.\.[1-9]\d*|([\w./=-]+),[\w.,/=-]*)\}([\w./=-]*)", word
    )
    if match and isinstance(word, Pattern):
        return "".join(filter(None, match.groups()))
    return str(words.state.without_patterns([word])[0])


def _words_after(redirection: Node) -> list[Node]:
    """In `a > log --flag` and `a <<END --flag`, the grammar takes the flag for a part of the redirection."""
    files = redirection.children_by_field_name("destination")
    ends = (index for index in range(1, len(files)) if files[index].start_byte > files[index - 1].end_byte)
    return files[next(ends, len(files)) :] + redirection.children_by_field_name("argument")
