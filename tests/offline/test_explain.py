"""`envforge explain`. Each row of failures.yaml brings its own examples."""

import gzip
import io
import json
import re
import tracemalloc

import pytest
from support.cli import write

from envforge.explain.catalog import known_failures
from envforge.explain.match import diagnose_file, explain_text

FAILURES = known_failures().failures
EXAMPLES = [pytest.param(id, text, id=id) for id, row in FAILURES.items() for text in row.examples]
MISMATCH = [
    "building 扩展上",
    "CUDA (11.8) mismatches the version that",
    "was used to compile PyTorch (12.1).",
]
NO_NINJA = "RuntimeError: Ninja is required to load C++ extensions"


def prefixed(prefix, end="\n"):
    return "".join(f"{prefix}{line}{end}" for line in MISMATCH)


def found(text):
    return [(one.id, one.line) for one in explain_text(text)]


AS_PEOPLE_SAVE_IT = {
    "CRLF": prefixed("", "\r\n").encode(),
    "UTF-16": prefixed("", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": prefixed("", "\r\n").replace("上", "").encode("utf-16-le"),
    "byte order mark": prefixed("").encode("utf-8-sig"),
    "GBK": prefixed("").encode("gbk"),
    "stray bytes": b"\xff\x00\x80" + prefixed("").encode(),
    "colours": prefixed("\x1b]0;title\x07\x1b[1;31m", "\x1b(B\x1b[m\n"),
    "pasted colours": prefixed("^[[31m", "^[[0m\n"),
    "progress bars": " 10%\r 50%\r" + prefixed(""),
    "BuildKit": prefixed("#12 3.456 "),
    "BuildKit's summary": prefixed("3.456 "),
    "BuildKit's terminal": prefixed(" => => # "),
    "GitHub": prefixed("2025-03-01T10:00:00.1234567Z #12 3.456   "),
    "gh run view": prefixed("build\tRun make\t2025-03-01T10:00:00.1234567Z ##[error]"),
    "GitLab": prefixed("2025-03-01T10:00:00.123456Z 01E \x1b[0K"),
    "Jenkins": prefixed("[2025-03-01T10:00:00.123Z] "),
    "compose and torchrun": prefixed("train-1  | [rank0]: "),
    "a box": prefixed("│ ", "   │\n"),
    "pytest": prefixed("E       "),
}
HEALTHY = [
    "",
    "warning: Error disabling address space randomization: Operation not permitted",
    "Breakpoint 1 (op.cpp:5) pending.\n[Inferior 1 (process 7) exited normally]",
    "Module containing this breakpoint has not yet loaded",
    "Module containing this breakpoint has not yet loaded\nBreakpoint 1, add () at op.cpp:5\nexited normally",
    "The detected CUDA version (12.4) has a minor version mismatch with the version that was used to compile",
    "Compatibility with CMake < 3.5 will be removed from a future version of CMake.",
    "The installed Paddle is compiled with CUDNN 8.9, but CUDNN version in your machine is 8.9, which may",
    "TensorRT dynamic library (libnvinfer.so) that Paddle depends on is not configured correctly.",
    "WARNING: Retrying (Retry(total=4)) after connection broken by 'ReadTimeoutError(\"Read timed out.\")'",
    '#5 [2/2] RUN echo "User with UID exists ($EXISTING_USER=$NEW_UID)." || echo "conda: not found"',
    "User with UID exists (root=0).",
    "No CUDA runtime is found, using CUDA_HOME='/usr/local/cuda'",
    "setup.py:20: UserWarning: CUDA is not available, so only the CPU kernels are built",
    "predictor.py:9: UserWarning: cannot import name '_C' from 'sam2'\nSkipping the post-processing step",
    "libc10.so => /opt/env/lib/python3.11/site-packages/torch/lib/libc10.so",
    "tests/test_jobs.py::TestKilled PASSED\nKilled 3 idle workers\n[137/1375] Building CXX object",
]
OTHER_FAILURES = [
    "IndexError: list index out of range",
    'File "train.py", line 9, in main\nRuntimeError: CUDA is not available',
    "ImportError: cannot import name '_Config' from 'a'",
    "ImportError: libc10_other.so: cannot open shared object file",
    "Getting requirements to build wheel ... done\nModuleNotFoundError: No module named 'torch'",
    "a 1.0 depends on six==1.0\nERROR: ResolutionImpossible",
    "ModuleNotFoundError: No module named 'google.cloud'",
    "ValueError: Flag FLAGS_use_onednn cannot set its value through this function.",
    "Error: EACCES: permission denied, mkdir '/usr/lib/node_modules'",
]


@pytest.mark.parametrize(("id", "text"), EXAMPLES)
def test_an_example_shows_its_own_failure_alone_however_it_is_wrapped(id, text):
    assert [one.id for one in explain_text(text)] == [id]
    wrapped = "".join(f"#7 1.5 {part}\n" for part in re.findall(".{1,60}", text))
    assert [one.id for one in explain_text(wrapped)] == [id]


def test_rows_are_whole_and_can_quote_no_free_text():
    for id, row in FAILURES.items():
        assert row.examples and row.sources, id
        assert all(source.startswith("https://") for source in row.sources), id
        assert set(row.yields_to) <= FAILURES.keys() - {id}
        for phrase in row.says:
            quoted = re.sub(r"\(\?=.*|\\[^SDW]|\[[^^][^\]]*\]", "", phrase.pattern)
            assert not re.search(r"\.|\\[SDW]|\[\^", quoted), id


def test_it_gives_the_place_cause_and_remedy_of_each_failure_once(cli):
    write("train.log", f"start\n\n{NO_NINJA}\n{NO_NINJA}\nRuntimeError: Numpy is not available\n")
    first, ninja, numpy = cli("explain", "train.log").ok().out.split("\n\n")
    assert first == f"The first error is on line 3 of train.log:\n| {NO_NINJA}"
    assert ninja.splitlines() == [
        "train.log:3: Ninja is required to load C++ extension",
        f"  Cause: {FAILURES['no-ninja'].cause}",
        "  Remedy: Install ninja, and put its folder on PATH. "
        "Where `env` or a launch entry sets PATH, end it with :$PATH.",
        "  See https://github.com/zhanghang1989/PyTorch-Encoding/issues/260",
    ]
    assert numpy.startswith("train.log:5: Numpy is not available\n")


def test_it_reads_standard_input_and_gives_json(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"\n{NO_NINJA}".encode("utf-16"))))
    content = json.loads(cli("explain", "-", "--json").ok().out)
    (one,) = content["explanations"]
    assert (content["log"], one["id"], one["line"]) == ("<stdin>", "no-ninja", 2)
    assert list(one) == ["id", "line", "text", "cause", "remedy", "sources"]


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_log_is_read_as_people_save_it(tmp_path, form):
    (one,) = diagnose_file(write(tmp_path / "log", AS_PEOPLE_SAVE_IT[form])).explanations
    assert (one.line, one.text) == (2, "mismatches the version that was used to compile")


@pytest.mark.parametrize("text", HEALTHY + OTHER_FAILURES)
def test_it_does_not_guess(cli, text):
    write("a.log", text)
    assert cli("explain", "a.log").ok().out.split("\n\n")[-1] == "envforge found no known failure.\n"


def test_paddles_first_line_gives_way_to_the_import_error_after_it():
    start = "Error: Can not import paddle core while this file exists\n" + "  File ...\n" * 30
    assert found(start + "ImportError: libgomp.so.1: cannot open shared object") == [("no-libgomp", 32)]
    assert found(start + "ImportError: libother.so.1: cannot open shared object") == [("paddle-core", 1)]


def test_a_kernel_of_torchs_own_is_not_taken_for_an_extensions():
    log = "no kernel image is available for execution on the device (add at /pytorch/aten/src/Add.cu:3)"
    assert found(log) == [("no-code-for-gpu", 1)]


def test_only_the_step_that_failed_is_blamed():
    log = f"#5 0.1 _ARRAY_API not found\n#5 0.2 {NO_NINJA}\n#5 DONE 0.3s\n#6 0.1 {NO_NINJA}\n"
    assert found(log) == [("numpy-2", 1), ("no-ninja", 2)]
    assert found(log + '#6 ERROR: process "make" did not complete successfully') == [("no-ninja", 4)]


def test_nothing_else_on_the_line_is_shown():
    for id, row in FAILURES.items():
        for text in () if row.alone else row.examples:
            (one,) = explain_text(f"TOKEN=hunter2 https://me:hunter2@example.com {text.strip()} hunter2")
            assert one.id == id
            assert "hunter2" not in repr(one)


def test_a_message_and_its_context_are_found_across_passages(monkeypatch):
    monkeypatch.setattr("envforge.explain.match.PASSAGE_LINES", 300)
    for before in range(296, 301):
        log = (
            "ok\n" * before + "in _get_cuda_arch_flags\nIndexError: list index\nout of range\n" + "ok\n" * 400
        )
        assert found(log) == [("no-architecture", before + 2)]


def test_a_large_log_is_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("envforge.explain.match._PASSAGE_CHARACTERS", 2**17)
    one_long_line = "." * (2**16 - 20) + NO_NINJA + "\n"
    log = write(tmp_path / "log", ("." * 499 + "\n") * 6000 + one_long_line)
    tracemalloc.start()
    try:
        (one,) = diagnose_file(log).explanations
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (one.id, one.line) == ("no-ninja", 6001)
    assert peak < log.stat().st_size / 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.log", "cannot read gone.log: No such file or directory\n  Name a log file, or `-`"),
        (".", "cannot read .: Is a directory"),
        ("a.gz", "a.gz:1:1: this is a compressed file, not a log\n  Unpack the file first, as in `zcat FILE"),
    ],
)
def test_what_is_no_log_is_refused(cli, name, message):
    write("a.gz", gzip.compress(NO_NINJA.encode()))
    result = cli("explain", name)
    result.fails(2)
    assert result.out == ""
    assert result.err.startswith(message)
