"""The debug adapter through `envforge dap`, with the real gdb and debugpy, and with no framework."""

import os
import pty
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support.cli import docker, envforge, write
from support.dap import editing, line_of
from support.dev_container import (
    containers_of,
    in_background,
    in_container,
    programs,
    stopping_afterwards,
    wait_until,
)
from support.extensions import module_source, setuptools_project

from envforge.runtime.dap.protocol import encode
from envforge.spec.project import load_project

PROJECT = Path(__file__).with_name("stepping") / "plain"
COMPILE = "g++ -g -shared -fPIC -I/opt/envforge/links/python-include op.cpp -o op.so"
LAUNCHES = f"""launch:
  - {{name: Model, debugger: mixed, program: main.py, args: [model], before: {COMPILE}}}
"""
CALL, FIRST, SUM = "result = op.total(count)", "long sum = 0;", "sum += twice(values.at(i));"
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def built(plain, tmp_path_factory):
    folder = plain.variant(shutil.copytree(PROJECT, tmp_path_factory.mktemp("dap") / "my öp's"), LAUNCHES)
    envforge("build", folder, "--no-verify").ok()
    with stopping_afterwards(folder):
        in_container(COMPILE, cwd=folder).ok()
        yield folder


@pytest.fixture(autouse=True)
def in_project(built, workspace, monkeypatch):
    """No test may leave a process behind."""
    monkeypatch.chdir(built)
    before = programs()
    yield
    monkeypatch.chdir(built)
    wait_until(lambda: programs() == before)
    Path("enough").unlink(missing_ok=True)


@pytest.fixture
def editor(in_project):
    with editing() as editor:
        yield editor


def main(*args, **more):
    return {"program": str(Path("main.py").absolute()), "args": args, **more}


def step_there_and_back(editor):
    editor.start(main("model"), {"main.py": [CALL]})
    assert editor.stop() == CALL
    assert editor.events("process")[0]["name"] == "/opt/env/bin/python"
    assert editor.go("stepIn") == FIRST
    assert editor.frames[0]["source"]["path"] == str(Path("op.cpp").absolute())
    assert [name.rpartition(".")[2] for name in editor.own_frames] == [
        "total",
        "forward",
        "model",
        "<module>",
    ]
    assert editor.text_at(editor.frames[1]) == CALL
    assert editor.locals("forward")["options"] == "{'deep': (True, None), 3: b'x'}"
    assert editor.children(editor.evaluate("self", "forward")) == {
        "name": "'nét'",
        "sizes": f"[1, {-(2**70)}, 2.5]",
    }
    assert editor.value("self.sizes[-1]", "forward") == "2.5"
    assert "Python cannot run" in editor.refusal(
        "evaluate", expression="f()", frameId=editor.frame("forward")
    )
    assert editor.go("stepOut") == "return result, options"
    assert (editor.reason["reason"], editor.value("result + 1")) == ("step", "19")
    assert editor.finish() == 0
    assert "result 18\n" in editor.output


def test_step_into_the_op_read_both_languages_and_step_out(editor):
    step_there_and_back(editor)


@slow
@pytest.mark.parametrize("version", ["3.8", "3.9", "3.10", "3.12", "3.13", "3.14"])
def test_each_python_has_one_stack(version, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROJECT, tmp_path / "project"))
    write("envforge.yaml", f"name: test-python\npython: '{version}'\n")
    envforge("build", "--no-verify").ok()
    with stopping_afterwards(Path.cwd()):
        in_container(COMPILE).ok()
        for scenario in (step_there_and_back, test_a_callback_has_python_on_both_sides_of_cpp):
            with editing() as editor:
                scenario(editor)


@slow
def test_steps_in_cpp_skip_the_standard_library_and_end_in_python(editor):
    editor.start(main("model"), {"op.cpp": [(SUM, {"condition": "i == 2"})]})
    assert editor.stop() == SUM
    assert editor.locals()["sum"] == "12"
    assert editor.children(editor.evaluate("values")) == {"[0]": "3", "[1]": "3", "[2]": "3"}
    assert editor.go("stepIn") == "return 2 * value;"
    scope = editor.ask("scopes", frameId=editor.frame())["scopes"][0]["variablesReference"]
    editor.ask("setVariable", variablesReference=scope, name="value", value="10")
    assert editor.go("stepOut") == SUM
    lines = []
    while editor.frames[0]["name"] == "total":
        lines.append(editor.go("next"))
    assert (lines[1], lines[-1]) == ("return PyLong_FromLong(sum);", "return result, options")
    assert editor.value("result") == "32"


@slow
def test_a_callback_has_python_on_both_sides_of_cpp(editor):
    editor.start(main("callback"), {"op.cpp": [FIRST]})
    editor.stop()
    names = [name.rpartition(".")[2] for name in editor.own_frames]
    assert names == ["total", "inner", "call", "callback", "<module>"]
    assert editor.locals("inner") == {"count": "4", "offset": "1"}
    assert editor.finish() == 0


@slow
def test_steps_follow_a_thread(editor):
    editor.start(main("thread"), {"main.py": [CALL]})
    editor.stop()
    assert editor.go("stepIn") == FIRST
    assert editor.own_frames == ["total", "Model.forward", "model"]
    library = next(frame for frame in editor.frames if frame["name"] == "Thread.run")
    assert editor.text_at(library) == "self._target(*self._args, **self._kwargs)"  # only the container has it
    assert editor.go("stepOut") == "return result, options"
    assert editor.finish() == 0


@slow
def test_breakpoints_of_both_languages_can_be_changed_during_the_run(editor):
    editor.start(main("loop"))
    editor.wait_for_output("looping")
    assert editor.set_breakpoints("op.cpp", FIRST)["breakpoints"][0]["verified"]
    assert editor.stop() == FIRST
    editor.set_breakpoints("op.cpp")
    editor.set_breakpoints("main.py", "time.sleep(0.01)")  # while debugpy is stopped with the program
    assert editor.go("continue") == "time.sleep(0.01)"
    editor.set_breakpoints("main.py")
    editor.set_breakpoints("op.cpp", ("return PyLong_FromLong(sum);", {"logMessage": "the sum is {sum}"}))
    write("enough", "")
    assert editor.finish() == 0
    assert "the sum is 6\n" in editor.output


@slow
def test_a_watch_that_calls_the_op_does_not_stop(editor):
    editor.start(main("model"), {"main.py": [CALL], "op.cpp": ["return 2 * value;"]})
    editor.stop()
    assert editor.value("op.total(2)", context="watch") == "12"
    assert editor.go("continue") == "return 2 * value;"
    assert editor.value("twice(4)", context="watch") == "8"
    assert len(editor.events("stopped")) == 2


@slow
@pytest.mark.parametrize(("part", "line"), [("busy", "sum(number for"), ("spin", "while (forever)")])
def test_pause_stops_in_the_language_that_runs(editor, part, line):
    editor.start(main(part))
    editor.wait_for_output("\n")
    for _ in range(2):
        editor.go("pause")
        own = next(frame for frame in editor.frames if "presentationHint" not in frame)
        assert editor.text_at(own).startswith((line, "while True"))
        assert part in editor.own_frames
        editor.ask("continue", threadId=editor.thread)


@slow
def test_restart_builds_again_and_keeps_the_breakpoints(editor):
    editor.start({"entry": "Model"}, {"op.cpp": ["return PyLong_FromLong(sum);"]})
    editor.stop()
    assert editor.value("sum") == "18"
    source = Path("op.cpp").read_text()
    try:
        write("op.cpp", source.replace("2 * value", "3 * value"))
        editor.ask("restart")
        editor.stop()
        assert editor.value("sum") == "27"
        write("op.cpp", source.replace("2 * value", "2 * valeu"))
        assert "`before` commands ended with status 1" in editor.refusal("restart")
        assert "op.cpp:7:14:" in editor.output
    finally:
        write("op.cpp", source)
        in_container(COMPILE).ok()


@slow
def test_exception_filters_of_both_languages(editor):
    editor.start(main("fail"), filters=["throw", "uncaught"])
    editor.stop()
    assert editor.ask("exceptionInfo", threadId=editor.thread)["exceptionId"] == "std::invalid_argument"
    assert editor.text_at(next(f for f in editor.frames if "presentationHint" not in f)).startswith("throw ")
    assert editor.go("continue") == "op.fail()"
    assert editor.ask("exceptionInfo", threadId=editor.thread)["description"] == "a bad argument"
    assert editor.finish() == 1


@slow
def test_a_crash_stops_at_its_line(editor):
    editor.start(main("crash"))
    assert editor.stop() == "return PyLong_FromLong(*nowhere);"
    assert (editor.reason["text"], editor.own_frames) == ("SIGSEGV", ["crash", "crash", "<module>"])
    assert editor.finish() == 139


@slow
def test_the_program_has_a_terminal_its_arguments_and_the_images_environment(editor):
    launch = main("ask", "a 'b' $HOME", "*", console="integratedTerminal", env={"GREETING": "$x y"})
    number = editor.configure(launch, has_terminal=True)
    request = editor.take(lambda message: message.get("command") == "runInTerminal")
    ours, theirs = pty.openpty()
    with subprocess.Popen(request["arguments"]["args"], stdin=theirs, stdout=theirs, start_new_session=True):
        os.close(theirs)
        answer = {"type": "response", "command": "runInTerminal", "request_seq": request["seq"]}
        editor.write(encode({**answer, "success": True}))
        assert editor.answer_to(number)["success"]
        os.write(ours, b"world\n")
        assert editor.exit_status() == 7
        shown = b""
        while b"]" not in shown:
            shown += os.read(ours, 1000)
        editor.process.stdin.close()
    assert b"hello world True $x y gcc [\"a 'b' $HOME\", '*']" in shown


@slow
def test_attach_stops_in_both_languages_and_the_program_goes_on_afterwards():
    with in_background("echo; exec python main.py loop") as program:
        assert program.stdout.readline() == "looping\n"
        process = in_container("pgrep -xf 'python main.py loop'").ok().out.strip()
        with editing() as editor:
            editor.start({"processId": process}, {"main.py": ["last = op.total(1)"]}, request="attach")
            assert editor.stop() == "last = op.total(1)"
            assert editor.go("stepIn") == FIRST
        write("enough", "")
        assert (program.stdout.readline(), program.wait(20)) == ("last 6\n", 0)


@slow
def test_step_into_takes_under_a_second_among_2000_functions(editor):
    functions = "".join(f"long f{n}(long x) {{\n  return x + {n};\n}}\n" for n in range(2000))
    write("large/op.cpp", Path("op.cpp").read_text() + functions)
    shutil.copy("main.py", "large")
    in_container(f"cd large; {COMPILE}").ok()
    editor.start({"program": "large/main.py", "args": ["model"]}, {"large/main.py": [CALL]})
    editor.stop()
    time.sleep(3)  # gdb prepares while a person looks at the first stop
    for how, line in (("stepIn", FIRST), ("next", "std::vector"), ("stepOut", "return result")):
        started = time.monotonic()
        assert editor.go(how).startswith(line)
        assert time.monotonic() - started < 1, how


@slow
def test_a_compiled_program_needs_no_python(editor):
    write("program.cpp", "int main(int count, char**) {\n  int doubled = 2 * count;\n  return doubled;\n}\n")
    in_container("g++ -g program.cpp -o program").ok()
    editor.start({"program": "program", "args": "a b"}, {"program.cpp": ["int doubled"]})
    editor.stop()
    assert editor.go("next") == "return doubled;"
    assert editor.finish() == 6


@slow
def test_a_breakpoint_in_a_file_that_only_the_container_has(editor):
    editor.start(main("library"), {"main.py": ["textwrap.dedent"]})
    editor.stop()
    editor.ask("restart", arguments=main("library", justMyCode=False))
    editor.stop()
    editor.go("stepIn")
    assert editor.frames[0]["source"]["path"].endswith("/textwrap.py")
    source = editor.frames[0]["source"]
    lines = editor.ask("source", source=source, sourceReference=source["sourceReference"])["content"]
    line = line_of(write("textwrap.txt", lines), "if margin:")
    editor.ask("setBreakpoints", source=source, breakpoints=[{"line": line}])
    assert editor.go("continue") == "if margin:"


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        ({"program": "missing.py"}, "Cannot read the program /workspace/missing.py"),
        pytest.param({"program": "main.py", "cwd": "missing"}, "/workspace/missing does not", marks=slow),
        pytest.param({"entry": "Mode"}, "There is no launch entry `Mode`. The spec has: Model", marks=slow),
    ],
)
def test_a_launch_that_cannot_start_says_why(editor, launch, message):
    assert message in editor.answer_to(editor.configure(launch))["message"]
    assert "does not support" in editor.refusal("stepBack")
    assert "No program is running" in editor.refusal("next", threadId=1)
    assert "not valid" in editor.refusal("setBreakpoints")


@slow
@pytest.mark.parametrize(("debugger", "pattern"), [("gdb", "-x gdb"), ("debugpy", "-f '[d]ebugpy.adapter'")])
def test_a_debugger_that_dies_ends_the_session(editor, debugger, pattern):
    editor.start(main("model"), {"op.cpp": [FIRST]})
    editor.stop()
    in_container(f"kill -KILL $(pgrep {pattern})").ok()
    editor.next_event("terminated")
    assert f"{debugger} ended unexpectedly" in editor.output


@slow
def test_a_gdb_that_cannot_run_our_server_ends_the_launch_with_its_error(editor):
    (container,) = containers_of(load_project(Path("envforge.yaml")))
    server = "/opt/envforge/runtime/dap/gdb_side/server.py"
    as_root = ("exec", "--user=0", container, "sed", "-i")
    docker(*as_root, "$a raise RuntimeError('too old')", server)
    try:
        message = editor.answer_to(editor.configure(main("model")))["message"]
    finally:
        docker(*as_root, "$d", server)
    assert "gdb ended unexpectedly" in message
    assert "too old" in message


@pytest.mark.parametrize(
    "how", ["malformed", *(pytest.param(how, marks=slow) for how in ("closed", "killed"))]
)
def test_an_editor_that_fails_leaves_no_process(editor, how):
    listening = "awk '$4 == \"0A\" {print $2}' /proc/net/tcp /proc/net/tcp6"
    before = set(in_container(listening).ok().out.split())
    editor.start(main("spin"))
    editor.wait_for_output("spinning")
    ports = set(in_container(listening).ok().out.split()) - before
    assert {port.partition(":")[0] for port in ports} == {"0100007F"}
    if how == "malformed":
        editor.write(b"Content-Length: 3\r\n\r\n{{{")
        assert editor.process.wait(20) == 2
        assert b"the editor's message is malformed" in editor.process.stderr.read()
    elif how == "closed":
        editor.process.stdin.close()
        assert editor.process.wait(20) == 0
    else:
        editor.process.kill()
        editor.process.wait()


@slow
def test_step_into_an_editable_extension_and_restart_with_an_edit(plain, tmp_path, monkeypatch):
    monkeypatch.chdir(setuptools_project(tmp_path / "project", "ops"))
    write("use.py", "import ops._C\n\nanswer = ops._C.answer()\nprint(answer)\n")
    envforge("build", plain.variant(Path.cwd(), "extensions: [.]"), "--no-verify").ok()
    with stopping_afterwards(Path.cwd()), editing() as editor:
        editor.start({"program": "use.py"}, {"use.py": ["answer = "]})
        editor.stop()
        assert editor.go("stepIn") == "int half = 21;"
        assert editor.frames[0]["source"]["path"] == str(Path("csrc/op.cpp").absolute())
        write("csrc/op.cpp", module_source("_C", half=50))
        editor.ask("restart")
        editor.stop()
        assert editor.go("next") == "print(answer)"
        assert editor.value("answer") == "100"
