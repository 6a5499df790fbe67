"""Kills, full disks and other runs, while files are written."""

import itertools
import json
import os
import shutil
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.cli import ENVFORGE, execute, snapshot, write
from support.faults import Started, small_disk

from envforge import api
from envforge.common.files import remove_drafts, write_text
from envforge.host.folder_lock import locking

RELEASED = Path(__file__).with_name("released") / "1"


def spec(word):
    """Each word changes the lock, the build context and a launch entry."""
    return (
        f"packages: {{pip: [{word}]}}\nlaunch: [{{name: e, module: {word}}}, {{name: {word}, module: m}}]\n"
    )


def is_killed_at(count, render):
    """Renders in a child, which dies with that many files written and the next one drafted."""
    if child := os.fork():
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])
    replace, written = Path.replace, itertools.count()
    Path.replace = lambda *paths: (
        os.kill(os.getpid(), signal.SIGKILL) if next(written) == count else replace(*paths)
    )
    try:
        render()
    finally:
        os._exit(0)


def empty(folder):
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(("is_first", "stride"), [(True, 9), (False, 1)], ids=["first", "later"])
def test_a_kill_at_any_write_leaves_whole_files_and_no_conflict(rendered, workspace, is_first, stride):
    whole = {}
    for word in ("old", "second", "third", "last"):
        empty(workspace)
        rendered(spec(word)).ok()
        whole[word] = snapshot(workspace)
    for count in itertools.count(1, stride):
        empty(workspace)
        for name, content in {} if is_first else whole["old"].items():
            write(name, content)
        if not is_killed_at(count, lambda: rendered(spec("second"))):
            break
        left = snapshot(workspace)
        assert any(name.endswith(".tmp") for name in left)
        for name in left.keys() & whole["old"].keys():
            assert left[name] in (whole["old"][name], whole["second"][name]), name
        # Sooner this time, which can leave files of three renderings.
        assert is_killed_at(min(count // 2, 4), lambda: rendered(spec("third")))
        rendered(spec("last")).ok()
        assert snapshot(workspace) == whole["last"]
    assert count >= 6


@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_edit_made_after_a_kill_is_still_a_conflict(rendered):
    rendered(spec("old")).ok()
    assert is_killed_at(3, lambda: rendered(spec("second")))
    mine = write(".devcontainer/packages.txt", "mine\n")
    result = rendered(spec("last"))
    result.fails(2, "packages.txt was edited")
    assert mine.read_text() == "mine\n"


def test_only_a_dead_writers_draft_is_removed(workspace, monkeypatch):
    theirs = [write(name, "") for name in (".notes.tmp", ".other.0123abcd.tmp")]
    write(".[a].0123abcd.tmp", "half")
    replace = Path.replace

    def swept_first(draft, target):
        remove_drafts(workspace, target.name)
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", swept_first)
    write_text(workspace / "[a]", "whole")
    assert snapshot(workspace) == {"[a]": b"whole", **{path.name: b"" for path in theirs}}


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        for suffix in ("yaml", "lock"):
            shutil.copy(RELEASED / f"torch.{suffix}", disk.outside / f"envforge.{suffix}")
        yield disk


def test_a_full_disk_is_named_and_the_next_run_works(disk):
    disk.fill(leaving=60_000)
    result = disk.execute(*ENVFORGE, "render", disk.folder)
    assert result.status == 3
    assert result.err.startswith(f"cannot write {disk.folder}/.devcontainer/")
    assert result.err.endswith(": No space left on device\n  Free some space on that disk, and try again.\n")
    disk.free()
    half = snapshot(disk.outside)
    assert b"LATER" not in half[".devcontainer/Dockerfile"]

    write(disk.outside / "envforge.yaml", half["envforge.yaml"] + b"env: {LATER: 1}\n")
    disk.execute(*ENVFORGE, "render", disk.folder).ok()
    whole = snapshot(disk.outside)
    changed = {name for name in half if half[name] != whole.get(name)}
    assert changed == {"envforge.yaml", ".devcontainer/Dockerfile", ".devcontainer/envforge.pending.json"}


def test_the_editors_script_leaves_no_half_file_on_a_full_disk(disk, rendered, workspace):
    rendered().ok()
    for name in ("initialize.sh", "initialize.txt"):
        shutil.copy(f".devcontainer/{name}", disk.outside)
    script = ("sh", disk.folder / "initialize.sh")
    disk.fill()
    before = snapshot(disk.outside).keys()
    assert disk.execute(*script).status != 0
    assert snapshot(disk.outside).keys() == before
    disk.free()
    disk.execute(*script).ok()
    assert "user:" in (disk.outside / "compose.local.yaml").read_text()


def test_output_that_cannot_be_written_is_a_failure():
    result = execute("sh", "-c", 'exec "$@" >/dev/full', "sh", *ENVFORGE, "--version")
    result.fails(3, "No space left on device")


def test_a_second_run_waits_its_turn_and_ctrl_c_ends_the_wait(rendered, workspace):
    rendered().ok()
    with locking(workspace), Started("build", "--json", "--junit=junit.xml") as build:
        build.wait_for(f"another envforge command is running in {workspace}")
        assert api.render(check=True) == [], "what only reads does not wait"
        build.press_ctrl_c()
        result = build.result()
    assert (result.status, result.err, json.loads(result.out)["error"]) == (
        130,
        "interrupted\n",
        "interrupted",
    )
    assert ElementTree.parse("junit.xml").find(".//error").get("message") == "interrupted"


@pytest.mark.parametrize("command", ["build", "verify"])
def test_an_error_replaces_an_earlier_junit_report(cli, command):
    write("envforge.yaml", "python: 3.11\n")
    write("junit.xml", "<testsuites/>")
    assert cli(command, "--junit=junit.xml").status == 3
    suite = ElementTree.parse("junit.xml").find("testsuite")
    error = suite.find(f"testcase[@name='{command}']/error")
    assert suite.get("errors") == "1"
    assert "envforge setup" in error.text
