"""Each imported argument is what real bash passes, or else the report says that it is unknown."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cli import execute, write

from envforge import api
from envforge.formats.yaml_tree import parse_yaml

_START = "A=1; B='x y'; G=0,1,2; L=(p q)\n"
_MODELLED = [
    "A=2",
    "A+=3",
    "B=$A$B",
    'L+=("$B")',
    "A=$((4 * 2))",
    "f() { local A=7; }; f",
    "g() { B=$1; }; g inner",
    "(A=9)",
    "A=8 true",
    "echo | A=6",
    "unset B",
    ": ${B:=default}",
    'if [ "$A" = 1 ]; then B=one; else B=other; fi',
    "case $A in 1|2) G=low;; *) G=high;; esac",
    "export A=5 B=$A",
    'IFS=, read -ra L <<< "$G"',
]
_NOT_MODELLED = [
    "set -- p q; shift",
    "((A++))",
    "((A += 5))",
    "let A=A+1",
    "printf -v A %03d 7",
    "IFS=,",
    "declare -i A=1; A+=2",
    "declare -u B; B=low",
    "declare -n R=A; R=4",
    "A=0; while [ $A -lt 3 ]; do A=$((A + 1)); done",
    "for B in a b c; do :; done",
    "for ((A = 0; A < 2; A++)); do :; done",
    "read A <<< 4",
    "mapfile -t L <<< m",
    "L[1]=z",
    ": $((A = 4))",
    "B=$(printf %s z | tr z w)",
    'eval "$(echo A=3 | cat)"',
    "h() { [ -e /none ] || return 0; A=4; }; h",
]
_WORDS = ["$A", '"$A"', "$B", '"$B"', "$G", '"$@"', '"${L[@]}"', "${L[1]}", "${#L[@]}", "-k=$A", "${B:-d}"]


def compare(script):
    """The arguments of bash and of the entry, and the report."""
    printed = execute("bash", "-c", f"python() {{ printf '%s\\0' \"$@\"; }}\n{script}").out
    write("train.py", "")
    Path("envforge.yaml").unlink(missing_ok=True)
    report = api.import_files(write("run.sh", script))
    (entry,) = parse_yaml(Path("envforge.yaml").read_text(), "").data()["launch"]
    return printed.split("\0")[1:-1], entry.get("args", []), "\n".join([*report.guessed, *report.left_out])


def assert_equal_or_reported(script):
    """An unknown value may stand for any number of words. All else has to be where bash has it."""
    real, args, report = compare(script)
    pattern = ""
    for arg in args:
        known, names = re.split(r"\$\w+", arg), re.findall(r"\$\w+", arg)
        assert all(name in report for name in names), report
        word = ".*".join(map(re.escape, known)) + "\0"
        pattern += word if any(known) or not names else f"({word})?"
    # A branch that only running would tell is a guess, and the report says which value it took.
    assert re.fullmatch(pattern, "".join(f"{arg}\0" for arg in real)) or "which branch is taken" in report, (
        real,
        args,
    )


@pytest.mark.parametrize("statement", _MODELLED)
def test_a_modelled_statement_gives_what_bash_gives(workspace, statement):
    real, args, _ = compare(f"{_START}{statement}\npython train.py {' '.join(_WORDS)}")
    assert args == real


@pytest.mark.parametrize("statement", _NOT_MODELLED)
def test_any_other_statement_makes_what_it_changes_unknown(workspace, statement):
    for word in ('"$A"', '"$B"', "$G", '"$@"', '"${L[@]}"'):
        assert_equal_or_reported(f"{_START}{statement}\npython train.py {word}")


@settings(max_examples=80)
@given(
    st.lists(st.sampled_from(_MODELLED * 2 + _NOT_MODELLED), min_size=2, max_size=6),
    st.lists(st.sampled_from(_WORDS), min_size=1, max_size=4),
)
def test_each_argument_is_equal_or_reported(workspace, statements, words):
    assert_equal_or_reported(_START + "\n".join([*statements, f"python train.py {' : '.join(words)}"]))
