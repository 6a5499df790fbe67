"""A lock that lost a package, was cut short, holds a merge conflict, or is another spec's."""

import re
import shutil
from pathlib import Path

import pytest
from support.cli import execute, snapshot, write
from support.locks import lose
from support.packages import locked

from envforge.errors import InputError
from envforge.lock.file import lock_text, read_lock
from envforge.lock.validation import with_damage_marked

RELEASED = Path(__file__).with_name("released")
LOCK = Path("envforge.lock")


def released(name, *, version):
    shutil.copy(RELEASED / f"1/{name}.yaml", "envforge.yaml")
    shutil.copy(RELEASED / f"1/{name}.lock", LOCK)
    if version == 2:
        write(LOCK, lock_text(read_lock(LOCK)))


def git(*arguments):
    return execute("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments)


@pytest.mark.parametrize(
    ("version", "package", "fault"),
    [
        *((version, name, f"it lacks {name}") for version in (1, 2) for name in ("einops", "jq", "torch")),
        (2, "krb5", "its tools are not the packages that envforge pinned"),
        (2, "ncurses", "its tools and conda packages are not the packages that envforge pinned"),
        (2, "fsspec", "its pip packages are not the packages that envforge pinned"),
    ],
)
def test_a_lost_package_is_named_as_damage(cli, version, package, fault):
    released("torch", version=version)
    cli("lock", "--locked").ok()
    lose(package)
    result = cli("lock", "--locked")
    assert result.status == 2
    assert f"envforge.lock is damaged: {fault}" in result.err
    assert "Restore the lock file from version control, or run `envforge lock`" in result.err


@pytest.mark.parametrize("command", ["plan", "sbom", "render --check", "render --locked"])
def test_no_command_takes_a_damaged_lock_for_sound(cli, workspace, command):
    released("torch", version=2)
    lose("fsspec")
    before = snapshot(workspace)
    result = cli(*command.split())
    result.fails(2, "envforge.lock is damaged")
    assert snapshot(workspace) == before


@pytest.mark.parametrize("name", ["torch", "source"])
def test_a_lock_that_is_cut_short_is_damaged(workspace, name):
    released(name, version=2)
    text = LOCK.read_text()
    ends = [match.end() for match in re.finditer("\n", text)][:-1]
    for end in [*ends[:3], *ends[3:-6:40], *ends[-6:], ends[-1] - 30]:
        write(LOCK, text[:end])
        try:
            outcome = lock_text(with_damage_marked(read_lock(LOCK), ()))
        except InputError as error:
            outcome = error.cause
        assert "damaged" in outcome, text[:end][-200:]


@pytest.mark.parametrize("command", ["lock", "render"])
def test_locking_again_repairs_it_with_a_note(rendered, cli, command):
    rendered("python: 3.11\npackages: {pip: [einops]}").ok()
    sound = LOCK.read_text()
    lose("einops")
    assert "envforge.lock is damaged: it lacks einops" in cli(command).ok().err
    assert LOCK.read_text() == sound


def test_locking_one_variant_does_not_hide_anothers_damage(rendered, cli):
    rendered("matrix: {python: [3.11, 3.12]}\npackages: {pip: [einops]}").ok()
    lose("einops")
    cli("lock", "--only=py3.11").ok()
    cli("lock", "--locked", "--only=py3.11").ok()
    assert "is damaged" in cli("lock", "--locked").err


def test_a_package_that_the_spec_adds_is_no_damage(cli):
    released("torch", version=1)
    write("envforge.yaml", "python: 3.11\ntorch: 2.13.0\npackages: {pip: [einops, six], conda: [jq, yq]}")
    assert "envforge.lock is stale" in cli("lock", "--locked").err


def test_a_merge_conflict_is_named_and_the_advice_recovers_from_it(rendered, cli):
    spec = "packages:\n  pip:\n{}    - b\n    - c\n    - d\n{}python: 3.11\n"
    git("init", "--initial-branch=main").ok()
    for branch, added in (("main", ("", "")), ("one", ("    - a\n", "")), ("other", ("", "    - e\n"))):
        if branch != "main":
            git("checkout", "-b", branch, "main").ok()
        rendered(spec.format(*added)).ok()
        git("add", ".").ok()
        git("commit", "--message=change").ok()
    assert "envforge.json" in git("merge", "one").out

    result = cli("render", "--force")
    assert result.status == 2
    assert re.match(r"envforge.lock:\d+.* the lock is damaged: it contains a merge conflict", result.err)
    take_one_side, render = (command.split() for command in re.findall("`(.*?)`", result.err))
    execute(*take_one_side).ok()
    cli(*render[1:]).ok()
    assert set("abcde") <= locked("pip").keys()
    cli("render", "--check").ok()
    assert git("grep", "-l", "^<<<<<<<").out == ""


def test_a_spec_does_not_overwrite_the_lock_of_one_with_the_other_suffix(rendered, cli):
    rendered("python: 3.11").ok()
    before = LOCK.read_text()
    other = write("envforge.yml", "python: 3.12")
    result = cli("lock", other)
    assert result.status == 2
    assert "envforge.yml and envforge.yaml would share envforge.lock" in result.err
    cli("lock").ok()
    cli("lock", other.rename("other.yml")).ok()
    assert LOCK.read_text() == before


def test_a_conda_file_of_the_same_name_is_no_second_spec(rendered):
    rendered("python: 3.11").ok()
    write("envforge.yml", "name: a\ndependencies: [python=3.11]")
    rendered("python: 3.12").ok()
