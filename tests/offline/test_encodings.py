"""Files in each encoding that people save them in."""

import io
import json
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.cli import REPOSITORY, write

from envforge import api
from envforge.common.encoding import decode
from envforge.explain.log import read_pieces
from envforge.spec.project import load_project

SPEC = "python: 3.11\nenv:\n  TITLE: {}\n"
ENGLISH = (REPOSITORY / "examples/torch/envforge.yaml").read_text()
LAUNCH = Path(".vscode/launch.json")
_ODD = ["\x1b[31m", "\x07", "\x08", "\r\n", "🔥", "é", "Ã©", "学", "я", "ع", "│", "# coding: gbk\n", "a: b\n"]
_TEXTS = st.lists(st.text(max_size=8) | st.sampled_from(_ODD)).map("".join)


@settings(max_examples=200)
@given(_TEXTS, st.sampled_from([1, 1, 200]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
@example("", 1, "utf-8-sig")
@example("", 1, "utf-16")
@example("é", 1, "utf-8")
@example("+/v8", 1, "utf-8")
@example("\x1b[0m\x07é", 200, "utf-8")
def test_unicode_is_always_read_as_unicode(text, copies, encoding):
    text = text.lstrip("\ufeff\0") * copies  # these two would be taken for a part of the mark
    decoded = decode(text.encode(encoding))
    assert decoded.text == text
    assert decoded.is_unicode is True


@pytest.mark.parametrize("word", ["好", "北京", "显存训练", "启动训练脚本", "数据集，请勿修改。"])
@pytest.mark.parametrize("copies", [0, 1, 9])
def test_gbk_is_not_outweighed_by_the_english_around_it(word, copies):
    text = ENGLISH * copies + SPEC.format(word)
    assert decode(text.encode("gbk")).text == text


@pytest.mark.parametrize(
    ("value", "encoding", "name"),
    [("Jürgen Müller", "cp1252", "Windows-1252"), ("café", "cp1252", "Windows-1252"), ("实验", "gbk", "GBK")],
)
def test_a_guess_is_right_and_is_named_once(cli, value, encoding, name):
    spec = write("envforge.yaml", SPEC.format(value).encode(encoding))
    assert load_project(spec).spec.env == {"TITLE": value}
    note = f"envforge.yaml is not Unicode, and was read as {name}. "
    note += "To be sure that it is read correctly, save it as UTF-8."
    for command in ("plan", "matrix"):
        assert cli(command).ok().err == f"note: {note}\n"


@pytest.mark.parametrize(
    "data",
    [
        SPEC.format("学習データ").encode("shift_jis"),
        SPEC.format("訓練資料").encode("big5"),
        "# by Jürgen\n".encode("latin-1") + SPEC.format("Zürich").encode(),
    ],
)
def test_a_wrong_guess_is_never_silent(workspace, data):
    class Notes(api.Progress):
        lines = []

        def note(self, text):
            self.lines.append(text)

    write("envforge.yaml", data)
    api.plan(progress=Notes())
    assert [line for line in Notes.lines if line.startswith("envforge.yaml is not Unicode")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_needs_no_note(cli, encoding):
    write("envforge.yaml", SPEC.format("Zürich").encode(encoding))
    assert cli("plan").ok().err == ""


def test_an_import_names_its_guess(cli):
    write("run.sh", "python a.py --dir /data/München\n".encode("cp1252"))
    assert "run.sh is not Unicode, and was read as Windows-1252." in cli("import", "run.sh").ok().out
    assert "/data/München" in Path("envforge.yaml").read_text(encoding="utf-8")


def test_an_import_keeps_the_specs_encoding_or_writes_nothing(cli):
    original = SPEC.format("Jürgen Müller").encode("cp1252")
    spec = write("envforge.yaml", original)
    write("a.sh", "python a.py --name 实验\n")
    result = cli("import", "a.sh")
    assert (result.status, spec.read_bytes()) == (2, original)
    assert "Save the spec as UTF-8" in result.err

    write("a.sh", "python a.py --name café\n")
    cli("import", "a.sh").ok()
    assert spec.read_bytes().startswith(original)
    assert "café".encode("cp1252") in spec.read_bytes()


@pytest.mark.parametrize(
    ("comment", "encoding"), [("André", "cp1252"), ("データ", "shift_jis"), ("資料", "big5")]
)
def test_an_edit_keeps_the_bytes_whatever_the_guess(rendered, comment, encoding):
    start = f"// {comment}\r\n{{".encode(encoding)
    write(LAUNCH, start + b"}")
    assert "launch.json is not Unicode" in rendered("launch: [{name: 实验, program: a.py}]").ok().err
    assert LAUNCH.read_bytes().startswith(start)
    entries = json.loads(LAUNCH.read_bytes().partition(b"\n")[2])["configurations"]
    assert "实验" in [entry["name"] for entry in entries]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_log_keeps_its_odd_characters(encoding):
    text = "\x1b[31m│ 上 🔥\x07\n" * 9000
    assert "".join(read_pieces(io.BytesIO(text.encode(encoding)), "log")) == text
