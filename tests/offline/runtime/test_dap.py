"""The adapter's parts that need no debugger. tests/engine/test_adapter.py uses the real ones."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envforge.runtime.dap.breakpoints import Breakpoints
from envforge.runtime.dap.launch import read_launch
from envforge.runtime.dap.paths import Paths
from envforge.runtime.dap.protocol import Malformed, Refused, encode, event, read_message


@pytest.fixture(autouse=True)
def in_image(monkeypatch):
    monkeypatch.setenv("WORKSPACE", "/workspace")
    monkeypatch.setenv("BUILD_DIR", "/build")


@given(st.lists(st.text(), max_size=3))
def test_messages_survive_their_framing(texts):
    messages = [event("output", {"output": text}) for text in texts]
    stream = io.BytesIO(b"".join(map(encode, messages)))
    assert list(iter(lambda: read_message(stream), None)) == messages


@pytest.mark.parametrize(
    "content",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"Content-Length: -1\r\n\r\n",
        b"Content-Length: 99999999999\r\n\r\n",
        b"Content-Length: 9\r\n\r\n{}",
        b"Content-Length: 2\r\n\r\n[]",
        b"Content-Length: 2\r\n\r\n\xff\xfe",
        encode({"type": "request", "command": 5}),
    ],
)
def test_a_malformed_message_is_named(content):
    with pytest.raises(Malformed):
        read_message(io.BytesIO(content))


def test_only_whole_folders_of_the_host_are_translated():
    paths = Paths([("/my/ops", "/workspace"), ("/my/ops/data", "/data")])
    given = ["/my/ops", "--out=/my/ops/a", "/my/ops/data/x:/my/ops", "/my/ops2", "/other/my/ops", 3]
    wanted = ["/workspace", "--out=/workspace/a", "/data/x:/workspace", "/my/ops2", "/other/my/ops", 3]
    assert paths.to_container({"args": given}) == {"args": wanted}
    assert paths.to_editor([{"source": {"path": "/workspace/b/../a.py"}}]) == [
        {"source": {"path": "/my/ops/a.py"}}
    ]


def test_a_file_that_only_the_container_has_is_sent_and_takes_breakpoints():
    paths = Paths([("/my/ops", "/workspace")])
    source = paths.to_editor({"source": {"path": __file__}})["source"]
    assert paths.content({"sourceReference": source["sourceReference"]}).startswith(f'"""{__doc__}')
    assert paths.to_container(source) == {"path": __file__}
    assert paths.content({"sourceReference": 1}) is None


def test_the_editor_gets_back_the_name_that_it_uses_for_the_workspace():
    paths = Paths([("/real/folder", "/workspace"), ("/link", "/workspace")])
    paths.note_spelling("/link/a.py")
    assert paths.to_editor({"source": {"path": "/workspace/b.cpp"}})["source"]["path"] == "/link/b.cpp"


def test_an_entry_of_the_spec_is_expanded_and_the_request_adds_to_it():
    entry = {"request": "launch", "program": "${workspaceFolder}/a.py", "env": {"A": "${env:BUILD_DIR}/x"}}
    launch = read_launch("launch", {"entry": "Op", "args": "a 'b c'", "env": {"B": 1}}, {"Op": entry})
    assert launch.env == {"ENVFORGE_BUILD_TYPE": "debug", "A": "/build/x", "B": "1"}
    assert launch.command(is_python=True, debugpy_port=None)[-3:] == ["/workspace/a.py", "a", "b c"]


def test_a_run_without_debugging_gets_no_debug_build():
    assert read_launch("launch", {"module": "pytest", "noDebug": True, "env": []}, {}).env == {}


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("launch", {}, "exactly one of"),
        ("launch", {"program": "a.py", "module": "b"}, "exactly one of"),
        ("launch", {"program": ["a.py"]}, "`program` in the launch entry must be a text"),
        ("launch", {"program": "a.py", "args": "'a"}, "unclosed quote"),
        ("launch", {"program": "a.py", "args": {"a": 1}}, "`args` in the launch entry must be a list"),
        ("attach", {"processId": "${command:pickProcess}"}, "give a `processId`"),
    ],
)
def test_a_wrong_launch_is_refused_with_its_key(command, arguments, message):
    with pytest.raises(Refused, match=message):
        read_launch(command, arguments, {})


def test_each_debugger_gets_its_own_breakpoints_and_no_ids_clash():
    breakpoints = Breakpoints()
    for path in ("/a.py", "/b.CU"):
        breakpoints.record("setBreakpoints", {"source": {"path": path}, "breakpoints": [{"line": 3}]})
    key = breakpoints.record("setExceptionBreakpoints", {"filters": ["throw", "raised", "unknown"]})
    assert (list(breakpoints.for_python), list(breakpoints.for_gdb)) == (["/a.py", key], ["/b.CU", key])
    assert breakpoints.for_gdb[key][1] == {"filters": ["throw"]}
    assert breakpoints.for_python[key][1] == {"filters": ["raised"]}
    assert [breakpoints.pending(path)[0]["id"] for path in ("/a.py", "/b.CU")] == [1, 2]
