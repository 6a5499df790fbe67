"""What `debug` refuses before it needs an engine, what it completes, and what a crash suggests."""

from pathlib import Path

import pytest
from support.cli import ENVFORGE, execute, write

from envforge.commands.invocation import Invocation

SPEC = "launch: [{name: Train op, program: t.py}, {name: Test, attach: true}, {name: Other, module: a}]"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "there is nothing to debug"),
        (["t.py", "--foo"], "No such option"),
        (["t.py", "foo", "a b"], "Write `envforge debug t.py -- foo 'a b'`."),
        (["t.py", "--break", "op.cpp"], "Write FILE:LINE"),
        (["t.py", "--break", "t.py:1"], "which is a line of Python"),
        (["t.py", "--core", "missing"], "missing is not a file in the workspace"),
        (["t.py", "--core", "t.py", "--break", "op.cpp:1"], "Remove --break or --core."),
        (["Test", "--asan"], "attaches to a process"),
    ],
)
def test_a_mistake_is_named(cli, arguments, said):
    write("envforge.yaml", SPEC)
    write("t.py", "")
    cli("debug", *arguments).fails(2, said)


@pytest.mark.parametrize("line", ["envforge debug T", "envforge debug envforge.yaml T"])
def test_launch_names_complete(workspace, line):
    write("envforge.yaml", SPEC)
    variables = {
        "_ENVFORGE_COMPLETE": "complete_bash",
        "COMP_WORDS": line,
        "COMP_CWORD": str(line.count(" ")),
    }
    assert execute(*ENVFORGE, env=variables).ok().out.splitlines() == ["Train op", "Test"]


def test_a_crash_suggests_the_same_command_under_gdb(workspace):
    spec = write("envforge.yaml", "").resolve()
    note = Invocation(spec, None, ["python", "a b.py"]).crash_note(139)
    assert note.startswith("the command died of SIGSEGV.")
    assert note.endswith(": envforge debug -- python 'a b.py'")
    note = Invocation(Path("gpu.yaml").resolve(), "py3.11", ["./a"], asan=True).crash_note(134)
    assert note.endswith(": envforge debug gpu.yaml --only=py3.11 --asan -- ./a")
    assert [Invocation(spec, None, ["a"]).crash_note(status) for status in (0, 1, 130, 141)] == [None] * 4
