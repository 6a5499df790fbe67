"""Closed outputs, other systems, odd links and other people's folders."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.cli import ENVFORGE, execute, write

from envforge.common.files import write_text

AS_ON_WINDOWS = """
import signal, sys
sys.platform, sys.modules["fcntl"] = "win32", None
del signal.SIGHUP
"""


@pytest.mark.parametrize(("arguments", "status"), [(["plan"], 0), (["--help"], 0), (["build", "--json"], 3)])
def test_a_closed_pipe_changes_no_status(workspace, arguments, status):
    write("envforge.yaml", "python: 3.11")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert subprocess.call([*ENVFORGE, *arguments], stdout=pipe, stderr=pipe) == status


def test_closed_outputs_change_no_result(workspace):
    result = execute("sh", "-c", '"$@" init <&- >&- && "$@" plan >&- 2>&-', "sh", *ENVFORGE)
    assert (result.status, result.err) == (0, "")
    assert "Wrote" not in Path("envforge.yaml").read_text()


@pytest.mark.parametrize("code", ["from envforge.cli import main; main()", "import envforge.api"])
def test_windows_gets_one_sentence(code):
    result = execute(sys.executable, "-c", AS_ON_WINDOWS + code)
    (line,) = result.err.splitlines()
    assert (result.status, result.out) == (3, "")
    assert "WSL 2" in line


@pytest.mark.parametrize("name", [".vscode/launch.json", ".vscode", "envforge.lock", "r.txt"])
def test_a_link_to_itself_is_named_and_kept(rendered, name):
    link = Path(name)
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(link.name)
    if name != "r.txt":
        write("r.txt", "")
    result = rendered("packages: {files: r.txt}")
    assert result.status == 2
    assert name in result.err
    assert "points back to itself" in result.err
    assert link.is_symlink()


def test_a_deleted_working_folder_is_named(cli, workspace):
    workspace.rmdir()
    result = cli("plan")
    assert (result.status, result.err.splitlines()[0]) == (3, "the current folder has been deleted")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_what_root_writes_stays_the_users(workspace):
    os.chown(workspace, 1234, 2345)
    colleagues = write("shared.json", "old")
    os.chown(colleagues, 1235, 2345)
    write_text(colleagues, "new")
    write_text(Path("a/b/private.yaml"), "new", private=True)
    owners = {str(path): (path.stat().st_uid, path.stat().st_gid) for path in Path().rglob("*")}
    assert owners == {"shared.json": (1235, 2345)} | dict.fromkeys(
        ("a", "a/b", "a/b/private.yaml"), (1234, 2345)
    )
