"""The first real error of a log is found by its form, and no later or earlier symptom hides it."""

import json

import pytest
from support.cli import write

from envforge.explain.match import diagnose_text

PIP_BEFORE = """\
fatal: not a git repository (or any of the parent directories): .git
ERROR: pip's dependency resolver does not currently take into account all the packages that are installed.
  error: subprocess-exited-with-error
  × Building wheel for ops (pyproject.toml) did not run successfully.
FAILED: [code=1] op.o
g++ -Werror=return-type -c op.cpp -o op.o
op.cpp:2:5: warning: unused variable 'error' [-Wunused-variable]
"""
PIP_AFTER = """
ninja: build stopped: subcommand failed.
Traceback (most recent call last):
  File "/lib/python3.11/subprocess.py", line 571, in run
    raise CalledProcessError(retcode, process.args,
subprocess.CalledProcessError: Command '['ninja', '-v']' returned non-zero exit status 1.
RuntimeError: Error compiling objects for extension
ModuleNotFoundError: No module named 'ops'
ERROR: Failed building wheel for ops
"""
ERRORS = {
    "/my ops/op.cpp:7:3: error: 'y' was not declared in this scope": ("/my ops/op.cpp", 7),
    "op.h:1:10: fatal error: 'glm.h' file not found": ("op.h", 1),
    "op.cpp:4:1: 错误：‘y’在此作用域中尚未声明": ("op.cpp", 4),
    'op.cu(21): error: identifier "y" is undefined': ("op.cu", 21),
    "ptxas /tmp/op.ptx, line 9; error   : Feature needs sm_80": ("/tmp/op.ptx", 9),
    "nvcc fatal   : Unknown option '-x1'": (None, None),
    "x86_64-conda-linux-gnu-c++: fatal error: Killed signal terminated program cc1plus": (None, None),
    "/usr/bin/ld: op.cpp:12: undefined reference to `f()'": ("op.cpp", 12),
    "op.cpp:(.text+0x1): undefined reference to `f()'": (None, None),
    "/usr/bin/ld: cannot find -lm2": (None, None),
    "mold: error: duplicate symbol: f": (None, None),
    "CMake Error at cmake/Find.cmake:3 (message):": ("cmake/Find.cmake", 3),
    "ninja: error: build.ninja:30: multiple rules generate op.o": ("build.ninja", 30),
    "make[2]: *** No rule to make target 'op.o'.  Stop.": (None, None),
    "/bin/sh: 1: nvcc: not found": (None, None),
    "ERROR: Could not find a version that satisfies the requirement nothing==1": (None, None),
    "× No solution found when resolving dependencies:": (None, None),
    "python: symbol lookup error: op.so: undefined symbol: f": (None, None),
}


@pytest.mark.parametrize("line", ERRORS)
@pytest.mark.parametrize("prefix", ["", "#12 3.45     ", "2026-01-02T03:04:05.6Z \x1b[31m"])
def test_each_tools_error_is_found_among_symptoms(line, prefix):
    log = "".join(prefix + text for text in (PIP_BEFORE + line + PIP_AFTER).splitlines(keepends=True))
    first = diagnose_text(log).first_error
    assert (first.line, first.text, first.is_symptom) == (8, line, False)
    assert (first.file, first.file_line) == ERRORS[line]


def test_a_compilers_error_keeps_its_caret_and_the_way_to_the_users_file():
    lines = [
        "In file included from /opt/torch/extension.h:5,",
        "                 from op.cpp:1:",
        "/opt/torch/all.h:4:2: error: #error no",
        "    4 | #error no",
        "      |  ^~~~~",
        "op.cpp:9:1: error: a later one",
    ]
    first = diagnose_text("".join(f"#7 1.25   {line}\n" for line in lines)).first_error
    assert first.context == (lines[0], lines[1].strip(), *lines[2:5])


def test_a_traceback_gives_the_users_own_frame_and_the_first_exception():
    log = """Traceback (most recent call last):
  File "train.py", line 3, in <module>
    main()
  File "model.py", line 9, in main
    op(x)
  File "/env/lib/python3.11/site-packages/torch/_ops.py", line 12, in __call__
    return self._op(*args)
TypeError: a wrong type

During handling of the above exception, another exception occurred:
ValueError: a later one
"""
    first = diagnose_text(log).first_error
    assert (first.file, first.file_line) == ("model.py", 9)
    assert first.context == ('File "model.py", line 9, in main', "  op(x)", "TypeError: a wrong type")


def test_an_error_in_a_step_that_passed_is_not_the_first():
    log = (
        '#5 0.1 a.c:1:1: error: tried\n#6 0.2 b.c:2:1: error: real\n#6 ERROR: process "make" did not complete'
    )
    assert diagnose_text(log).first_error.file == "b.c"


def test_a_log_with_only_symptoms_says_so_and_a_healthy_one_has_no_error(cli):
    write("a.log", PIP_BEFORE)
    assert cli("explain", "a.log").ok().out.startswith("No error in a.log gives a cause.")
    write("a.log", "g++ -Werror -c error.cpp\n-- Performing Test HAS_X - Failed\n0 errors\nerror_count: 0\n")
    assert json.loads(cli("explain", "a.log", "--json").ok().out)["first_error"] is None


def test_the_error_is_shown_without_its_secrets(cli):
    write("a.log", "error: HF_TOKEN=hunter2 cannot read https://me:hunter2@example.com/a N=1")
    assert "| error: HF_TOKEN=*** cannot read https://***@example.com/a N=1\n" in cli("explain", "a.log").out
