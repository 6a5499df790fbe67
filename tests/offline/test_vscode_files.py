"""Nothing of the user's in .vscode/ is lost."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import snapshot, write
from support.rendered import without_defaults

from envforge.commands.project import resolve_project
from envforge.common.progress import SILENT
from envforge.formats import jsonc
from envforge.host.gpus import ContainerGpus
from envforge.plan.launch.defaults import MIXED
from envforge.render.vscode.shared_file import CONFIGURATIONS, SharedFile
from envforge.verify.replays import launch_probes

LAUNCH, SETTINGS, TASKS = (Path(".vscode", name) for name in ("launch.json", "settings.json", "tasks.json"))


def content(path):
    return jsonc.parse(path.read_text(), "").data()


def names():
    return [entry["name"] for entry in content(LAUNCH)["configurations"]]


def with_entries(*entries):
    return "launch: " + json.dumps([{"name": name, "program": "a.py", "before": "make"} for name in entries])


def test_the_users_entries_comments_and_line_ends_are_kept(rendered):
    mine = '{\r\n\t// mine\r\n\t"configurations": [\r\n'
    mine += '\t\t{"name": "a // b", "args": ["x",],} // last\r\n\t],\r\n}\r\n'
    write(LAUNCH, mine)
    rendered().ok()
    text = LAUNCH.read_bytes().decode()
    assert text.startswith(mine[: mine.index(" // last")] + ", // last\r\n\t\t{\r\n\t\t\t")
    assert names()[:2] == ["a // b", MIXED]


@pytest.mark.parametrize(("comment", "encoding"), [("cafés", "latin-1"), ("调试", "gbk"), ("é", "utf-8-sig")])
def test_the_users_bytes_are_kept(rendered, comment, encoding):
    start = f"// {comment}\n{{".encode(encoding)
    write(LAUNCH, start + b"}")
    rendered(with_entries("a")).ok()
    assert LAUNCH.read_bytes().startswith(start)


def test_only_our_own_outdated_entries_are_removed(rendered):
    write(TASKS, '{"tasks": [{"label": "mine"}]}')
    rendered(with_entries("first", "edited", "commented", "last")).ok()
    text = LAUNCH.read_text().replace('"name": "edited",', '"name": "edited", "stopOnEntry": true,')
    text = text.replace('"name": "commented",', '"name": "commented", // why')
    write(LAUNCH, text.replace("[\n", '[\n    {"name": "mine"},\n    // about the first\n', 1))
    rendered(with_entries("new")).ok()
    assert names()[:5] == ["mine", "edited", "commented", "new", MIXED]
    assert "// about the first\n" in LAUNCH.read_text()
    assert [task["label"] for task in without_defaults(content(TASKS)["tasks"])] == [
        "mine",
        "envforge: before new",
    ]


def test_a_specs_first_entry_goes_before_those_for_the_current_file_which_stay(rendered):
    rendered().ok()
    defaults = names()
    write(LAUNCH, LAUNCH.read_text().replace("[\n", "[\n    // about gdb\n", 1))
    rendered(with_entries("first", "second")).ok()
    assert names() == ["first", "second", *defaults]
    assert '// about gdb\n    {\n      "name": "envforge: Python and gdb on' in LAUNCH.read_text()


def test_the_projects_own_clangd_file_stays_and_ours_follows_the_spec(rendered):
    rendered().ok()
    rendered("paddle: 3.3").ok()
    ours = Path(".clangd").read_text()
    assert "paddle/include" in ours
    write(".clangd", f"{ours}# mine\n")
    assert ".clangd is your own" in rendered("python: 3.11\nclangd: true").ok().err
    assert Path(".clangd").read_text() == f"{ours}# mine\n"


def test_an_entry_of_the_users_with_the_same_name_is_not_replaced(rendered):
    write(LAUNCH, '{"configurations": [{"name": "a", "mine": true}]}')
    result = rendered(with_entries("a"))
    result.fails(2, "to keep your version, rename it")
    assert content(LAUNCH)["configurations"] == [{"name": "a", "mine": True}]


def test_the_users_settings_stand(rendered, cli):
    write(
        SETTINGS, '{"python.defaultInterpreterPath": "mine", /* a */ "files.associations": {"*.cu": "cpp",},}'
    )
    write(".vscode/c_cpp_properties.json", '{"configurations": [{"name": "Linux"}]}')
    notes = rendered().ok().err
    assert "your setting `python.defaultInterpreterPath` is kept" in notes
    assert "C/C++: Select a Configuration" in notes
    settings = content(SETTINGS)
    assert settings["python.defaultInterpreterPath"] == "mine"
    assert settings["files.associations"] == {"*.cu": "cpp", "**/include/c++/**": "cpp", "*.cuh": "cuda-cpp"}
    cli("render", "--check").ok()


@pytest.mark.parametrize("name", ["launch.json", "tasks.json", "settings.json", "c_cpp_properties.json"])
def test_a_broken_file_is_left_alone(rendered, workspace, name):
    write(f".vscode/{name}", '{\n  "configurations": [{} {}]\n}')
    result = rendered("python: 3.11", "--force")
    result.fails(2, f".vscode/{name}:2:25: broken JSON")
    assert set(snapshot(workspace)) == {"envforge.yaml", f".vscode/{name}"}


_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.sampled_from(["/*", "//", '"]']),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)
_INDENTS = st.sampled_from([None, 2, "\t"])


_OURS = st.lists(st.sampled_from(["a", "b", "c"]), min_size=1, unique=True)


@given(st.none() | st.lists(_JSON, max_size=3), _JSON, _OURS, _INDENTS)
def test_adding_and_replacing_entries_changes_nothing_else(workspace, entries, other, ours, indent):
    before = {**({} if entries is None else {"configurations": entries}), "other": other}
    file = SharedFile(write(LAUNCH, json.dumps(before, indent=indent)))
    for more in ({}, {"args": ["x"]}):
        values = {name: {"name": name, **more} for name in ours}
        file.put(CONFIGURATIONS, values)
        assert json.loads(file.text) == {**before, "configurations": [*(entries or []), *values.values()]}


@given(st.lists(_JSON, max_size=3), _OURS, st.randoms(use_true_random=False), _INDENTS)
def test_removing_entries_changes_nothing_else(workspace, theirs, ours, random, indent):
    entries = list(theirs)
    for name in ours:
        entries.insert(random.randint(0, len(entries)), {"name": name})
    file = SharedFile(write(LAUNCH, json.dumps({"configurations": entries}, indent=indent)))
    file.remove(CONFIGURATIONS, ours)
    assert json.loads(file.text) == {"configurations": theirs}


def test_many_entries_take_no_more_readings_than_two_and_each_check_gets_only_its_own(rendered, monkeypatch):
    def readings(count):
        entries = [{"name": f"entry {n}", "program": "a.py", "debugger": "mixed"} for n in range(count)]
        parse = Mock(wraps=jsonc.parse)
        with monkeypatch.context() as patch:
            patch.setattr(jsonc, "parse", parse)
            rendered(f"python: 3.11\nlaunch: {json.dumps(entries)}").ok()
            (plan,) = resolve_project(Path("envforge.yaml"), (), SILENT).chosen
            last = launch_probes(plan, ContainerGpus(()))[-1].expected["exported"]
        assert list(last["configurations"]) == [f"entry {count - 1}"]
        return parse.call_count

    write("a.py", "pass")
    few = readings(2)
    assert readings(100) <= few
