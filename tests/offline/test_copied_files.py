"""Which files of a local folder enter the image. tests/engine/test_copied_files.py builds the images."""

import os
from pathlib import Path

import pytest
from support import leaks
from support.cli import execute, write
from support.extensions import commit
from support.sources import repository, source_spec

from envforge.api import Progress
from envforge.build.local_sources import local_contexts
from envforge.commands.project import resolve_project
from envforge.common.dockerignore import Dockerignore
from envforge.common.workspace_files import files_not_ignored
from envforge.errors import InputError
from envforge.lock import update
from envforge.render.apptainer import launcher_script
from envforge.runtime.common import copy_rule
from envforge.spec.project import load_project

SPEC = "python: 3.11\nextensions: [%s]\n"


def by_envforge(context="workspace"):
    (plan,) = resolve_project(Path("envforge.yaml"), (), Progress()).chosen
    sources = local_contexts(plan)[context]
    return {str(file) for file in sources.files if not (sources.root / file).is_dir()}, sources.notes


def by_the_editor(root, monkeypatch, context="workspace", shell="sh"):
    execute(shell, ".devcontainer/initialize.sh").ok()
    monkeypatch.setattr(copy_rule, "_LISTING", Path(f".devcontainer/listings/{context}/files"))
    return set(copy_rule.files_to_copy(root, is_framework=context == "source"))


@pytest.mark.parametrize(("as_worktree", "shell"), [(False, "sh"), (True, "bash")])
def test_both_ways_choose_the_same_files(rendered, workspace, tmp_path, monkeypatch, as_worktree, shell):
    leaks.leaky_project(workspace, tmp_path, monkeypatch, as_worktree=as_worktree)
    write("CMakeLists.txt", "")
    rendered(SPEC % ".").ok()
    files, (note,) = by_envforge()
    assert files == {*leaks.COPIED, "CMakeLists.txt"}
    assert note.endswith(f"secrets: {', '.join(sorted(leaks.SECRETS))}")
    # Docker itself leaves these out.
    assert by_the_editor(workspace, monkeypatch, shell=shell) - {*leaks.DOCKERIGNORED} == files
    assert "listings" not in leaks.git(workspace, "status", "--short", "--untracked-files")


@pytest.mark.parametrize("above", [None, "tracks it", "ignores it"])
def test_a_workspace_that_is_no_repository(rendered, workspace, monkeypatch, above):
    for name in ("ops/CMakeLists.txt", "ops/.env", "ops/a.ignored", "ops/by-above"):
        write(name, "")
    write(".gitignore", "*.ignored")
    if above:
        execute("git", "init", cwd=workspace.parent).ok()
        write("../.gitignore", "by-above" if above == "tracks it" else workspace.name)
    rendered(SPEC % "./ops").ok()
    expected = {"ops/CMakeLists.txt"} if above == "tracks it" else {"ops/CMakeLists.txt", "ops/by-above"}
    assert by_envforge()[0] == expected
    assert by_the_editor(workspace, monkeypatch) == {*expected, ".gitignore"}


def test_the_editors_build_stops_if_git_cannot_list_the_files(rendered, workspace, monkeypatch):
    write("CMakeLists.txt", "")
    rendered(SPEC % ".").ok()
    write(".git", "gitdir: gone")
    with pytest.raises(SystemExit, match="git could not list"):
        by_the_editor(workspace, monkeypatch)


@pytest.mark.parametrize("is_checkout", [True, False])
def test_a_frameworks_source_keeps_its_own_files_and_loses_the_secrets(
    rendered, tmp_path, monkeypatch, is_checkout
):
    monkeypatch.setattr("envforge.lock.source_build.solve_pip", update.solve_pip)  # the made-up one
    repository(tmp_path, "paddle", "3.3.1")
    root = (tmp_path / "paddle").rename(tmp_path / "it's $(paddle)")
    write(root / ".dockerignore", "third_party/\n")
    commit(root)
    write(root / ".git/info/exclude", "mine")
    if not is_checkout:
        (root / ".git").rename(tmp_path / "gone")
    for name in (".env", "id_ed25519", "mine", "envforge.local.yaml"):
        write(root / name, "a secret")
    rendered(source_spec("paddle", "3.3.1", repo=f"../{root.name}")).ok()
    files = by_envforge("source")[0]
    assert "third_party/glog/logging.cc" in files
    assert files & {".env", "id_ed25519", "mine", "envforge.local.yaml"} == (
        set() if is_checkout else {"mine"}
    )
    assert by_the_editor(root, monkeypatch, "source") == files


def test_large_files_and_folders_are_named(workspace):
    write("envforge.yaml", SPEC % ".")
    write("CMakeLists.txt", "")
    write(".dockerignore", "listed")
    sizes = {"models/one.pt": 150, "models/small": 1, "data/set/a": 60, "data/set/b": 60, "listed": 200}
    for name, megabytes in sizes.items():
        os.truncate(write(name, ""), megabytes * 10**6)
    assert [note.split(" is copied")[0] for note in by_envforge()[1]] == [
        "data/set (120 MB)",
        "models/one.pt (150 MB)",
    ]


def test_an_extension_that_dockerignore_hides_is_an_error(workspace):
    write("envforge.yaml", SPEC % "./ops")
    write("ops/CMakeLists.txt", "")
    write(".dockerignore", "*")
    with pytest.raises(InputError, match="lists every file in ops"):
        by_envforge()


def test_a_broken_pattern_is_named_with_its_line(workspace):
    write(".dockerignore", "a\n[b\n")
    with pytest.raises(InputError, match=r"\.dockerignore:2:1"):
        Dockerignore.of(workspace)


def test_an_exported_image_is_no_source_but_the_users_own_files_of_such_names_are(tmp_path):
    script = launcher_script(load_project(write(tmp_path / "envforge.yaml", "python: 3.11\n")), "image")
    for name, text in {"a.sh": script, "a.sif": "", "own.sh": "#!/bin/sh\n", "own.sif": ""}.items():
        write(tmp_path / name, text)
    names = ["a.sh", "a.sif", "own.sh", "own.sif"]
    assert sorted(files_not_ignored(tmp_path)) == ["envforge.yaml", "own.sh", "own.sif"]
    assert copy_rule.choose(tmp_path, dict.fromkeys(names, False), ()) == (["own.sh", "own.sif"], [])
    assert copy_rule.choose(tmp_path, dict.fromkeys(names, True), ()) == (names, [])
