import os

import pytest
from support.accounts import as_ordinary_user, users_folder
from support.cli import execute, write

from envforge.common.workspace_files import every_file, workspace_files
from envforge.errors import HostError


@pytest.fixture
def folder(monkeypatch):
    with users_folder() as made:
        monkeypatch.setenv("HOME", str(made))
        yield made


@pytest.mark.parametrize("mode", [0o000, 0o400], ids=["closed", "names only"])
@pytest.mark.parametrize("repository", [None, "untracked", "tracked", "above"])
def test_an_unreadable_folder_is_an_error_that_names_it(folder, repository, mode):
    workspace = folder / "project"
    with as_ordinary_user():
        write(workspace / "tests/private/test_b.sh", "false")
        if repository:
            execute("git", "init", cwd=folder if repository == "above" else workspace).ok()
        if repository == "tracked":
            execute("git", "add", ".", cwd=workspace).ok()
        (workspace / "tests/private").chmod(mode)
        for listing in (workspace_files, every_file):
            with pytest.raises(
                HostError, match=f"cannot copy {workspace}/tests/private.*: Permission denied"
            ):
                listing(workspace)


@pytest.mark.parametrize("has_repository", [False, True])
def test_an_unreadable_folder_that_git_ignores_is_no_error(folder, has_repository):
    with as_ordinary_user():
        write(folder / "private/data", "")
        write(folder / ".gitignore", "private/\n")
        if has_repository:
            execute("git", "init", cwd=folder).ok()
        (folder / "private").chmod(0)
        assert list(map(str, workspace_files(folder))) == [".gitignore"]


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes two accounts")
@pytest.mark.parametrize("inner", [".", "project"])
def test_another_users_repository_is_named_as_the_cause(folder, inner, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    with as_ordinary_user():
        write(folder / inner / "a", "")
        execute("git", "init", cwd=folder).ok()
    with pytest.raises(HostError, match=f"(?s){folder} belongs to another user.*safe.directory {folder}`"):
        workspace_files(folder / inner)
