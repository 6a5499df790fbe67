"""`envforge debug`, through a pseudo-terminal."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pexpect
import pytest
from support.cli import ENVFORGE, envforge, write

WAITS = "import time\nprint('up', flush=True)\nwhile True: time.sleep(0.1)"
ENTRIES = [
    {
        **{"name": "The op", "debugger": "gdb", "program": "call.py", "break_at": "op.cpp:8"},
        **{"args": ["a 'b' $$c *"], "env": {"LIBRARY": "$PWD/op.so"}},
        "before": "$CXX $CXXFLAGS -shared -fPIC op.cpp -o op.so",
    },
    {"name": "rank 1", "debugger": "gdb", "attach": True, "rank": 1},
]


@pytest.fixture
def project(plain, workspace):
    shutil.copytree(Path(__file__).with_name("project"), workspace, dirs_exist_ok=True)
    envforge("build", plain.variant(workspace, f"launch: {json.dumps(ENTRIES)}"), "--no-verify").ok()


class Terminal:
    def __init__(self, *arguments):
        command = [*ENVFORGE, "debug", *arguments]
        self._child = pexpect.spawn(
            command[0], command[1:], encoding="utf-8", timeout=120, dimensions=(200, 200)
        )
        self.start = self._answer()

    def type(self, line):
        self._child.sendline(line)
        return self._answer()

    def quit(self):
        self.type("set confirm off")
        self._child.sendline("quit")
        self._child.expect(pexpect.EOF)
        return self._child.wait()

    def _answer(self):
        self._child.expect_exact("(gdb) ")
        return re.sub(r"\x1b\[[\d;?]*[a-z]", "", self._child.before)


def test_an_entry_is_built_and_runs_to_its_breakpoint(project):
    gdb = Terminal("envforge.yaml", "The op")
    assert "sum += value;" in gdb.start
    assert "Python Exception" not in gdb.start
    assert " = 21" in gdb.type("print value")
    assert 'call.py", line 12, in call' in gdb.type("py-bt")
    assert "call.py a 'b' $c *" in gdb.type("info proc cmdline")
    gdb.type("delete 1")
    assert "twice is 42" in gdb.type("continue")
    assert gdb.quit() == 0


def test_a_file_needs_no_entry(project):
    gdb = Terminal("op.cpp")
    gdb.type("break twice")
    assert "int sum = 0;" in gdb.type("run")
    assert gdb.quit() == 0


@pytest.mark.slow
def test_a_file_that_does_not_compile_spoils_no_later_build(project):
    write("bad.cpp", "no")
    assert envforge("debug", "bad.cpp").status == 1
    write("bad.cpp", "int main() { return 7; }")
    assert "exited with code 07" in envforge("debug", "bad.cpp", stdin="run\n").ok().out


@pytest.mark.slow
def test_it_attaches_to_a_rank_of_a_running_job(project):
    assert "no container of this spec is running" in envforge("debug", "rank 1").err
    command = [*ENVFORGE, "run", "--", "python", "-m", "launcher", "2", "-c", WAITS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        try:
            assert job.stdout.read(6).count("up") == 2
            gdb = Terminal("rank 1")
            assert 'File "<string>", line 3' in gdb.type("py-bt")
            rank = (
                "python print(b'RANK=1' in open(f'/proc/{gdb.selected_inferior().pid}/environ', 'rb').read())"
            )
            assert "True" in gdb.type(rank)
            assert gdb.quit() == 0
        finally:
            job.terminate()
