"""Noticing which of a build's inputs have changed, and keeping the home volume up to date."""

import os
import time

import pytest
from support.cli import write

from envforge.runtime.common import copy_rule
from envforge.runtime.common.snapshot import changed_files, snapshot
from envforge.runtime.session.home import update


@pytest.fixture
def changes(tmp_path, workspace, monkeypatch):
    """Gives the files that have changed since its last call."""
    root = tmp_path / "project"
    for name in ("ops/op.cpp", "ops/setup.py", "ops/package/a.py", "ops/out/generated.h", "other.cpp"):
        write(root / name, "first")
    write(root / ".gitignore", "out\n")
    (root / "ops/empty").mkdir()
    time.sleep(0.15)
    seen = [snapshot(root, "ops", tmp_path / "cache.json")]

    def changes():
        seen.append(snapshot(root, "ops", tmp_path / "cache.json"))
        return changed_files(*seen[-2:])

    monkeypatch.chdir(root)
    assert sorted(seen[0]) == ["ops/op.cpp", "ops/package/a.py", "ops/setup.py"]
    return changes


def test_an_edit_is_seen_whatever_its_size_and_time(changes):
    status = os.stat("ops/op.cpp")  # noqa: PTH116
    for text in ("other", "third"):
        os.utime(write("ops/op.cpp", text), ns=(status.st_atime_ns, status.st_mtime_ns))
        assert changes() == ["ops/op.cpp"]


def test_new_and_removed_files_are_seen(changes):
    write("ops/empty/new.h", "")
    assert changes() == ["ops/empty/new.h"]
    write("ops/deep/er/new.py", "")
    os.remove("ops/op.cpp")  # noqa: PTH107
    assert changes() == ["ops/deep/er/new.py", "ops/op.cpp"]


def test_other_changes_cause_no_build_and_no_new_listing(changes, monkeypatch):
    monkeypatch.setattr(copy_rule, "unignored_files", None)
    for name in ("ops/train.log", "ops/package/a.py", "ops/package/__pycache__/a.pyc", "other.cpp"):
        write(name, "second")
    write("ops/op.cpp", "first")
    write("ops/out/generated.h", "second")
    assert changes() == []


def test_the_home_volume_follows_the_image_except_for_the_users_edits(tmp_path):
    image, volume = tmp_path / "image", write(tmp_path / "volume/history", "mine").parent
    for name in ("plain", "edited", "removed", "dropped", ".cache/large"):
        write(image / name, "1")
    assert update(image, volume) == []
    write(volume / "edited", "mine")
    (volume / "removed").unlink()
    (image / "dropped").unlink()
    for name in ("plain", "edited"):
        write(image / name, "2")
    assert update(image, volume) == ["edited"]
    files = {path.name: path.read_text() for path in volume.iterdir() if path.suffix != ".json"}
    assert files == {"history": "mine", "edited": "mine", "plain": "2"}
