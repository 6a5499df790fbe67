"""Help, completion and colour."""

import os
import re
import shlex
import sys
from pathlib import Path

import pexpect
import pytest
from support.cli import ENVFORGE, execute, write
from typer.main import get_command

from envforge.cli.app import app

COMMANDS = get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_ends_with_examples_that_the_command_accepts(cli, name):
    examples = cli(name, "--help").ok().out.partition("Examples:\n")[2].splitlines()
    assert examples
    for example in examples:
        program, command, *arguments = shlex.split(example.partition(" > ")[0])
        assert (program, command) == ("envforge", name)
        COMMANDS[name].make_context(name, arguments)


def test_the_list_of_commands_cuts_no_summary_short(cli):
    assert "...\n" not in cli("-h").ok().out.partition("Commands:")[2]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("bu", "build"), ("build --no-v", "--no-verify"), ("build --only py3.1", "py3.10 py3.11")],
)
def test_bash_completes_commands_flags_and_variants(workspace, typed, offered):
    write("envforge.yaml", "matrix: {python: [3.9, 3.10, 3.11]}")
    script = f"""
        eval "$(envforge --show-completion; true)"
        COMP_WORDS=(envforge {typed}) COMP_CWORD={len(typed.split())}
        _envforge_completion envforge
        echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    assert execute("bash", "-c", script, env={"PATH": path}).ok().out.strip() == offered


@pytest.mark.parametrize(("variables", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color_is_honoured_on_a_terminal(workspace, variables, has_colour):
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    offline = {"ENVFORGE_PIP_INDEX": "http://127.0.0.1:9", "ENVFORGE_CONDA_MIRROR": "http://127.0.0.1:9"}
    write("envforge.yaml", "env: {PYTHONHOME: /}")  # which gets a note
    shown = pexpect.run(shlex.join([*ENVFORGE, "lock"]), env={**env, **offline, "TERM": "xterm", **variables})
    assert b"note: " in shown
    assert bool(re.search(rb"\x1b\[(\d;)?3\dm", shown)) == has_colour
