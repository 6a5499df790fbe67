"""Finds the programs that a script starts."""

import itertools
import posixpath
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from envforge.common import layout
from envforge.common.files import display_path, read_text
from envforge.common.text import printable
from envforge.errors import InputError, Place
from envforge.importer.findings import Findings
from envforge.importer.launches.candidate import LaunchCandidate, Unusable, require_few_candidates
from envforge.importer.launches.command_line import command_name, is_starter, read_command_line
from envforge.importer.launches.paths import HostPaths, absolute, in_workspace, is_hosts_cuda
from envforge.importer.launches.placeholders import is_known, readable, variable, variables_in
from envforge.importer.packages.pyproject import read_project
from envforge.importer.shell.installs import INSTALLING, Installs
from envforge.importer.shell.interpreter import Command, Interpreter
from envforge.importer.shell.state import EVERYTHING, Pattern, ShellState
from envforge.importer.shell.syntax import ACTIVATION, Budget, ShellSource, descendants
from envforge.importer.versions.gpu_signs import signs_in_script
from envforge.importer.versions.hints import label_hints
from envforge.runtime.common.variables import VARIABLE_NAME

PREFIXES = ("env", "exec", "nohup", "time", "sudo", "stdbuf", "nice", "setsid", "timeout", "command")
PREFIXES_WITH_EFFECT = (
    "srun", "mpirun", "mpiexec", "horovodrun", "taskset", "numactl", "xvfb-run", "nsys", "ncu",
    "compute-sanitizer", "conda", "mamba", "micromamba", "uv", "poetry",
)  # fmt: skip
SHELLS = ("bash", "sh", "zsh")


def after_prefix(command: Command) -> Command | None:
    env = dict(command.env)
    for index, word in enumerate(command.words[1:], 1):
        if assignment := re.fullmatch(rf"({VARIABLE_NAME})=(.*)", word, re.DOTALL):
            env[assignment[1]] = assignment[2]
        elif is_starter(word) or word in SHELLS or word.endswith((".py", ".sh")):
            return (
                replace(command, words=command.words[index:], env=env) if command.words[1] != "-v" else None
            )
    return None


_IMPORT_THE_ENVIRONMENT = "; import its environment.yml or requirements.txt for the packages"
_TESTED_FOR_EMPTY = re.compile(
    r"""-[zn] +"?\$\{?([A-Za-z_]\w*)|\$\{?([A-Za-z_]\w*)\}?"? +[=!]?= +(?:""|'')"""
)
_LISTS_OF_PACKAGES = (".yml", ".yaml", ".txt", ".in", ".pip", ".toml")
_WITHOUT_EFFECT = (
    "echo",
    "printf",
    "sleep",
    "wait",
    "date",
    "pwd",
    "ls",
    "cat",
    "tee",
    "nvidia-smi",
    "read",
    "let",
    "trap",
    "which",
    "command",
)


def read_script(path: Path, found: Findings) -> None:
    relative = found.relative(path)
    script = f"{layout.WORKSPACE}/{relative or path.name}"
    text = read_text(path)
    source = ShellSource.parse(text, display_path(path), Budget(), path=script)
    # A script does not say where it is run from: that is the folder in which most of its programs are found.
    folders = [layout.WORKSPACE, *(f"{layout.WORKSPACE}/{up}" for up in Path(relative or "").parents[:-1])]

    def best_try(unknown: dict[str, str]) -> tuple[_Reader, str]:
        states = [ShellState(script, folder, found.secrets, opaque=dict(unknown)) for folder in folders]
        tries = [
            (_Reader.after(source, state, found), folder)
            for state, folder in zip(states, folders, strict=True)
        ]
        return max(tries, key=lambda pair: pair[0].programs_found)

    reader, folder = best_try({})
    # A script may end early because an option is missing. The user then gets a variable to fill in.
    if not reader.found.candidates and (required := _TESTED_FOR_EMPTY.findall(text)):
        reader, folder = best_try({"".join(names): "the script has read its options" for names in required})
    found.hints += signs_in_script(text, source.name)
    candidates = reader.found.candidates
    if source.root.has_error and not candidates:
        fault = next(
            (node for node in descendants(source.root) if node.is_error or node.is_missing), source.root
        )
        raise InputError(
            "this is not valid bash", "Check the script with `bash -n`.", place=source.place(fault)
        )
    if folder != layout.WORKSPACE:
        found.log.guessed(Place(source.name), f"that it is run from {in_workspace(folder)}")
    for project, extras, place in reader.installs.folders:
        read_project(found.workspace / project, place, found, extras)
    if not candidates and not reader.installs.folders:
        found.log.left_out(Place(source.name), "the script: it starts no Python program that can be debugged")
    title = printable(posixpath.splitext(relative or path.name)[0]) or "script"
    has_several = len({candidate.name for candidate in candidates}) > 1
    for candidate in candidates:
        candidate.name = f"{title}: {candidate.name}" if has_several else title
    found.candidates += candidates
    found.hints += reader.found.hints
    found.log.add(reader.found.log)


def exports_of(text: str, found: Findings, candidate: LaunchCandidate, budget: Budget) -> dict[str, str]:
    source = ShellSource.parse(text, "", budget, at=candidate.place)
    state = ShellState("bash", secrets=found.secrets, stand_ins=candidate.stand_ins)
    flow = Interpreter(source, state, lambda *_: None, candidate.log)
    flow.follow(source.root)
    return flow.state.environment


@dataclass
class _Reader:
    found: Findings
    lacks_packages: bool = False
    """Whether the user has still to be told to import them."""
    other_commands: set[str] = field(default_factory=set)
    installs: Installs = field(init=False)

    def __post_init__(self) -> None:
        self.installs = Installs(self.found)

    @classmethod
    def after(cls, source: ShellSource, state: ShellState, found: Findings) -> "_Reader":
        has_packages = any(path.suffix.lower() in _LISTS_OF_PACKAGES for path in found.given)
        is_told = any(line.endswith(_IMPORT_THE_ENVIRONMENT) for line in found.log.omissions)
        reader = cls(Findings(found.workspace, found.given), lacks_packages=not (has_packages or is_told))
        Interpreter(source, state, reader._on_command, reader.found.log).follow(source.root)
        return reader

    @property
    def programs_found(self) -> int:
        paths = HostPaths(self.found.workspace)
        return len(self.installs.folders) + sum(
            paths.exists(absolute(candidate.program, candidate.cwd))
            for candidate in self.found.candidates
            if candidate.program
        )

    def _on_command(self, command: Command, flow: Interpreter) -> None:
        (first, *args), state, place = command.words, flow.state, command.place
        name, line = command_name(first), readable(" ".join([command_name(first), *args]))
        if ACTIVATION.match(command.text) or ACTIVATION.match(line):
            self._note_activation(command)
        elif INSTALLING.match(line):
            self.installs.note_installation(command, state.cwd)
        elif first == "eval":
            self._evaluate(command, flow)
        elif name in SHELLS and args[:1] == ["-c"] and args[1:]:
            source = ShellSource.parse(args[1], "", flow.source.budget, at=place)
            zero, *arguments = state.without_patterns(args[2:]) or [name]
            flow.call(source, source.root, state.child(zero, arguments, command.env), place)
        elif name in ("source", ".", *SHELLS) or name.endswith(".sh"):
            self._follow_script(command, flow)
        elif is_starter(first) or name.endswith(".py") or _stands_for_python(first, args):
            self._take(command, state)
        elif name in PREFIXES + PREFIXES_WITH_EFFECT and (inner_command := after_prefix(command)):
            if name in PREFIXES_WITH_EFFECT:
                self.found.log.left_out(place, f"`{name}` and its options: the debugger starts the program")
            self._on_command(inner_command, flow)
        elif name == "module":
            for module in (word for word in args if word.lower().startswith("cuda")):
                self.found.hints += label_hints(module.replace("/", "-"), line, place)
            self.found.log.left_out(place, f"`{line}`: the image has its own Python, CUDA and compiler")
        elif first.startswith("-"):
            why = (
                "bash reads this as a command; check that the line above ends in `\\`, with no space after it"
            )
            self.found.log.left_out(place, f"`{readable(first.partition('=')[0])}`: {why}")
        elif name not in _WITHOUT_EFFECT and name not in self.other_commands:
            self.other_commands.add(name)
            self.found.log.left_out(
                place, f"the command `{readable(name)}`; to run it, add it to a launch entry's `before`"
            )

    def _evaluate(self, command: Command, flow: Interpreter) -> None:
        words = flow.state.without_patterns(command.words[1:])
        source = ShellSource.parse(" ".join(words), "", flow.source.budget, at=command.place)
        count = len(self.found.candidates)
        flow.state.export(command.env)
        flow.state = flow.call(source, source.root, flow.state, command.place)
        # An unknown part of a command line that starts Python is taken for an argument.
        if not all(map(is_known, words)) and count == len(self.found.candidates):
            flow.forget({EVERYTHING}, f"`eval` at {command.place.file}:{command.place.line}")

    def _note_activation(self, command: Command) -> None:
        advises = self.lacks_packages and bool(re.search(r"\bactivate\b", command.text))
        self.lacks_packages &= not advises
        why = "the container has only one environment" + _IMPORT_THE_ENVIRONMENT * advises
        self.found.log.left_out(command.place, f"`{command.text}`: {why}")

    def _follow_script(self, command: Command, flow: Interpreter) -> None:
        state, (first, *rest) = flow.state, command.words
        words = list(command.words)
        if not first.endswith(".sh"):
            words = list(itertools.dropwhile(lambda word: word.startswith("-"), rest))
        paths, is_sourced = HostPaths(self.found.workspace), first in ("source", ".")
        script = paths.mapped(absolute(words[0] if words else "", state.cwd))
        path = self.found.workspace / (in_workspace(script) or "")
        if not paths.exists(script) or not path.is_file():
            self.found.log.left_out(command.place, f"`{command.text}`: the workspace has no such script")
            if is_sourced:
                flow.forget({EVERYTHING}, f"`{first}` at {command.place.file}:{command.place.line}")
            return
        text, arguments = read_text(path, named_at=command.place), state.without_patterns(words[1:])
        source = ShellSource.parse(text, display_path(path), flow.source.budget, path=script)
        if not is_sourced:
            flow.call(source, source.root, state.child(script, arguments, command.env), command.place)
            return
        state.export(command.env)
        inner = replace(state, arguments=arguments or state.arguments)
        flow.call_and_return(source, source.root, inner, command)
        if arguments:
            flow.state.arguments = state.arguments

    def _take(self, command: Command, state: ShellState) -> None:
        first, *args = command.words
        candidate = LaunchCandidate(
            "", command.place, cwd=state.cwd, env=state.environment | command.env, stand_ins=state.stand_ins
        )
        if _stands_for_python(first, args):
            candidate.log.guessed(command.place, f"that {readable(first)} is Python")
            first = "python"
        try:
            read_command_line([first, *args], candidate)
        except Unusable as why:
            self.found.log.left_out(command.place, f"`{' '.join(command.text.split()[:3])}`: {why}")
            return
        folder, name = posixpath.split(absolute(candidate.program or "", state.cwd))
        if name == "setup.py" and self.installs.take_folder(folder, command.place):
            return
        for pattern in (word for word in args if isinstance(word, Pattern)):
            candidate.log.guessed(
                command.place, f"`{pattern}` as it is written: a launch entry does not expand patterns"
            )
        for value in candidate.env.values():
            for part in filter(is_hosts_cuda, value.split(":")):
                self.found.hints += label_hints(part, readable(part), command.place)
        candidate.name = readable(command_name(candidate.program or candidate.module or ""))
        self.found.candidates.append(candidate)
        require_few_candidates(self.found.candidates)


def _stands_for_python(word: str, args: list[str]) -> bool:
    """As in `$PYTHON train.py`, where the script does not set the variable."""
    is_variable = [word] == list(map(variable, variables_in(word)))
    return is_variable and ("python" in word.lower() or "".join(args[:1]).endswith(".py"))
