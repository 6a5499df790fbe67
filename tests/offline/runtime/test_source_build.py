"""Keeping the compiled tree in step with a checkout, and shortening its build's log."""

import pytest
from support.cli import write

from envforge.runtime.source_build import outputs, recipe, sync
from envforge.runtime.source_build.log_filter import LogFilter


@pytest.fixture
def tree(tmp_path, monkeypatch):
    folder = write(tmp_path / "tree/setup.py", "").parent
    monkeypatch.setattr(recipe, "RECORDS", tmp_path)
    monkeypatch.setattr(sync, "TREE", folder)
    monkeypatch.setattr(outputs, "TREE", folder)
    return folder


def test_only_what_changed_in_the_checkout_is_copied_again(tree, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("patched.cpp", "edited.cpp", "src/removed.cpp", "build/old.o"):
        write(checkout / name, "first")
    sync.sync_tree(checkout, sync.files_of(checkout))
    write(tree / "patched.cpp", "by `before`")
    write(checkout / "patched.cpp", "first")
    write(checkout / "edited.cpp", "second")
    (checkout / "src/removed.cpp").unlink()

    assert sync.sync_tree(checkout, sync.files_of(checkout)) == ["edited.cpp", "src/removed.cpp"]
    copied = {path.name: path.read_text() for path in tree.rglob("*.*")}
    assert copied == {"setup.py": "", "patched.cpp": "by `before`", "edited.cpp": "second"}


def test_cleaning_removes_what_a_failed_build_made_and_no_source(tree):
    with pytest.raises(SystemExit), outputs.recording_outputs():
        write(tree / "build/a.o", "")
        raise SystemExit(1)
    write(tree / "new.cpp", "")
    outputs.remove_outputs()
    assert sorted(path.name for path in tree.iterdir()) == ["new.cpp", "setup.py"]


def test_a_long_log_is_counted_and_ends_with_the_first_error(capsys):
    log = LogFilter()
    for number in range(1, 5001):
        log.read(f"[{number}/5000] Building {number}.o")
    for line in ("FAILED: a.o", "g++ -c a.cpp", "a.cpp:1:1: warning: unused", "a.cpp:2:1: error: no type"):
        log.read(line)
    assert 100 <= capsys.readouterr().out.count("of 5000 targets") < 110
    assert log.summary == ["The first error:", "FAILED: a.o", "a.cpp:2:1: error: no type"]
